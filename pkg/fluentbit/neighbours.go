package fluentbit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weir/pkg/config"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/operator"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// filterConfig is a filter of the pipeline, Weir's or not.
type filterConfig struct {
	instance                   abi.Filter
	plugin, name, alias, match string
	isWeir, hasMatchRegex      bool
	properties                 []config.Property
	matches                    func(tag string) bool
}

func describeFilters(instances []abi.Filter) (filters []filterConfig) {
	for _, f := range instances {
		described := filterConfig{
			instance: f, plugin: f.Plugin(), name: f.Name(), alias: f.Alias(), isWeir: f.IsWeir(), properties: f.Properties(), matches: f.Matches,
		}
		described.match, described.hasMatchRegex = f.Match()
		if roleOf(described.properties) != "" {
			described.plugin, described.isWeir = "tap", false
		}
		filters = append(filters, described)
	}
	return filters
}

func (f filterConfig) isInactive() bool { return config.IsInactive(f.properties) }

// unreadSwitches returns a warning if an active filter looks as if it was meant to be switched off.
func (f filterConfig) unreadSwitches() []string {
	if !slices.Contains([]string{"false", "0", "off", "no"}, f.setting(config.ActiveKey)) {
		return nil
	}
	return []string{"this filter is active: Fluent Bit switches one off only if the value of Active is exactly false or 0, without a comment"}
}

// emitterName returns the name of the input through which a rewrite_tag sends records round again, or "" for another filter.
func (f filterConfig) emitterName() string {
	if f.plugin != "rewrite_tag" {
		return ""
	}
	return cmp.Or(runner.Request{Properties: f.properties}.Value("emitter_name"), "emitter_for_"+f.name)
}

// throttleRate returns the records a second that a throttle filter lets through. Its rate and interval are at least 1.
func (f filterConfig) throttleRate() float64 {
	rate, _ := strconv.ParseFloat(f.setting("rate"), 64)
	number := strings.TrimRight(f.setting("interval"), "smhd")
	interval, _ := strconv.ParseFloat(number, 64)
	unit := map[string]float64{"m": 60, "h": 3600, "d": 86400}[f.setting("interval")[len(number):]]
	return max(rate, 1) / max(interval*max(unit, 1), 1)
}

func (f filterConfig) setting(key string) string {
	return strings.ToLower(runner.Request{Properties: f.properties}.Value(key))
}

// requestAt returns the request of the filter at a place in the pipeline.
func requestAt(filters []filterConfig, place int) runner.Request {
	own := filters[place]
	request := runner.Request{Definition: operator.Definition{Name: own.plugin}, Alias: own.alias}
	request.Properties = slices.DeleteFunc(slices.Clone(own.properties), func(p config.Property) bool {
		return strings.EqualFold(p.Key, config.ActiveKey)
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

// lossyNeighbours warns of the earlier filters whose losses would pass for this one's.
func lossyNeighbours(filters []filterConfig, place int, version abi.Version) (warnings []string) {
	for _, other := range filters[:place] {
		dropsOverflow := other.isBufferedMultiline() && version.AtLeast(5, 0, 9) && other.setting("emitter_mem_buf_limit") != "0"
		if dropsOverflow && !other.isInactive() && other.mayShareTagsWith(filters[place]) {
			warnings = append(warnings, fmt.Sprintf("the earlier filter %s silently drops the records of a burst that pass its emitter_mem_buf_limit; "+
				"set its buffer to off, or that limit to 0", other.name))
		}
	}
	return warnings
}

func (f filterConfig) isBufferedMultiline() bool {
	return f.plugin == "multiline" && !slices.Contains([]string{"false", "off", "no"}, f.setting("buffer"))
}

func (f filterConfig) mayShareTagsWith(other filterConfig) bool {
	return f.hasMatchRegex || other.hasMatchRegex || record.MatchesOverlap(f.match, other.match)
}
