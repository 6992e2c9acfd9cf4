package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weir/cmd/weir/internal/figure"
	"weir/pkg/metrics"
)

// details is the series that a folder may lack.
var details = slices.Concat(metrics.Details, metrics.Sampling)

func isDetail(suffix string) bool {
	return slices.ContainsFunc(details, func(s metrics.Series) bool { return s.Suffix == suffix })
}

// pluginOf returns the name of an instance's plugin, or "" if the folder does not say.
func (r *Report) pluginOf(id string) string {
	text, err := os.ReadFile(filepath.Join(r.Dir, id+metrics.PluginSuffix))
	name := strings.TrimSpace(string(text))
	if err != nil || metrics.CheckName(name) != nil {
		return ""
	}
	return name
}

// lateDetails notes that the details cover less time than the other files, as they do after an upgrade.
func lateDetails(id string, t *table) []string {
	in, bytes := t.columns[metrics.In], t.columns[metrics.BytesIn]
	if in == nil || bytes == nil || len(bytes.keys) == 0 || slices.Min(bytes.keys) <= slices.Min(in.keys) {
		return nil
	}
	return []string{fmt.Sprintf("%s has bytes and reasons only from %s UTC on", id, figure.Timestamp(slices.Min(bytes.keys).second()))}
}

// addDetails leaves out the reasons that never applied, since most belong to one plugin.
func (in *Instance) addDetails(t *table) {
	counts := func(withZeros bool, namesAndSuffixes ...[2]string) (traces []*Trace) {
		for _, pair := range namesAndSuffixes {
			c := t.columns[pair[1]]
			if c != nil && len(c.keys) > 0 && (withZeros || c.sum > 0) {
				traces = append(traces, in.count(pair[0], t, pair[1]))
			}
		}
		return traces
	}
	in.Bytes = counts(true, [2]string{"in", metrics.BytesIn}, [2]string{"out", metrics.BytesOut})
	in.SampledBytes = counts(false,
		[2]string{"bytes dropped", metrics.BytesDropped}, [2]string{"bytes it would drop", metrics.BytesWouldDrop}, [2]string{"budget used", metrics.BudgetUsed})
	in.Reasons = counts(false,
		[2]string{"passed by keep", metrics.PassedByKeep}, [2]string{"passed by hash", metrics.PassedByHash},
		[2]string{"passed by count", metrics.PassedByCount}, [2]string{"passed at a limit", metrics.PassedByLimit},
		[2]string{"passed as context", metrics.PassedAsContext}, [2]string{"would drop", metrics.WouldDrop},
		[2]string{"lacked a key", metrics.MissingKey}, [2]string{"failed having", metrics.FailedHaving},
		[2]string{"results lost", metrics.Lost})
	if lost := t.columns[metrics.Lost]; lost != nil {
		in.Lost = lost.sum
	}
}

// Title returns the instance's id and, where it is known, its plugin.
func (in *Instance) Title() string {
	if in.Plugin == "" {
		return in.ID
	}
	return in.ID + " (" + in.Plugin + ")"
}
