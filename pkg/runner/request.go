package runner

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"weir/pkg/config"
	"weir/pkg/metrics"
	"weir/pkg/operator"
)

// Request is one instance's configuration.
type Request struct {
	Definition operator.Definition
	Form       Form
	Alias      string
	Ordinal    int // among the instances of this plugin, for the default id
	Properties []config.Property
}

// ID returns the instance's id, even if the rest of the request is wrong.
func (r Request) ID() string {
	if id := r.Value("id"); metrics.CheckName(id) == nil {
		return id
	}
	id := strings.Trim(unsafeInName.ReplaceAllString(r.Alias, "_"), "_")
	if id == "" {
		return fmt.Sprintf("%s_%d", r.Definition.Name, r.Ordinal)
	}
	if id[0] <= '9' {
		id = r.Definition.Name + "_" + id
	}
	return id[:min(len(id), 100)]
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// Value returns what the request gives for a single-valued option.
func (r Request) Value(option string) string {
	for _, property := range r.Properties {
		if config.Canonical(property.Key) == option {
			return config.Unquote(config.DropComment(strings.TrimSpace(property.Value)))
		}
	}
	return ""
}

// Conflict returns an error if the two instances would write the same file or metric.
func (r Request) Conflict(other Request) error {
	samePath := func(option string) bool {
		mine, myErr := filepath.Abs(r.Value(option))
		theirs, theirErr := filepath.Abs(other.Value(option))
		return r.Value(option) != "" && other.Value(option) != "" && myErr == nil && theirErr == nil && mine == theirs
	}
	switch {
	case samePath("store_file"):
		return &config.Error{Option: "store_file", Value: r.Value("store_file"),
			Problem: other.ID() + " uses it too; give each instance its own file"}
	case samePath("stats_dir") && r.ID() == other.ID():
		return &config.Error{Option: "stats_dir", Value: r.Value("stats_dir"),
			Problem: "another instance there has the id " + r.ID() + "; give each its own id"}
	case r.Value("metric_name") != "" && metricFamily(r) == metricFamily(other):
		return &config.Error{Option: "metric_name", Value: r.Value("metric_name"),
			Problem: other.ID() + " has it too, and a scrape may have each name only once; choose another, or let one filter match the records of both"}
	}
	return nil
}

func metricFamily(r Request) string { return strings.TrimSuffix(r.Value("metric_name"), "_total") }
