package numericcounter

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
	"weir/pkg/series"
)

// meter is the operator under metric_name. It keeps running totals, which the host reads, and emits nothing.
type meter struct {
	*settings
	reader
	budget *keyed.Budget
	groups *keyed.Table[totals]
	key    []byte
	// touchEvery spares most records the reordering of the table. A series may outlive metric_ttl by this much.
	touchEvery time.Duration
}

// totals is one group's figures since its start. Its entry's key is its labels.
type totals struct {
	start       int64     // Unix nanoseconds
	counts      []float64 // by range or by bucket, each without those before it
	sum         float64
	exponential exponential
}

type meterGroup = keyed.Entry[totals]

func newMeter(s *settings, env operator.Env) *meter {
	notNumber := "is not a number; the record is counted as unmatched"
	if s.isHistogram() {
		notNumber = "is not a number; the record is left out of the histogram"
	}
	return &meter{
		settings: s, reader: newReader(s, notNumber), budget: env.Budget, groups: keyed.NewTable[totals](env.Budget),
		touchEvery: min(s.metric.ttl/100, time.Second),
	}
}

func (m *meter) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	s, ok := m.read(r, out)
	if !ok || m.isHistogram() && !s.isNumber {
		return operator.Unused
	}
	g := m.groupOf(now, r, out)
	t := &g.Value
	switch {
	case m.metric.exponential:
		t.sum = record.Finite(t.sum + s.value*s.weight)
		if s.weight > 0 && t.exponential.add(s.value, s.weight) {
			m.fit(g, out)
		}
	case len(m.metric.bounds) > 0:
		t.sum = record.Finite(t.sum + s.value*s.weight)
		t.counts[m.bucketFor(s.value)] += s.weight
	default:
		t.counts[m.rangeOf(s)] += s.weight
	}
	return m.fate(out)
}

// bucketFor counts the bounds below a value. Unlike a binary search, that has no branch to mispredict.
func (m *meter) bucketFor(value float64) (bucket int) {
	for _, bound := range m.metric.bounds {
		if bound < value {
			bucket++
		}
	}
	return bucket
}

// fit lowers the resolution of an exponential histogram that has grown too wide, or past max_memory.
func (m *meter) fit(g *meterGroup, out operator.Emitter) {
	e := &g.Value.exponential
	for e.width() > widestSpan {
		e.coarsen()
	}
	m.charge(g)
	for m.budget.Bytes > m.budget.MaxBytes && e.size() > smallestExponential {
		out.Warn("max_memory is reached; exponential histograms get wider buckets, and so less exact percentiles")
		e.coarsen()
		m.charge(g)
	}
}

// groupOf finds or makes the record's group, which past the limits is the overflow.
func (m *meter) groupOf(now operator.Now, r *record.Record, out operator.Emitter) *meterGroup {
	var complete bool
	m.key, complete = m.appendLabels(record.Reuse(m.key), r, appendLabel)
	if !complete {
		out.Count(operator.MissingKey, 1)
	}
	// Keys hold only clean labels, so one that is found needs no cleaning.
	g := m.groups.Find(m.key)
	if g == nil {
		m.key, _ = m.appendLabels(m.key[:0], r, appendCleanLabel)
		g = m.groups.Find(m.key)
	}
	if g == nil && len(m.key) > 0 && !m.hasRoom() {
		out.Warn(m.whyFull())
		m.key = append(m.key[:0], overflowKey...)
		g = m.groups.Find(m.key)
	}
	if g == nil {
		g = m.groups.Insert(m.key, now.Uptime)
		g.Value = totals{start: now.Wall, counts: make([]float64, m.countsInGroup())}
		m.charge(g)
	}
	if now.Uptime-g.Touched > m.touchEvery {
		m.groups.Touch(g, now.Uptime)
	}
	return g
}

func (m *meter) hasRoom() bool {
	room := m.budget.MaxBytes - m.budget.MaxBytes/16 // the rest is for the overflow
	if m.metric.exponential {
		room = m.budget.MaxBytes / 2 // they grow
	}
	needed := m.groups.Cost(len(m.key)) + m.sizeOf(m.key, &exponential{})
	return m.budget.Keys < min(m.budget.MaxKeys, m.mostGroups()) && m.budget.Bytes+needed <= room
}

// mostGroups is how many groups fit in one metric of Fluent Bit, beside the overflow.
func (m *meter) mostGroups() int { return series.MaxSeries/m.seriesInGroup() - 1 }

func (m *meter) whyFull() string {
	if m.budget.Keys >= m.mostGroups() {
		return "Fluent Bit takes at most 65535 series in a metric; new tags and groups are counted together in the overflow group"
	}
	return limitReached
}

func (m *meter) charge(g *meterGroup) { m.groups.Charge(g, m.sizeOf(g.Key(), &g.Value.exponential)) }

// sizeOf is what a group holds outside its entry. It includes the labels that each of its series has when it is sent.
func (m *meter) sizeOf(key []byte, e *exponential) int {
	size := 8*m.countsInGroup() + m.seriesInGroup()*len(key)
	if m.metric.exponential {
		size += e.size()
	}
	return size
}

// Due goes by uptime, since one paused input must not keep the series of all the others.
func (m *meter) Due(now operator.Now) time.Duration {
	if m.groups.Len() == 0 {
		return keyed.Never
	}
	return now.Monotonic + m.groups.QuietAt(m.metric.ttl+m.touchEvery) - now.Uptime
}

func (m *meter) Expire(operator.Now, operator.Emitter) { m.groups.Remove(m.groups.LeastUsed()) }

// Evict has work only if the limits are lower than when the state was saved. The overflow group may be past max_keys.
func (m *meter) Evict(_ operator.Now, out operator.Emitter) bool {
	if m.budget.Bytes <= m.budget.MaxBytes && m.budget.Keys <= m.budget.MaxKeys+1 || m.groups.Len() <= 1 {
		return false
	}
	out.Evicted()
	m.groups.Remove(m.groups.LeastUsed())
	return true
}

// Drain keeps the totals: the host reads them once more, and records may still come.
func (m *meter) Drain(operator.Now, operator.Emitter) bool { return false }

func (m *meter) State(_ operator.Now, codec *keyed.Codec) {
	m.groups.State(codec, func(g *meterGroup) {
		t := &g.Value
		keyed.Int(codec, &t.start)
		keyed.Float(codec, &t.sum)
		keyed.Length(codec, &t.counts)
		for i := range t.counts {
			keyed.Float(codec, &t.counts[i])
		}
		if m.metric.exponential {
			t.exponential.state(codec)
		}
		if codec.Restoring() {
			codec.Require(len(t.counts) == m.countsInGroup() && m.isLabels(g.Key()))
			m.charge(g)
		}
	})
}
