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
	m.keyed, m.errorTag = o.Maybe("key_fields", "k"), o.Maybe("error_tag", "bad")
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
	size, purge, maxKeys                          int
	keyed, errorTag, batches, partial, acrossTags bool
	tag, keysField, sizeField, windowField        string
	within, cooldown                              time.Duration

	keys []*modelKey     // oldest first
	out  map[string]bool // the ids of the records that have gone on or been in a window
}

type modelKey struct {
	name    string
	records []ot.Input
	cooling bool
	latest  time.Duration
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
	if m.keyed && in.Key("k") == "" {
		m.Pass(in)
		if m.errorTag {
			m.Emit("bad", in.Stamp, in.With("_error", `{"plugin":"count_window","id":"count_window_0","code":"missing_key",`+
				`"message":"field \"k\" is missing; the record goes on unchanged"}`))
		}
		return
	}
	k := m.keyOf(in)
	if k.cooling {
		k.latest = max(k.latest, in.EventTime)
		m.Pass(in)
		return
	}
	if m.within > 0 {
		m.narrow(k, in)
	}
	k.records = append(k.records, in)
	if !m.batches {
		m.Pass(in)
		m.markOut(in)
	}
	if len(k.records) == m.size {
		m.release(k)
	}
	if len(m.keys) > m.maxKeys {
		m.evict()
	}
}

func (m *model) keyOf(in ot.Input) *modelKey {
	var name string
	if !m.acrossTags {
		name = in.Tag + " "
	}
	if m.keyed {
		name += in.Key("k")
	}
	m.keys = slices.DeleteFunc(m.keys, func(k *modelKey) bool {
		return k.name == name && k.cooling && in.EventTime-k.latest > m.cooldown
	})
	at := slices.IndexFunc(m.keys, func(k *modelKey) bool { return k.name == name })
	if at < 0 {
		at, m.keys = len(m.keys), append(m.keys, &modelKey{name: name})
	}
	m.Touch(&m.keys[at].Use)
	return m.keys[at]
}

func (m *model) narrow(k *modelKey, in ot.Input) {
	staying := slices.DeleteFunc(slices.Clone(k.records), func(r ot.Input) bool { return (r.EventTime - in.EventTime).Abs() > m.within })
	for {
		if earliest, latest := ot.Span(append(slices.Clone(staying), in)); latest-earliest <= m.within {
			break
		}
		staying = staying[1:]
	}
	m.leave(slices.DeleteFunc(k.records, func(r ot.Input) bool {
		return slices.ContainsFunc(staying, func(s ot.Input) bool { return s.Get("id") == r.Get("id") })
	}))
	k.records = staying
}

func (m *model) release(k *modelKey) {
	m.window(k.records)
	if m.cooldown > 0 {
		_, k.latest = ot.Span(k.records)
		k.records, k.cooling = nil, true
		return
	}
	k.records = k.records[m.purge:]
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
	m.leave(k.records)
	m.keys = slices.DeleteFunc(m.keys, func(other *modelKey) bool { return other == k })
}

func (m *model) leave(records []ot.Input) {
	records = slices.DeleteFunc(records, func(r ot.Input) bool { return m.out[r.Get("id")] })
	if m.partial && len(records) > 0 {
		m.window(records)
		return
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
	if m.keyed {
		result = result.With(m.keysField, ot.Object{}.With("k", records[0].Get("k")))
	}
	last := records[len(records)-1]
	tag := "window." + last.Tag
	if m.batches {
		tag = last.Tag
	}
	m.Emit(cmp.Or(m.tag, tag), last.Stamp, result.With(m.sizeField, len(records)).With(m.windowField, ot.List(records)))
}

func (m *model) Stop() {
	for len(m.keys) > 0 {
		m.forget(m.keys[0])
	}
}
