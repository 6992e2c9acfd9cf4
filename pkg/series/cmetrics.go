package series

import (
	"math"

	"github.com/cespare/xxhash/v2"
	"github.com/tinylib/msgp/msgp"
)

// The numbers of cmetrics, Fluent Bit's library for metrics.
const (
	formatVersion = 2
	cumulative    = 2
)

var typeNumbers = [...]uint{Counter: 0, Gauge: 1, Histogram: 2, ExponentialHistogram: 5}

// Dialect is what a Fluent Bit's decoder accepts. It discards a metric that has anything else.
type Dialect struct {
	StartTimes bool
	// NullLabels are left out by outputs. Without them an absent label is empty.
	NullLabels bool
	// OwnCounts gives each bucket only its own count, as OTLP has it. The opentelemetry output sends what it is given.
	OwnCounts bool
}

// AppendCMetrics appends the metric as the msgpack that cmt_decode_msgpack_create reads.
func (m *Metric) AppendCMetrics(b []byte, dialect Dialect) []byte {
	b = msgp.AppendMapHeader(b, 2)
	b = openMap(b, "meta", 3)
	b = openMap(b, "cmetrics", 0)
	b = openMap(b, "external", 0)
	b = openMap(b, "processing", 1)
	b = openArray(b, "static_labels", 0)

	b = openArray(b, "metrics", 1)
	b = msgp.AppendMapHeader(b, 2)
	b = m.appendMeta(b)
	b = openArray(b, "values", len(m.Series))
	for i := range m.Series {
		b = m.appendSeries(b, &m.Series[i], dialect)
	}
	return b
}

func (m *Metric) appendMeta(b []byte) []byte {
	fields := 5
	if m.Kind == Histogram {
		fields++
	}
	b = openMap(b, "meta", fields)
	b = msgp.AppendUint(key(b, "ver"), formatVersion)
	b = msgp.AppendUint(key(b, "type"), typeNumbers[m.Kind])
	b = openMap(b, "opts", 4)
	b = msgp.AppendString(key(b, "ns"), "")
	b = msgp.AppendString(key(b, "ss"), "")
	b = msgp.AppendString(key(b, "name"), m.Name)
	b = msgp.AppendString(key(b, "desc"), m.Help)
	b = openArray(b, "labels", len(m.Labels))
	for _, name := range m.Labels {
		b = msgp.AppendString(b, name)
	}
	if m.Kind == Histogram {
		b = openArray(b, "buckets", len(m.Bounds))
		for _, bound := range m.Bounds {
			b = msgp.AppendFloat64(b, bound)
		}
	}
	return msgp.AppendUint(key(b, "aggregation_type"), cumulative)
}

func (m *Metric) appendSeries(b []byte, s *Series, dialect Dialect) []byte {
	if dialect.StartTimes {
		b = msgp.AppendMapHeader(b, 5)
		b = msgp.AppendUint64(key(b, "start_ts"), uint64(min(s.Start, m.At)))
	} else {
		b = msgp.AppendMapHeader(b, 4)
	}
	b = msgp.AppendUint64(key(b, "ts"), uint64(m.At))
	switch m.Kind {
	case Histogram:
		b = openMap(b, "histogram", 3)
		b = openArray(b, "buckets", len(s.Buckets))
		for i, count := range s.Buckets {
			if i > 0 && dialect.OwnCounts {
				count -= s.Buckets[i-1]
			}
			b = msgp.AppendUint64(b, count)
		}
		b = msgp.AppendFloat64(key(b, "sum"), s.Value)
		b = msgp.AppendUint64(key(b, "count"), s.Buckets[len(m.Bounds)])
	case ExponentialHistogram:
		b = s.Exponential.appendCMetrics(b, s.Value)
	default:
		b = msgp.AppendFloat64(key(b, "value"), s.Value)
	}
	labels := s.Labels
	if last := len(labels) - 1; !dialect.NullLabels && m.Kind < Histogram && last > 0 && labels[last] == "" && m.Labels[last] == OverflowLabel {
		labels = labels[:last] // or the opentelemetry output would add it to every series, which makes them new ones
	}
	b = openArray(b, "labels", len(labels))
	labelsAt := len(b)
	for _, value := range labels {
		if value == "" && dialect.NullLabels {
			b = msgp.AppendNil(b)
		} else {
			b = msgp.AppendString(b, value)
		}
	}
	hash := xxhash.Sum64(b[labelsAt:])
	return msgp.AppendUint64(key(b, "hash"), hash)
}

func (e *Exponential) appendCMetrics(b []byte, sum float64) []byte {
	b = openMap(b, "exp_histogram", 10)
	b = msgp.AppendInt(key(b, "scale"), e.Scale)
	b = msgp.AppendUint64(key(b, "zero_count"), e.Zero)
	b = msgp.AppendFloat64(key(b, "zero_threshold"), 0)
	b = msgp.AppendInt(key(b, "positive_offset"), e.Positive.Offset)
	b = appendCounts(b, "positive_buckets", e.Positive.Counts)
	b = msgp.AppendInt(key(b, "negative_offset"), e.Negative.Offset)
	b = appendCounts(b, "negative_buckets", e.Negative.Counts)
	b = msgp.AppendUint64(key(b, "count"), e.count())
	b = msgp.AppendUint(key(b, "sum_set"), 1)
	return msgp.AppendUint64(key(b, "sum"), math.Float64bits(sum))
}

func appendCounts(b []byte, name string, counts []uint64) []byte {
	b = openArray(b, name, len(counts))
	for _, count := range counts {
		b = msgp.AppendUint64(b, count)
	}
	return b
}

func key(b []byte, name string) []byte { return msgp.AppendString(b, name) }

func openMap(b []byte, name string, size int) []byte {
	return msgp.AppendMapHeader(key(b, name), uint32(size))
}

func openArray(b []byte, name string, size int) []byte {
	return msgp.AppendArrayHeader(key(b, name), uint32(size))
}
