package transaction

import (
	"fmt"
	"slices"
	"strings"

	"weir/pkg/config"
)

// mostNames bounds the names that are remembered, since some logs have ids as keys.
const mostNames = 200

// mergeWatch finds the merge options whose field no combined result has had.
type mergeWatch struct {
	unmet []merge
	names []string // those that results have had instead
	seen  int
}

// see takes a result's fields.
func (w *mergeWatch) see(flat *flatRecord) {
	w.unmet = slices.DeleteFunc(w.unmet, func(m merge) bool {
		_, found := flat.index[m.field]
		return found
	})
	w.seen++
	if w.seen&(w.seen-1) != 0 { // the names come from ever fewer results
		return
	}
	for _, field := range flat.fields {
		if len(w.names) < mostNames && !slices.Contains(w.names, field.name) {
			w.names = append(w.names, strings.Clone(field.name))
		}
	}
}

func (w *mergeWatch) advise(advice []string, merges []merge) []string {
	if len(w.names) == 0 {
		return advice
	}
	for _, m := range w.unmet {
		nearest, _ := config.Nearest(m.field, w.names)
		fix := fmt.Sprintf("the nearest name that records have had is %q", nearest)
		if strings.ContainsAny(m.field, ".$") {
			fix = "only a top-level field can be merged"
		}
		advice = append(advice, fmt.Sprintf("option merge%d: no record has had the field %q; %s", slices.Index(merges, m)+1, m.field, fix))
	}
	w.unmet = nil
	return advice
}
