package configtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"weir/pkg/expression"
	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// expectation says which records must reach an output.
type expectation struct {
	line        int
	kind        kind
	output      *output
	count       string
	least, most int

	source string
	fields record.Fields
	holds  expression.Condition
}

type kind uint8

const (
	allOf kind = iota
	noneOf
	countOf
)

// compile takes a doubt for an error, since a test must mean what it says.
func (e *expectation) compile(source string) (err error) {
	e.source = strings.Join(strings.Fields(source), " ")
	if source == "true" {
		e.holds = func(*record.Record) bool { return true }
	} else if e.holds, err = expression.Compile(source, &e.fields); err != nil {
		return fmt.Errorf("%.80q: %w", e.source, err)
	}
	return nil
}

func (e *expectation) subject() string {
	return strings.TrimSuffix("records with "+e.source, " with true")
}

// journey is all that came of a line or a result.
type journey struct{ trail, undropped *sighting }

// selects judges a record where it has the most of the fields that the expression reads. So the
// expression may name fields that a filter adds or removes, also if the record was dropped before it.
func (e *expectation) selects(j journey) (selected bool) {
	if e.source == "true" && e.kind != countOf {
		return j.undropped != nil // every line, and no result
	}
	most := -1
	for _, first := range []*sighting{j.trail, j.undropped} {
		for s := range first.all {
			r, found := e.fields.Open(&s.Entry), 0
			for _, field := range e.fields.All() {
				if r.Get(field) != nil {
					found++
				}
			}
			if found >= most {
				most, selected = found, found == most && selected || e.holds(r)
			}
		}
	}
	return selected
}

// arrival returns the record as the output got it, or nil.
func (e *expectation) arrival(j journey) *sighting {
	for s := range j.trail.all {
		if s.place != nil && s.place.output == e.output {
			return s
		}
	}
	return nil
}

// check returns what is wrong, or "".
func (e *expectation) check(journeys []journey, places []*place) string {
	var arrived []*sighting
	var missing []journey
	for _, j := range journeys {
		if !e.selects(j) {
			continue
		} else if s := e.arrival(j); s != nil {
			arrived = append(arrived, s)
		} else {
			missing = append(missing, j)
		}
	}
	selected, to := len(arrived)+len(missing), e.output.label()
	switch {
	case e.kind == countOf:
		return e.checkCount(places, journeys, missing)
	case selected == 0:
		return fmt.Sprintf("no record meets %s, so this checks nothing. These are the records:%s", e.source, e.fates(journeys))
	case e.kind == allOf && len(missing) > 0:
		return fmt.Sprintf("%d of %d %s did not reach %s:%s", len(missing), selected, e.subject(), to, e.fates(missing))
	case e.kind == noneOf && len(arrived) > 0:
		return fmt.Sprintf("%d of %d %s reached %s:%s", len(arrived), selected, e.subject(), to, examples(arrived, "\n  "))
	}
	return ""
}

// checkCount judges the records as they arrive.
func (e *expectation) checkCount(places []*place, journeys, missing []journey) string {
	var arrived []*sighting
	for _, at := range places {
		if at.output == e.output {
			arrived = slices.DeleteFunc(slices.Clone(at.arrived), func(s *sighting) bool { return !e.holds(e.fields.Open(&s.Entry)) })
		}
	}
	problem := fmt.Sprintf("the count of %s at %s is %d, where %s was expected", e.subject(), e.output.label(), len(arrived), e.count)
	switch {
	case len(arrived) > e.most:
		return problem + ":" + examples(arrived, "\n  ")
	case len(arrived) >= e.least:
		return ""
	case len(missing) > 0:
		return problem + ". These did not arrive:" + e.fates(missing)
	}
	return problem + ". These are the records:" + e.fates(journeys)
}

// fates says what became of records, the most common thing first.
func (e *expectation) fates(journeys []journey) (text string) {
	groups := map[string][]*sighting{}
	for _, j := range journeys {
		fate, s := e.fateOf(j)
		groups[fate] = append(groups[fate], s)
	}
	for _, fate := range slices.SortedFunc(maps.Keys(groups), func(a, b string) int { return cmp.Or(len(groups[b])-len(groups[a]), cmp.Compare(a, b)) }) {
		text += fmt.Sprintf("\n  %d %s%s", len(groups[fate]), fate, examples(groups[fate], "\n    "))
	}
	return text
}

// fateOf also returns the record as it last was.
func (e *expectation) fateOf(j journey) (fate string, last *sighting) {
	if s := e.arrival(j); s != nil {
		return "reached " + e.output.label(), s
	}
	var ends, elsewhere []string
	for s := range j.trail.all {
		at, end := s.place, ""
		switch {
		case at == nil:
		case at.output != nil:
			elsewhere = append(elsewhere, at.output.label())
		case strings.HasPrefix(s.reason, "rule:"):
			end = fmt.Sprintf("dropped by the rule %q of %s", s.reason[len("rule:"):], at.step)
		case s.reason != "":
			end = fmt.Sprintf("dropped by %s, for the reason %q", at.step, s.reason)
		case at.isLast && !slices.ContainsFunc(s.next, func(next *sighting) bool { return next.place.leadsToOutput(e.output) }):
			end = fmt.Sprintf("not routed to %s (%s), which has %s", e.output.label(), e.output.place, e.output.describeMatch())
		case len(s.next) > 0 || at.step == nil:
		case at.step.isWeir:
			end = fmt.Sprint("taken in by ", at.step)
		default:
			end = fmt.Sprint("dropped by ", at.step)
		}
		if end != "" && !slices.Contains(ends, end) {
			ends, last = append(ends, end), s
		}
	}
	fate = cmp.Or(strings.Join(ends, ", and "), "lost inside Fluent Bit")
	if len(elsewhere) > 0 {
		fate += "; went to " + strings.Join(slices.Compact(elsewhere), ", ")
	} else if last != nil && last.place.isLast {
		fate += "; no output takes the tag"
	}
	return fate, cmp.Or(last, j.trail)
}

// leadsToOutput is for a place among an output's processors.
func (p *place) leadsToOutput(out *output) bool {
	for p.step != nil {
		p = p.leadsTo[0]
	}
	return p.output == out
}

func (out *output) describeMatch() string {
	if regex := out.options.value("match_regex"); regex != "" {
		return "match_regex " + regex
	} else if match := out.options.value("match"); match != "" {
		return "match " + match
	}
	return "no match"
}

const mostExamples, longestExample = 3, 1000

// examples prefers records of different tags.
func examples(records []*sighting, before string) (text string) {
	turns, turnOf := map[string]int{}, map[*sighting]int{}
	for _, s := range records {
		turns[string(s.Tag)]++
		turnOf[s] = turns[string(s.Tag)]
	}
	slices.SortStableFunc(records, func(a, b *sighting) int { return turnOf[a] - turnOf[b] })
	encoder := jsonl.Encoder{Envelope: true}
	for _, s := range records[:min(len(records), mostExamples)] {
		line := strings.TrimSpace(string(encoder.AppendChunk(nil, s.Tag, s.Raw)))
		if len(line) > longestExample {
			line = strings.ToValidUTF8(line[:longestExample], "") + "…"
		}
		text += before + line
	}
	return text
}
