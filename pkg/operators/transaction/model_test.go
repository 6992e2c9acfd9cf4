package transaction

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

func TestAgreesWithModel(t *testing.T) { ot.CheckModel(t, Definition, drawScenario) }

func TestReplayGivesLiveResults(t *testing.T) { ot.CheckReplay(t, Definition, drawScenario) }

func drawScenario(o *ot.Options) ot.Scenario {
	m := &model{maxKeys: o.MaxKeys(), key: o.Key(), hasStart: o.Maybe("start", "op S")}
	m.startNeedsV = m.hasStart && ot.Pick(o, "start2", "", "", "v ^[12]") != ""
	m.hasStart = m.hasStart || ot.Pick(o, "start_when", "", "", `op contains "S"`) != ""
	m.hasEnd = ot.Pick(o, "end", "", "", "op E$", "op /e$/i", `op endsWith "E"`) != "" || o.Maybe("end_when", `op in ["E", "SE"]`)
	m.timeout = cmp.Or(ot.Pick(o, "timeout", 0, 2*time.Second, 5*time.Second), 30*time.Second)
	if ot.Pick(o, "use_document_marker", false, false, true) {
		m.timeout, m.endOfDocument = 0, "_end_of_document"
		if o.Maybe("document_marker", "eof == true") {
			m.endOfDocument = "eof"
		}
	}
	m.grouped = o.Maybe("group_by", m.key)
	if !m.grouped && !m.hasStart && !m.hasEnd && m.timeout > 0 {
		m.grouped = true
		o.Set("group_by", m.key)
	}
	m.marker = strings.Fields(ot.Pick(o, "marker", "", "m", "v m"))
	m.common = strings.Fields(ot.Pick(o, "common_fields", "", m.key, "duration v"))
	m.combined = o.Maybe("combined_output", true)
	m.merge = strings.TrimPrefix(ot.Pick(o, "merge1", "", "v first", "v last", "v list", "v join", "v sum", "v min", "v max", "v unique", "v concat"), "v ")
	if m.merge != "" {
		m.others = strings.TrimPrefix(ot.Pick(o, "merge2", "", "", "* last", "* max"), "* ")
	}
	m.strips = o.Maybe("strip_common_fields", true)
	m.maxRecords = cmp.Or(ot.Pick(o, "max_records", 0, 0, 1, 3), 1000)
	m.maxSize = 3 << 20
	padding := []string{``}
	if o.Maybe("max_size", "1K") {
		m.maxSize, padding = 1024, []string{``, pad(300), pad(480), pad(1024)}
	}
	m.maxDuration = ot.Pick(o, "max_duration", 0, 3*time.Second, 6*time.Second)
	m.keepInput = o.Maybe("keep_input", true)
	m.tag = ot.Pick(o, "tag", "", "out")
	m.acrossTags = m.tag != "" && o.Maybe("aggregate", "all")
	rarely := []string{"", "", "", "", "", "", "", "", "", "", "", "true", "false"}
	return ot.Scenario{Model: m, Once: !m.keepInput && (m.others != "last" || !m.combined), Fields: []ot.Choices{
		ot.Keys("k"),
		{Name: "op", Values: []string{`"S"`, `"x"`, `"x"`, `"S"`, `"E"`, `"SE"`, `"Ex"`, ``}},
		{Name: "v", Values: []string{`1`, `"1"`, `2`, `"a"`, `null`, ``}},
		{Name: "duration", Values: []string{``, ``, `9`}},
		ot.Pods,
		{Name: "pad", Values: padding},
		{Name: "_end_of_document", Values: rarely}, {Name: "eof", Values: rarely},
	}}
}

func pad(length int) string { return strconv.Quote(strings.Repeat("x", length)) }

// sizeOf counts the records, their common fields and their offsets. Those are 0 or at least a second.
func (m *model) sizeOf(records ...ot.Input) (size int) {
	offsets := 15
	for _, r := range records {
		size += len(ot.Pack(r.String()))
		switch offset := (r.Stamp - records[0].Stamp).Abs(); {
		case offset == 0:
			offsets++
		case offset < 33*time.Second:
			offsets += 3
		default:
			offsets += 5
		}
	}
	if len(ot.Object{}.WithOffsets(records[0].Stamp, records)) > 0 {
		size += offsets
	}
	if pod := records[0].Get("kubernetes"); pod != "" {
		size += len(ot.Pack(pod))
	}
	for _, name := range m.common {
		if value := firstValue(records, name); value != "" {
			size += len(ot.Pack(value))
		}
	}
	return size
}

func firstValue(records []ot.Input, name string) (value string) {
	for _, r := range records {
		value = cmp.Or(value, r.Get(name))
	}
	return value
}

type model struct {
	ot.Expected
	grouped, hasStart, startNeedsV, hasEnd  bool
	combined, keepInput, acrossTags, strips bool
	timeout, maxDuration                    time.Duration
	maxRecords, maxSize, maxKeys            int
	marker, common                          []string
	key, merge, others, tag, endOfDocument  string

	open []*modelKey // in the order of their first records
}

// modelKey has no records while it waits to continue after a limit.
type modelKey struct {
	name, tag string
	records   []ot.Input
	latest    time.Duration
	ot.Use
}

func (m *model) Tick(now time.Duration) {
	type event struct {
		at time.Duration
		do func()
	}
	var events []event
	for _, k := range ot.ByUse(m.open) {
		if m.timeout > 0 {
			events = append(events, event{k.Seen + m.timeout, func() { m.close(k, "timeout") }})
		}
	}
	for _, k := range m.open {
		if m.maxDuration > 0 && len(k.records) > 0 {
			events = append(events, event{k.records[0].Arrived + m.maxDuration, func() { m.cut(k, "max_duration") }})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	m.Now = now
	for _, e := range events {
		if e.at < now {
			e.do()
		}
	}
}

func (m *model) find(name string) *modelKey {
	if at := slices.IndexFunc(m.open, func(k *modelKey) bool { return k.name == name }); at >= 0 {
		return m.open[at]
	}
	return nil
}

func (m *model) Record(in ot.Input) {
	isMarker := m.endOfDocument != "" && in.Get(m.endOfDocument) == "true"
	for _, k := range slices.Clone(m.open) {
		if isMarker && k.tag == in.Tag {
			m.close(k, "document")
		}
	}
	if isMarker || in.Excluded || m.grouped && in.Identifier(m.key) == "" || m.sizeOf(in) > m.maxSize {
		m.Pass(in)
		return
	}
	var name string
	if !m.acrossTags {
		name = in.Tag + " "
	}
	if m.grouped {
		name += in.Identifier(m.key)
	}
	_, vIsNumber := in.Number("v")
	starts := m.hasStart && strings.Contains(in.Key("op"), "S") && (!m.startNeedsV || vIsNumber)
	if k := m.find(name); k != nil {
		m.closeBefore(k, in, starts)
	}
	if k := m.find(name); k != nil && m.sizeOf(append(slices.Clone(k.records), in)...) > m.maxSize {
		m.cut(k, "max_size")
	}
	k := m.find(name)
	if k == nil && m.hasStart && !starts {
		m.Pass(in)
		return
	}
	if k == nil || len(k.records) == 0 {
		m.close(k, "")
		k = &modelKey{name: name, tag: in.Tag}
		m.open = append(m.open, k)
	}
	m.Touch(&k.Use)
	k.records = append(k.records, in)
	_, k.latest = ot.Span(k.records)
	if m.keepInput {
		m.Pass(in)
	}
	if m.hasEnd && strings.HasSuffix(in.Key("op"), "E") {
		m.close(k, "")
	} else if len(k.records) == m.maxRecords {
		m.cut(k, "max_records")
	}
	if len(m.open) > m.maxKeys {
		m.close(ot.ByUse(m.open)[0], "evicted")
	}
}

// closeBefore gives the reason that came first in event time.
func (m *model) closeBefore(k *modelKey, in ot.Input, starts bool) {
	quiet := m.timeout > 0 && in.EventTime-k.latest > m.timeout
	isCurrent := func(at time.Duration) bool { return (at - in.Arrived).Abs() <= m.timeout }
	quiet = quiet && !isCurrent(k.latest) && !(m.hasEnd && isCurrent(in.EventTime))
	if m.maxDuration > 0 && len(k.records) > 0 {
		earliest, _ := ot.Span(k.records)
		tooLate := in.EventTime-earliest > m.maxDuration && (!quiet || earliest+m.maxDuration < k.latest+m.timeout)
		if tooEarly := k.latest-in.EventTime > m.maxDuration; tooLate || tooEarly && !starts {
			m.cut(k, "max_duration")
		}
	}
	if quiet {
		m.close(k, "timeout")
	} else if starts {
		m.close(k, "restarted")
	}
}

func (m *model) cut(k *modelKey, why string) {
	m.report(k, why)
	if !m.hasStart {
		m.close(k, why)
	}
}

func (m *model) close(k *modelKey, why string) {
	m.report(k, why)
	m.open = slices.DeleteFunc(m.open, func(other *modelKey) bool { return other == k })
}

func (m *model) report(k *modelKey, why string) {
	if k == nil || len(k.records) == 0 {
		return
	}
	var result ot.Object
	if len(m.marker) > 0 {
		result = result.With(append([]string{"_marker"}, m.marker...)[len(m.marker)-1], `"m"`)
	}
	if why == "" || !m.hasEnd && !strings.HasPrefix(why, "max_") && why != "evicted" && why != "shutdown" {
		result = result.With("complete", true)
	} else {
		result = result.With("complete", false).With("reason", strconv.Quote(why))
	}
	earliest, latest := ot.Span(k.records)
	result = result.With("duration", (latest - earliest).Milliseconds())
	stamp := k.records[0].Stamp
	m.Emit(cmp.Or(m.tag, k.tag), stamp, append(result, m.contents(k.records, result)...).WithOffsets(stamp, k.records))
	k.records = nil
}

func (m *model) contents(records []ot.Input, own ot.Object) (contents ot.Object) {
	var names []string
	values := map[string][]string{}
	for _, r := range records {
		for _, field := range r.Object {
			if !slices.Contains(names, field.Name) {
				names = append(names, field.Name)
			}
			if field.Value != "null" {
				values[field.Name] = append(values[field.Name], field.Value)
			}
		}
	}
	put := func(name, value string) {
		if own.Get(name) != "" {
			name = "recs_" + name
		}
		if contents.Get(name) == "" && value != "" {
			contents = contents.With(name, value)
		}
	}
	for _, name := range m.common {
		if value := firstValue(records, name); value != "" {
			put(name, value)
		}
	}
	pod := records[0].Get("kubernetes")
	put("kubernetes", pod)
	if !m.combined {
		var bodies []ot.Object
		for _, r := range records {
			bodies = append(bodies, slices.DeleteFunc(slices.Clone(r.Object), func(f ot.Field) bool {
				return m.strips && (f.Value == pod || slices.Contains(m.common, f.Name) && f.Value == firstValue(records, f.Name))
			}))
		}
		return contents.With("recs", ot.List(bodies))
	}
	for _, name := range names {
		merged := cmp.Or(mergeValues(values[name], m.others), mergeValues(values[name], ""))
		if name == "v" && m.merge != "" && !slices.Contains(m.common, name) {
			merged = mergeValues(values[name], m.merge)
		}
		if name == "kubernetes" && pod != "" && mergeValues(values[name], "") != pod {
			name = "recs_" + name
		}
		put(name, merged)
	}
	return contents
}

func mergeValues(values []string, how string) string {
	var texts, unique []string
	var numbers []int
	sum := 0
	for _, value := range values {
		if !slices.Contains(texts, ot.KeyOf(value)) {
			unique = append(unique, value)
		}
		texts = append(texts, ot.KeyOf(value))
		if n, err := strconv.Atoi(ot.KeyOf(value)); err == nil {
			sum, numbers = sum+n, append(numbers, n)
		}
	}
	switch isFigure := how == "sum" || how == "min" || how == "max"; {
	case isFigure && len(numbers) == 0:
		return ""
	case isFigure:
		return strconv.Itoa(map[string]int{"sum": sum, "min": slices.Min(numbers), "max": slices.Max(numbers)}[how]) + ".0"
	case len(values) == 0:
		return "null"
	case how == "last":
		return values[len(values)-1]
	case how == "join":
		return strconv.Quote(strings.Join(texts, "\n"))
	case how == "concat":
		return strconv.Quote(strings.Join(texts, ""))
	case how == "unique":
		return ot.List(unique)
	case how == "first", how == "" && len(unique) == 1:
		return values[0]
	}
	return ot.List(values)
}

func (m *model) Stop() {
	for len(m.open) > 0 {
		m.close(m.open[0], "shutdown")
	}
}
