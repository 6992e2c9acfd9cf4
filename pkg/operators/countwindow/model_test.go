package countwindow

import (
	"cmp"
	"slices"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

func TestAgreesWithModel(t *testing.T) { ot.CheckModel(t, Definition, drawScenario) }

func TestReplayGivesLiveResults(t *testing.T) { ot.CheckReplay(t, Definition, drawScenario) }

func drawScenario(o *ot.Options) ot.Scenario {
	m := &model{size: ot.Pick(o, "size", 1, 2, 2, 3, 3, 4), maxKeys: o.MaxKeys(), purged: map[string]float64{}}
	m.purge = cmp.Or(ot.Pick(o, "purge_size", 0, 1, m.size-1), m.size)
	m.distinct = ot.Pick(o, "distinct_field", "", "", "user") != ""
	m.weighs = !m.distinct && ot.Pick(o, "weight_key", "", "", "w") != ""
	m.key, m.errorTag = ot.Pick(o, "key_fields", "", o.Key()), o.Maybe("error_tag", "bad")
	m.keysField = cmp.Or(ot.Pick(o, "keys_field", "", "by"), "keys")
	m.sizeField = cmp.Or(ot.Pick(o, "size_field", "", "count"), "size")
	m.windowField = cmp.Or(ot.Pick(o, "window_field", "", "members"), "window")
	// Superseded records leave when they are many, so a replay may divide the same records into other partial windows.
	m.batches, m.partial = o.Maybe("keep_input", false), !(o.Replay && m.distinct) && o.Maybe("emit_partial", true)
	m.within = ot.Pick(o, "within", 0, 2*time.Second, 5*time.Second)
	m.cooldown = ot.Pick(o, "cooldown", []time.Duration{0, 0, time.Second, 5 * time.Second}[2*max(0, 2-m.size):]...)
	m.having = ot.Pick(o, "having", "", "", "last("+m.windowField+").ok") != ""
	m.tag = ot.Pick(o, "tag", "", "out")
	m.acrossTags = m.tag != "" && o.Maybe("aggregate", "all")
	return ot.Scenario{
		Model: m, Fields: []ot.Choices{
			ot.Keys("k"), ot.Pods, {Name: "ok", Values: []string{`true`, `false`}},
			{Name: "user", Values: []string{`"a"`, `"a"`, `"a"`, `"b"`, `"b"`, `1`, `"1"`, `"c"`, `"-"`}},
			{Name: "w", Values: []string{``, ``, `0`, `0.5`, `"2"`, `9`}},
		},
		Once: m.batches && !m.errorTag && !m.having && (m.purge == m.size || m.cooldown > 0),
	}
}

type model struct {
	ot.Expected
	size, purge, maxKeys                        int
	errorTag, batches, partial, acrossTags      bool
	distinct, weighs, having                    bool
	key, tag, keysField, sizeField, windowField string
	within, cooldown                            time.Duration

	keys   []*modelKey        // oldest first
	purged map[string]float64 // by id, the weight that has left a sliding window before its record
	out    map[string]bool    // the ids of the records that have gone on or been in a window
}

// modelKey is a key's window or its cooldown.
type modelKey struct {
	name     string
	records  []ot.Input
	previous time.Duration // the event time of its last record
	// A cooldown has the event times of its burst, in order.
	cooling, ending bool
	burst           []time.Duration
	ot.Use
}

func (m *model) Tick(now time.Duration) {
	m.Now = now
	for _, k := range ot.ByUse(m.keys) {
		if k.cooling && now-k.Seen > m.cooldown || !k.cooling && m.within > 0 && now-k.Seen > m.within {
			m.forget(k)
		}
	}
}

func (m *model) Record(in ot.Input) {
	if in.Excluded {
		m.Pass(in)
		return
	}
	lacks := ""
	if m.key != "" && in.Identifier(m.key) == "" {
		lacks = m.key
	} else if m.distinct && in.Identifier("user") == "" {
		lacks = "user"
	}
	if lacks != "" {
		m.Pass(in)
		if m.errorTag {
			m.Emit("bad", in.Stamp, in.With("_error", `{"plugin":"count_window","id":"count_window_0","code":"missing_key",`+
				`"message":"field \"`+lacks+`\" is missing; the record passes through unchanged"}`))
		}
		return
	}
	name := in.Identifier(m.key)
	if !m.acrossTags {
		name += " " + in.Tag
	}
	if m.isCooling(name, in) {
		m.Pass(in)
		return
	}
	if !m.batches {
		m.Pass(in)
		m.markOut(in)
	}
	k := m.find(name, false)
	if k == nil {
		k = &modelKey{name: name}
		m.keys = append(m.keys, k)
	}
	m.Touch(&k.Use)
	leavers := m.takeStale(k, in.EventTime)
	k.records, k.previous = append(k.records, in), in.EventTime
	members, others := m.fullWindow(k.records)
	if newest := m.newest(k.records); members == nil && len(k.records) > 2*len(newest) {
		k.records, others = newest, without(k.records, newest)
	}
	m.leave(append(leavers, others...))
	if members != nil {
		m.release(k, members)
	}
	for len(m.keys) > m.maxKeys {
		m.evict()
	}
}

func (m *model) find(name string, cooling bool) *modelKey {
	if at := slices.IndexFunc(m.keys, func(k *modelKey) bool { return k.name == name && k.cooling == cooling }); at >= 0 {
		return m.keys[at]
	}
	return nil
}

func (m *model) isCooling(name string, in ot.Input) bool {
	k, at := m.find(name, true), in.EventTime
	if k == nil {
		return false
	}
	slices.Sort(k.burst)
	second, latest := k.burst[len(k.burst)-2], k.burst[len(k.burst)-1]
	afterQuiet := at-second > m.cooldown && (at-latest).Abs() > m.cooldown
	isLive := func(at time.Duration) bool { return (at - m.Now).Abs() <= m.cooldown }
	fills := m.weigh(in) >= float64(m.size)
	afterQuiet = afterQuiet && !(fills && (isLive(second) || latest < at && isLive(latest)))
	if afterQuiet && (k.ending || fills) {
		m.forget(k)
		return false
	}
	m.Touch(&k.Use)
	if afterQuiet {
		k.ending = true
		return false
	}
	if k.ending && second-at <= m.cooldown {
		k.ending = false
		if stray := m.find(name, false); stray != nil {
			m.forget(stray)
		}
	}
	k.burst = append(k.burst, at)
	return true
}

func (m *model) fits(records ...ot.Input) bool {
	earliest, latest := ot.Span(records)
	return m.within == 0 || latest-earliest <= m.within
}

// takeStale removes the oldest records that are far from this time and from the one before.
func (m *model) takeStale(k *modelKey, at time.Duration) (stale []ot.Input) {
	for len(k.records) > 0 && !m.fits(k.records[0], ot.Input{EventTime: at}) && !m.fits(k.records[0], ot.Input{EventTime: k.previous}) {
		stale, k.records = append(stale, k.records[0]), k.records[1:]
	}
	return stale
}

func without(records, some []ot.Input) []ot.Input {
	return slices.DeleteFunc(slices.Clone(records), func(r ot.Input) bool {
		return slices.ContainsFunc(some, func(other ot.Input) bool { return other.Get("id") == r.Get("id") })
	})
}

// newest leaves out the records that a later one of their value has superseded.
func (m *model) newest(records []ot.Input) (newest []ot.Input) {
	for i, r := range records {
		if !m.distinct || !slices.ContainsFunc(records[i+1:], func(later ot.Input) bool { return later.Key("user") == r.Key("user") }) {
			newest = append(newest, r)
		}
	}
	return newest
}

func (m *model) weigh(records ...ot.Input) (total float64) {
	if !m.weighs {
		return float64(len(records))
	}
	for _, r := range records {
		total += min(r.Weight("w"), float64(m.size)) - m.purged[r.Get("id")]
	}
	return total
}

// fullWindow finds the earliest records that fit in a window and fill it, if there are any.
func (m *model) fullWindow(records []ot.Input) (members, others []ot.Input) {
	for _, first := range slices.SortedFunc(slices.Values(records), func(a, b ot.Input) int { return cmp.Compare(a.EventTime, b.EventTime) }) {
		members = slices.DeleteFunc(m.newest(records), func(r ot.Input) bool { return r.EventTime < first.EventTime || !m.fits(first, r) })
		if m.weigh(members...) >= float64(m.size) {
			return members, without(records, members)
		}
	}
	return nil, nil
}

func (m *model) release(k *modelKey, members []ot.Input) {
	sent := m.window(members)
	for k.records = members; len(k.records) > 0 && (m.purge == m.size || m.weigh(k.records...) > float64(m.size-m.purge)); {
		if excess := m.weigh(k.records...) - float64(m.size-m.purge); m.purge < m.size && m.weigh(k.records[0]) > excess {
			m.purged[k.records[0].Get("id")] += excess
		} else {
			k.records = k.records[1:]
		}
	}
	if m.cooldown > 0 && sent {
		cooling := m.find(k.name, true)
		if cooling == nil {
			cooling = &modelKey{name: k.name, cooling: true}
			m.keys = append(m.keys, cooling)
			m.Touch(&cooling.Use)
		}
		cooling.burst, cooling.ending, k.records = nil, false, nil
		for i := range max(2, len(members)) {
			cooling.burst = append(cooling.burst, members[i%len(members)].EventTime)
		}
	}
	if len(k.records) == 0 {
		m.forget(k)
	}
}

// evict takes the least recently used key. Among those of one instant, a window goes before a cooldown.
func (m *model) evict() {
	keys := ot.ByUse(m.keys)
	at := slices.IndexFunc(keys, func(k *modelKey) bool { return k.Seen == keys[0].Seen && !k.cooling })
	m.forget(keys[max(at, 0)])
}

func (m *model) forget(k *modelKey) {
	m.leave(m.takeStale(k, k.previous))
	m.leave(k.records)
	m.keys = slices.DeleteFunc(m.keys, func(other *modelKey) bool { return other == k })
}

func (m *model) leave(records []ot.Input) {
	records = slices.DeleteFunc(slices.Clone(records), func(r ot.Input) bool { return m.out[r.Get("id")] })
	for m.partial && len(records) > 0 {
		length := 1
		for length < len(records) && m.fits(records[:length+1]...) && (!m.distinct || length < m.size-1) {
			length++
		}
		m.window(records[:length])
		records = records[length:]
	}
	for _, r := range records {
		m.Pass(r)
	}
}

func (m *model) markOut(records ...ot.Input) {
	if m.out == nil {
		m.out = map[string]bool{}
	}
	for _, r := range records {
		m.out[r.Get("id")] = true
	}
}

func (m *model) window(records []ot.Input) (sent bool) {
	m.markOut(records...)
	var result ot.Object
	if m.key != "" {
		result = result.With(m.keysField, ot.Object{}.With(m.key, records[0].Get(m.key)))
	}
	last := records[len(records)-1]
	tag := "window." + last.Tag
	if m.batches {
		tag = last.Tag
	}
	if result = result.With(m.sizeField, len(records)); last.Get("kubernetes") != "" {
		result = result.With("kubernetes", last.Get("kubernetes"))
	}
	if sent = !m.having || last.Get("ok") == "true"; sent {
		m.Emit(cmp.Or(m.tag, tag), last.Stamp, result.With(m.windowField, ot.List(records)).WithOffsets(last.Stamp, records))
	}
	return sent
}

func (m *model) Stop() {
	for len(m.keys) > 0 {
		m.forget(m.keys[0])
	}
}
