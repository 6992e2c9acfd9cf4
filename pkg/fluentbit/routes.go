package fluentbit

import (
	"fmt"
	"slices"
	"strings"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// Under conditional routes, Fluent Bit runs the filters on a copy of the records for each route,
// with the route's name as its tag, and then again on the original. It fails the whole append
// if a filter empties a copy. So only a filter that leaves records alone can be right there.

// routedInput is an input with conditional routes. Its tag is "" if its senders choose one.
type routedInput struct {
	name, tag string
	routes    []string
}

// anyTag stands for the tags that senders may choose.
const anyTag = "weir\x01any\x01tag"

// routeChoice is which of an input's chunks a filter uses, so that it sees each record once.
type routeChoice struct {
	copies []string // the routes' tags that fit the filter's Match
	// usesCopy is true if the filter uses the only such copy, and false if it uses the original.
	usesCopy bool
}

func (c routeChoice) uses(tag []byte) bool {
	return slices.Contains(c.copies, record.View(tag)) == c.usesCopy
}

// chooseRoute returns the filter's choice for an input, and perhaps a warning.
func chooseRoute(filter filterConfig, traits operator.Traits, in routedInput) (choice routeChoice, warning string, err error) {
	choice.copies = slices.DeleteFunc(slices.Clone(in.routes), func(route string) bool { return !filter.matches(route) })
	seesOriginal := filter.matches(anyTag) || in.tag != "" && (filter.matches(in.tag) || filter.match != "" && record.MatchesOverlap(filter.match, in.tag))
	advice := fmt.Sprintf("the input %s has conditional routes (%s), and Fluent Bit runs filters on each route's copy of the records; "+
		"put this filter under that input's processors:", in.name, strings.Join(in.routes, ", "))
	switch {
	case len(choice.copies) == 0 && (!seesOriginal || traits.KeepsInput):
	case len(choice.copies) == 0 && traits.InPlace:
		warning = "the records of conditional routes go past this filter: " + advice
	case traits.KeepsInput && seesOriginal:
	case traits.KeepsInput && len(choice.copies) == 1:
		choice.usesCopy = true
	default:
		err = fmt.Errorf("cannot use each record once, since %s", advice)
	}
	return choice, warning, err
}
