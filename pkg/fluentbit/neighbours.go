package fluentbit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weir/pkg/config"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/operator"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// filterConfig is a filter of the pipeline, Weir's or not.
type filterConfig struct {
	plugin, name, alias, match string
	isWeir, hasMatchRegex      bool
	properties                 []config.Property
	matches                    func(tag string) bool
}

func describeFilters(instances []abi.Filter) (filters []filterConfig) {
	for _, f := range instances {
		described := filterConfig{
			plugin: f.Plugin(), name: f.Name(), alias: f.Alias(), isWeir: f.IsWeir(), properties: f.Properties(), matches: f.Matches,
		}
		described.match, described.hasMatchRegex = f.Match()
		filters = append(filters, described)
	}
	return filters
}

// activeKey is the host's own option that it leaves among a filter's properties.
const activeKey = "active"

// isInactive reads the option exactly as the host does, which decides whether the filter is called.
func (f filterConfig) isInactive() bool {
	return slices.ContainsFunc(f.properties, func(p config.Property) bool {
		return strings.EqualFold(p.Key, activeKey) && (strings.EqualFold(p.Value, "false") || p.Value == "0")
	})
}

// unreadSwitches returns a warning if an active filter looks as if it was meant to be switched off.
func (f filterConfig) unreadSwitches() []string {
	if !slices.Contains([]string{"false", "0", "off", "no"}, f.setting(activeKey)) {
		return nil
	}
	return []string{"this filter is active: Fluent Bit switches one off only if the value of Active is exactly false or 0, without a comment"}
}

// emitterNames returns the names of the inputs through which these filters re-tag records.
func emitterNames(filters []filterConfig) (names []string) {
	for _, f := range filters {
		if f.plugin == "rewrite_tag" {
			names = append(names, cmp.Or(runner.Request{Properties: f.properties}.Value("emitter_name"), "emitter_for_"+f.name))
		}
	}
	return names
}

// journals reports whether one of Weir's filters has a journal.
func (f filterConfig) journals(storagePath string) bool {
	return (storagePath != "" || f.setting("store_file") != "") && !slices.Contains([]string{"false", "0", "off", "no"}, f.setting("journal"))
}

func (f filterConfig) setting(key string) string {
	return strings.ToLower(runner.Request{Properties: f.properties}.Value(key))
}

// requestAt returns the request of the filter at a place in the pipeline.
func requestAt(filters []filterConfig, place int) runner.Request {
	own := filters[place]
	request := runner.Request{Definition: operator.Definition{Name: own.plugin}, Alias: own.alias}
	request.Properties = slices.DeleteFunc(slices.Clone(own.properties), func(p config.Property) bool {
		return strings.EqualFold(p.Key, activeKey)
	})
	for _, earlier := range filters[:place] {
		if earlier.plugin == own.plugin {
			request.Ordinal++
		}
	}
	return request
}

// checkNeighbours refuses what is wrong only beside the pipeline's other filters.
func checkNeighbours(filters []filterConfig, place int) error {
	for i, other := range filters {
		switch {
		case other.isInactive():
		case i < place && other.isWeir:
			if err := requestAt(filters, place).Conflict(requestAt(filters, i)); err != nil {
				return err
			}
		case i > place && other.isBufferedMultiline() && other.mayShareTagsWith(filters[place]):
			return fmt.Errorf("the later filter %s is a buffered multiline, which sends records through this one again; "+
				"move it before this filter, or give the two a Match that no tag fits both of", other.name)
		}
	}
	return nil
}

func (f filterConfig) isBufferedMultiline() bool {
	return f.plugin == "multiline" && !slices.Contains([]string{"false", "off", "no"}, f.setting("buffer"))
}

func (f filterConfig) mayShareTagsWith(other filterConfig) bool {
	return f.hasMatchRegex || other.hasMatchRegex || record.MatchesOverlap(f.match, other.match)
}
