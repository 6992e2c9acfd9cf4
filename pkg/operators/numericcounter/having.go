package numericcounter

import (
	"slices"
	"strings"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/record"
)

// checkHaving finds out what having asks about, and refuses one that waits for a result which never comes.
func (s *reportSettings) checkHaving(given *config.Given) error {
	var fields record.Fields
	holds, _ := expression.Compile(given.Value("having"), &fields)
	if holds == nil {
		return nil
	}
	figures := s.figureNames()
	for _, f := range fields.All() {
		s.havingIsPerTag = s.havingIsPerTag || slices.Contains(figures, f.Path[0].Key)
		s.havingTestsSilence = s.havingTestsSilence || f.Path[0].Key == silentField || f.Path[0].Key == lastSeenField
	}
	passes := func(inRange int, records float64) bool {
		t := tally{counts: make([]float64, len(s.patterns)+1)}
		t.counts[inRange] = records
		return holds(fields.Open(&record.Entry{Raw: s.sampleResult(&t, fields.All())}))
	}
	if !s.byEventTime && s.top == 0 || !passes(0, 0) {
		return nil
	}
	for inRange := range len(s.patterns) + 1 {
		if passes(inRange, 1) || passes(inRange, 2) {
			return nil
		}
	}
	return given.Unclearf("having", "waits for a result without records, and with clock event or top there is none; "+
		"set silent_after, and for only those results write having silent")
}

// sampleResult returns a tally's result, in which any other field has the value that it is compared with.
func (s *reportSettings) sampleResult(t *tally, fields []*record.Field) []byte {
	w, figures := resultWriter{reportSettings: s}, s.figureNames()
	w.builder.StartAt(0)
	for _, f := range fields {
		name := f.Path[0].Key
		figure := slices.IndexFunc(figures, func(figure string) bool {
			return name == figure || s.sharesResult() && strings.HasSuffix(name, "_"+figure)
		})
		if figure >= 0 {
			w.prefix = []byte(strings.TrimSuffix(name, figures[figure]))
			w.putFigures(t, 0, s.interval.Seconds(), nil)
		} else {
			w.builder.Put(name, f.ComparedWith)
		}
	}
	return w.builder.Finish()
}
