package sampling

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

func TestAgreesWithModel(t *testing.T) { ot.CheckModel(t, Definition, drawScenario) }

func TestReplayGivesLiveResults(t *testing.T) { ot.CheckReplay(t, Definition, drawScenario) }

func drawScenario(o *ot.Options) ot.Scenario {
	m := &model{interval: ot.Pick(o, "interval", 2, 1, 3), maxKeys: o.MaxKeys()}
	o.Set("pick", "last")
	m.units, m.weights, m.counted = map[string]*modelUnit{}, map[string]float64{}, map[string]countedRecord{}
	m.unhashed, m.earlier, m.suspectUntil = map[float64]bool{}, math.MaxInt, -1
	m.unit = ot.Pick(o, "sample_unit", "", "all", o.Key(), "tag, k", "k,other")
	m.minimum = ot.Pick(o, "minimum_rate_per_min", 0, 0, 1, 3)
	m.add, m.remove = o.Maybe("add_prefix", "s"), o.Maybe("remove_prefix", "in")
	m.keepInput = o.Maybe("keep_input", true) && (m.add || m.remove)
	m.keeps, m.weighs = o.Maybe("keep", "status >= 500"), o.Maybe("rate_key", "w")
	m.hashes = o.Maybe("hash_key", "request")
	if !m.hashes {
		m.limit = ot.Pick(o, "max_rate_per_min", 0, m.minimum+1, m.minimum+3, m.minimum+10)
	} else if m.keeps && !o.Replay { // a gap in event time decides nothing, so a replay keeps more
		m.hold = ot.Pick(o, "hold", 2*time.Second, 5*time.Second, 0)
		m.maxRecords = ot.Pick(o, "max_records", 0, 0, 3)
	}
	return ot.Scenario{Model: m, Patient: m.hold > 0, Once: m.interval == 1 && m.limit == 0 && !m.keepInput, Fields: []ot.Choices{
		ot.Keys("k"),
		{Name: "request", Values: []string{`"req-3"`, `"req-4"`, `7`, `"7"`, `"` + traceID + `"`, `"` + traceparent + `"`, `"-"`, `""`, `0`, ``}},
		{Name: "status", Values: []string{`200`, `200`, `200`, `"200"`, `"-"`, ``, `"503"`}},
		{Name: "w", Values: []string{``, ``, `2`, `"5"`, `0.5`, `"many"`}},
	}}
}

type model struct {
	ot.Expected
	interval, minimum, limit, maxKeys, maxRecords int
	unit                                          string
	add, remove, keepInput, keeps, weighs, hashes bool
	hold                                          time.Duration

	units    map[string]*modelUnit
	shared   modelUnit
	weights  map[string]float64
	requests []*modelRequest // oldest first
	// suspectUntil is when the last failed request that was forgotten would have been quiet.
	suspectUntil time.Duration

	// The weights that came with an id which fails at them, and the largest interval at which all those ids pass.
	unhashed map[float64]bool
	earlier  int

	// Only bounds are promised once a unit is over its limit.
	overLimit bool
	// sharesApart is true once the count and the limit may each have other units in their shared one.
	sharesApart bool
	counted     map[string]countedRecord // by id
}

type countedRecord struct {
	unit    *modelUnit
	name    string // of its unit, whose weight may outlast it
	tag     string // of its sample
	arrived time.Duration
}

type modelUnit struct {
	count, inMinute int
	pending         float64
	minuteStart     time.Duration
	lag             time.Duration // of its time behind the real time
	ot.Use
	nths []time.Duration
}

type modelRequest struct {
	id            string
	records       []ot.Input
	kept, suspect bool
	ot.Use
}

func (m *model) Tick(now time.Duration) {
	m.Now = now
	for _, q := range ot.ByUse(m.requests) {
		if now-q.Seen > m.hold {
			m.decide(q)
		}
	}
}

func (m *model) tagFor(tag string) string {
	if m.remove {
		tag = strings.TrimPrefix(tag, "in.")
	}
	if m.add {
		tag = "s." + tag
	}
	return tag
}

func (m *model) sample(in ot.Input, weight float64) {
	if m.weighs {
		in.Object = in.With("w", weight)
	}
	m.Emit(m.tagFor(in.Tag), in.Stamp, in.Object)
}

func (m *model) Record(in ot.Input) {
	if in.Excluded || m.keepInput {
		m.Pass(in)
	}
	if in.Excluded || m.keepInput && m.tagFor(in.Tag) == in.Tag {
		return
	}
	kept, id := m.keeps && in.Key("status") == "503", strings.Replace(in.Identifier("request"), traceparent, traceID, 1)
	hashed := m.hashes && id != "" && id != "0"
	switch {
	case hashed && m.hold > 0:
		m.holdBack(in, id, kept)
	case kept:
		m.sample(in, in.Weight("w"))
	case !hashed:
		m.count(in)
	default:
		m.observe(in, id)
		if m.interval <= largestInterval[id] {
			m.sample(in, m.hashedWeight(in))
		}
	}
	if len(m.requests) > m.maxKeys {
		m.giveUp(ot.ByUse(m.requests)[0])
	}
}

func (m *model) observe(in ot.Input, id string) {
	weight := in.Weight("w")
	m.unhashed[weight] = m.unhashed[weight] || float64(largestInterval[id]) < weight
	if m.unhashed[weight] {
		m.earlier = min(m.earlier, largestInterval[id])
	}
}

// hashedWeight divides by the interval of an earlier hash of the same key, as far as the ids allow one.
func (m *model) hashedWeight(in ot.Input) float64 {
	weight := in.Weight("w")
	earlier := min(max(weight, 1), float64(m.interval))
	if m.unhashed[weight] {
		earlier = min(earlier, float64(m.earlier))
	}
	return weight * float64(m.interval) / earlier
}

func (m *model) unitOf(in ot.Input) (_ *modelUnit, name string) {
	for field := range strings.SplitSeq(cmp.Or(m.unit, "tag"), ",") {
		name += "/" + in.Identifier(strings.TrimSpace(field))
		if field == "tag" {
			name += in.Tag
		}
	}
	if m.units[name] == nil && len(m.units) == m.maxKeys {
		idlest := ot.ByUse(slices.Collect(maps.Values(m.units)))[0]
		if exact := m.interval == 1 && m.limit > 0 && m.weighs; !exact && m.Now-idlest.Seen <= 10*time.Minute {
			m.sharesApart = m.sharesApart || m.limit > 0 && (m.interval > 1 || m.minimum > 0)
			return &m.shared, ""
		}
		maps.DeleteFunc(m.units, func(_ string, u *modelUnit) bool { return u == idlest })
	}
	if m.units[name] == nil {
		m.units[name] = &modelUnit{}
	}
	return m.units[name], name
}

func (m *model) count(in ot.Input) {
	u, name := m.unitOf(in)
	if lag := max(0, m.Now-in.EventTime); u.count == 0 || lag < u.lag {
		u.lag = lag
	}
	if now := m.Now - u.lag; u.count == 0 || now-u.minuteStart >= time.Minute {
		u.minuteStart, u.inMinute = now, 0
	}
	m.Touch(&u.Use)
	u.count, u.inMinute = u.count+1, u.inMinute+1
	u.pending, m.weights[name] = u.pending+in.Weight("w"), m.weights[name]+in.Weight("w")
	m.counted[in.Key("id")] = countedRecord{u, name, m.tagFor(in.Tag), in.Arrived}
	if u.inMinute > m.minimum {
		if u.count%m.interval != 0 {
			return
		}
		u.nths = append(u.nths, m.Now)
		m.overLimit = m.overLimit || m.limit > 0 && mostInAMinute(u.nths) > m.limit-m.minimum
	}
	m.sample(in, u.pending)
	u.pending = 0
}

func (m *model) holdBack(in ot.Input, id string, kept bool) {
	isIt := func(q *modelRequest) bool { return q.id == id }
	if !slices.ContainsFunc(m.requests, isIt) {
		m.requests = append(m.requests, &modelRequest{id: id, suspect: m.Now <= m.suspectUntil})
	}
	q := m.requests[slices.IndexFunc(m.requests, isIt)]
	m.Touch(&q.Use)
	q.records, q.kept = append(q.records, in), q.kept || kept
	if !q.kept {
		m.observe(in, id)
	}
	if q.kept || len(q.records) == m.maxRecords {
		m.release(q)
	}
}

func (m *model) release(q *modelRequest) {
	for _, in := range q.records {
		m.sample(in, in.Weight("w"))
	}
	q.records = nil
}

func (m *model) decide(q *modelRequest) {
	if q.suspect {
		m.release(q)
	}
	for _, in := range q.records {
		if m.interval <= largestInterval[q.id] {
			m.sample(in, m.hashedWeight(in))
		}
	}
	m.forget(q)
}

func (m *model) giveUp(q *modelRequest) {
	if q.kept {
		m.suspectUntil = max(m.suspectUntil, q.Seen+m.hold)
	}
	m.release(q)
	m.forget(q)
}

func (m *model) forget(q *modelRequest) {
	m.requests = slices.DeleteFunc(m.requests, func(other *modelRequest) bool { return other == q })
}

func (m *model) Stop() {
	for len(m.requests) > 0 {
		m.giveUp(m.requests[0])
	}
}

// Verify wants, of a load that went over its limit, a part of what would have
// passed without one, within twice the limit, and weighing no more than the truth.
func (m *model) Verify(t ot.T, got []ot.Output) {
	if !m.overLimit && !m.sharesApart {
		m.Expected.Verify(t, got)
		return
	}
	name := func(o ot.Output) string { return o.Tag + " " + o.Fields()["id"].(string) }
	allowed := map[string]bool{}
	for _, o := range m.Want {
		allowed[name(o)] = true
	}
	passed, weights := map[*modelUnit][]time.Duration{}, map[string]float64{}
	for _, o := range got {
		if !allowed[name(o)] {
			t.Fatalf("%v is repeated, or would not have passed without a limit", o)
		}
		delete(allowed, name(o))
		counted := m.counted[o.Fields()["id"].(string)]
		if o.Tag != counted.tag || m.sharesApart {
			continue
		}
		u := counted.unit
		passed[u] = append(passed[u], counted.arrived)
		slices.Sort(passed[u])
		if mostInAMinute(passed[u]) > 2*m.limit {
			t.Fatalf("%v is over twice the limit:\n%s", o, ot.Describe(got))
		}
		if weight, _ := o.Fields()["w"].(float64); m.weighs {
			if weights[counted.name] += weight; weights[counted.name] > m.weights[counted.name] {
				t.Fatalf("%v brings its unit's weight to %v of %v:\n%s", o, weights[counted.name], m.weights[counted.name], ot.Describe(got))
			}
		}
	}
}

// mostInAMinute returns the most of the ordered times that lie within 60 s.
func mostInAMinute(times []time.Duration) (most int) {
	first := 0
	for i, at := range times {
		for at-times[first] >= time.Minute {
			first++
		}
		most = max(most, i-first+1)
	}
	return most
}
