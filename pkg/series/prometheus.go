package series

import (
	"fmt"
	"strconv"
	"strings"
)

var (
	helpEscaper  = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	labelEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, `"`, `\"`)
	typeNames    = [...]string{Counter: "counter", Gauge: "gauge", Histogram: "histogram", ExponentialHistogram: "histogram"}
)

// AppendPrometheus appends the metric in Prometheus's text format. That has
// no exponential histograms, so their buckets become classic ones.
func (m *Metric) AppendPrometheus(text []byte) []byte {
	text = fmt.Appendf(text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", m.Name, helpEscaper.Replace(m.Help), typeNames[m.Kind])
	for _, s := range m.Series {
		var labels []string
		for i, value := range s.Labels {
			if value != "" {
				labels = append(labels, m.Labels[i]+`="`+labelEscaper.Replace(value)+`"`)
			}
		}
		switch m.Kind {
		case Histogram:
			text = appendHistogram(text, m.Name, labels, m.Bounds, s.Buckets, s.Value)
		case ExponentialHistogram:
			bounds, counts := s.Exponential.classic()
			text = appendHistogram(text, m.Name, labels, bounds, counts, s.Value)
		default:
			text = appendSample(text, m.Name, labels, s.Value)
		}
	}
	return text
}

func appendHistogram(text []byte, name string, labels []string, bounds []float64, counts []uint64, sum float64) []byte {
	for i, count := range counts {
		bound := "+Inf"
		if i < len(bounds) {
			bound = formatNumber(bounds[i])
		}
		text = appendSample(text, name+"_bucket", append(labels, `le="`+bound+`"`), float64(count))
	}
	text = appendSample(text, name+"_sum", labels, sum)
	return appendSample(text, name+"_count", labels, float64(counts[len(bounds)]))
}

func appendSample(text []byte, name string, labels []string, value float64) []byte {
	if len(labels) > 0 {
		name += "{" + strings.Join(labels, ",") + "}"
	}
	return fmt.Appendf(text, "%s %s\n", name, formatNumber(value))
}

// formatNumber writes counts in full, and keeps exponents for what is very large or small.
func formatNumber(value float64) string {
	plain := strconv.FormatFloat(value, 'f', -1, 64)
	if len(plain) > 24 {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return plain
}
