package fluentbit

import (
	"fmt"
	"slices"
	"strings"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// filterConfig is a filter of the pipeline, Weir's or not.
type filterConfig struct {
	plugin, name, alias, match string
	hasMatchRegex, inactive    bool
	properties                 []config.Property
}

// activeKey is the host's own option that it leaves among a filter's properties.
const activeKey = "active"

// weirPlugins is named here so that each object need not link the other three operators.
var weirPlugins = []string{"numeric_counter", "sampling", "transaction", "count_window"}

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
		case other.inactive:
		case i < place && slices.Contains(weirPlugins, other.plugin):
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
