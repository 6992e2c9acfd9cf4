package fluentbit

import (
	"slices"
	"strings"
	"testing"

	"weir/pkg/operator"
	"weir/pkg/record"
)

func TestWhichChunksOfARoutedInputAFilterUses(t *testing.T) {
	observes, samples, holds := operator.Traits{KeepsInput: true}, operator.Traits{InPlace: true}, operator.Traits{}
	for _, c := range []struct {
		match  string
		traits operator.Traits
		want   string
	}{
		{"*", observes, "app.web"},
		{"app.*", observes, "app.web"},
		{"errors", observes, "errors"},
		{"e*", observes, "refused"},
		{"*", samples, "refused"},
		{"errors", samples, "refused"},
		{"app.web", samples, "app.web, with a warning"},
		{"app.web", holds, "refused"},
		{"db", holds, ""},
	} {
		filter := filterConfig{match: c.match, matches: func(tag string) bool { return record.TagMatches(c.match, tag) }}
		choice, warning, err := chooseRoute(filter, c.traits, routedInput{"tail.0", "app.*", []string{"errors", "everything"}})
		got := strings.Join(slices.DeleteFunc([]string{"errors", "everything", "app.web"}, func(tag string) bool {
			return !filter.matches(tag) || !choice.uses([]byte(tag))
		}), " ")
		if err != nil {
			got = "refused"
		} else if warning != "" {
			got += ", with a warning"
		}
		if got != c.want {
			t.Errorf("Match %s, %+v: got %q, want %q", c.match, c.traits, got, c.want)
		}
	}
}
