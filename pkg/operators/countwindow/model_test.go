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
	m := &model{size: ot.Pick(o, "size", 2, 3, 4), maxKeys: o.MaxKeys()}
	m.purge = cmp.Or(ot.Pick(o, "purge_size", 0, 1, m.size-1), m.size)
	m.key, m.errorTag = ot.Pick(o, "key_fields", "", o.Key()), o.Maybe("error_tag", "bad")
	m.keysField = cmp.Or(ot.Pick(o, "keys_field", "", "by"), "keys")
	m.sizeField = cmp.Or(ot.Pick(o, "size_field", "", "count"), "size")
	m.windowField = cmp.Or(ot.Pick(o, "window_field", "", "members"), "window")
	m.batches, m.partial = o.Maybe("keep_input", false), o.Maybe("emit_partial", true)
	m.within = ot.Pick(o, "within", 0, 2*time.Second, 5*time.Second)
	m.cooldown = ot.Pick(o, "cooldown", 0, 0, time.Second, 5*time.Second)
	m.tag = ot.Pick(o, "tag", "", "out")
	m.acrossTags = m.tag != "" && o.Maybe("aggregate", "all")
	return ot.Scenario{
		Model: m, Fields: []ot.Choices{ot.Keys("k")},
		Once: m.batches && !m.errorTag && (m.purge == m.size || m.cooldown > 0),
	}
}

type model struct {
	ot.Expected
	size, purge, maxKeys                        int
	errorTag, batches, partial, acrossTags      bool
	key, tag, keysField, sizeField, windowField string
	within, cooldown                            time.Duration

	keys []*modelKey     // oldest first
	out  map[string]bool // the ids of the records that have gone on or been in a window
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
	if m.key != "" && in.Identifier(m.key) == "" {
		m.Pass(in)
		if m.errorTag {
			m.Emit("bad", in.Stamp, in.With("_error", `{"plugin":"count_window","id":"count_window_0","code":"missing_key",`+
				`"message":"field \"`+m.key+`\" is missing; the record passes through unchanged"}`))
		}
		return
	}
	name := in.Identifier(m.key)
	if !m.acrossTags {
		name += " " + in.Tag
	}
	if m.isCooling(name, in.EventTime) {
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

func (m *model) isCooling(name string, at time.Duration) bool {
	k := m.find(name, true)
	if k == nil {
		return false
	}
	slices.Sort(k.burst)
	second, latest := k.burst[len(k.burst)-2], k.burst[len(k.burst)-1]
	afterQuiet := at-second > m.cooldown && (at-latest).Abs() > m.cooldown
	if afterQuiet && k.ending {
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

// fullWindow finds the earliest size records that fit in a window, if there are any.
func (m *model) fullWindow(records []ot.Input) (members, others []ot.Input) {
	byTime := slices.SortedFunc(slices.Values(records), func(a, b ot.Input) int { return cmp.Compare(a.EventTime, b.EventTime) })
	for ; len(byTime) >= m.size; byTime = byTime[1:] {
		if !m.fits(byTime[:m.size]...) {
			continue
		}
		for _, r := range records {
			if slices.ContainsFunc(byTime[:m.size], func(member ot.Input) bool { return member.Get("id") == r.Get("id") }) {
				members = append(members, r)
			} else {
				others = append(others, r)
			}
		}
		break
	}
	return members, others
}

func (m *model) release(k *modelKey, members []ot.Input) {
	m.window(members)
	k.records = members[m.purge:]
	if m.cooldown > 0 {
		cooling := &modelKey{name: k.name, cooling: true}
		for _, r := range members {
			cooling.burst = append(cooling.burst, r.EventTime)
		}
		m.Touch(&cooling.Use)
		m.keys, k.records = append(m.keys, cooling), nil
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
	records = slices.DeleteFunc(records, func(r ot.Input) bool { return m.out[r.Get("id")] })
	for m.partial && len(records) > 0 {
		length := 1
		for length < len(records) && m.fits(records[:length+1]...) {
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

func (m *model) window(records []ot.Input) {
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
	result = result.With(m.sizeField, len(records)).With(m.windowField, ot.List(records))
	m.Emit(cmp.Or(m.tag, tag), last.Stamp, result.WithOffsets(last.Stamp, records))
}

func (m *model) Stop() {
	for len(m.keys) > 0 {
		m.forget(m.keys[0])
	}
}
