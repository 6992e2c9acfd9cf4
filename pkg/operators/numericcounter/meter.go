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
	*metricSettings
	reader
	limits
	groups   *keyed.Table[totals]
	sketches sketches[totals]
	key      []byte
	// touchEvery spares most records the reordering of the table. A series may outlive metric_ttl by this much.
	touchEvery time.Duration
}

// totals is one group's figures since its start. Its entry's key is its labels.
type totals struct {
	start       int64     // Unix nanoseconds
	counts      []float64 // by range or by bucket, each without those before it
	sum         float64   // of a gauge, its last value. With distinct_key, that is the count of the interval before.
	exponential exponential
	distinct    distinct
	interval    int64 // which distinct is of, by uptime
	// isNew is as in series.Series. shownAt is when the host first read it, or 0. They are not saved.
	isNew   bool
	shownAt time.Duration
}

type meterGroup = keyed.Entry[totals]

func newMeter(s *metricSettings, env operator.Env) *meter {
	notNumber := "is not a number; the record is counted as unmatched"
	if s.isHistogram() {
		notNumber = "is not a number; the record is left out of the histogram"
	} else if s.isGauge() {
		notNumber = "is not a number; the gauge stays as it was"
	}
	groups := keyed.NewTable[totals](env.Budget)
	return &meter{
		metricSettings: s, reader: newReader(s.counting, notNumber), limits: newLimits(env.Budget, s.exponential || s.distinctKey != nil),
		groups: groups, sketches: sketches[totals]{table: groups}, touchEvery: min(s.ttl/100, time.Second),
	}
}

func (m *meter) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	s, ok := m.read(r, out)
	if !ok || m.countKey != nil && m.template.Kind != series.Counter && !s.isNumber {
		return operator.Unused
	}
	g := m.groupOf(now, r, out)
	t := &g.Value
	switch {
	case m.distinctKey != nil:
		m.addDistinct(now, g, s.hash)
	case m.template.Kind == series.Gauge:
		t.sum = s.value
	case m.exponential:
		t.sum = record.Finite(t.sum + s.value*s.weight)
		if s.weight > 0 && t.exponential.add(s.value, s.weight) {
			m.fit(g, out)
		}
	case len(m.bounds) > 0:
		t.sum = record.Finite(t.sum + s.value*s.weight)
		t.counts[m.bucketFor(s.value)] += s.weight
	default:
		t.counts[m.rangeOf(s)] += s.weight
	}
	return m.fate(out)
}

// distinctOf returns a group's number of values in the present interval, and in the one before.
func (m *meter) distinctOf(now operator.Now, g *meterGroup) (present, before float64) {
	switch t := &g.Value; int64(now.Uptime/m.interval) - t.interval {
	case 0:
		return m.sketches.count(g.Data, t.distinct), t.sum
	case 1:
		return 0, m.sketches.count(g.Data, t.distinct)
	}
	return 0, 0
}

func (m *meter) addDistinct(now operator.Now, g *meterGroup, hash uint64) {
	t := &g.Value
	if interval := int64(now.Uptime / m.interval); interval != t.interval {
		_, t.sum = m.distinctOf(now, g)
		t.interval = interval
		m.sketches.reset(g, &t.distinct)
	}
	if hash != 0 {
		m.sketches.add(g, &t.distinct, hash)
	}
}

// bucketFor counts the bounds below a value. Unlike a binary search, that has no branch to mispredict.
func (m *meter) bucketFor(value float64) (bucket int) {
	for _, bound := range m.bounds {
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
	if g == nil && len(m.key) > 0 && !m.hasRoom(out) {
		m.key = append(m.key[:0], overflowKey...)
		g = m.groups.Find(m.key)
	}
	if g == nil {
		g = m.groups.Insert(m.key, now.Uptime)
		g.Value = totals{start: now.Wall, isNew: !m.isGauge(), counts: make([]float64, m.countsInGroup())}
		m.charge(g)
	}
	if now.Uptime-g.Touched > m.touchEvery {
		m.groups.Touch(g, now.Uptime)
	}
	return g
}

func (m *meter) hasRoom(out operator.Emitter) bool {
	switch groups := m.groups.Len(); {
	case (groups+2)*m.seriesInGroup() > series.MaxSeries: // with the overflow
		out.Warn("Fluent Bit takes at most 65535 series in a metric; new tags and groups are counted together in the overflow group")
	case !m.admits(groups, m.groups.Cost(len(m.key))+m.sizeOf(m.key, &exponential{})):
		out.Warn(limitReached)
	default:
		return true
	}
	return false
}

func (m *meter) charge(g *meterGroup) { m.groups.Charge(g, m.sizeOf(g.Key(), &g.Value.exponential)) }

// sizeOf is what a group holds outside its entry. It includes the labels that each of its series has when it is sent.
func (m *meter) sizeOf(key []byte, e *exponential) int {
	size := 8*m.countsInGroup() + m.seriesInGroup()*len(key)
	if m.exponential {
		size += e.size()
	}
	return size
}

// Due goes by uptime, since one paused input must not keep the series of all the others.
func (m *meter) Due(now operator.Now) time.Duration {
	if m.groups.Len() == 0 {
		return keyed.Never
	}
	return now.Monotonic + m.groups.QuietAt(m.lifetime()+m.touchEvery) - now.Uptime
}

// lifetime is metric_ttl, but lets distinct values be counted over a longer interval.
func (m *meter) lifetime() time.Duration {
	if m.distinctKey != nil {
		return max(m.ttl, 2*m.interval)
	}
	return m.ttl
}

func (m *meter) Expire(now operator.Now, _ operator.Emitter) {
	if g := m.groups.LeastUsed(); g.Value.isNew && g.Value.shownAt != 0 { // its counts have yet to be shown
		m.groups.Touch(g, now.Uptime)
	} else {
		m.groups.Remove(g)
	}
}

// Evict has work only if distinct values have outgrown max_memory, or the limits are lower than when the state was saved.
func (m *meter) Evict(_ operator.Now, out operator.Emitter) bool {
	if !m.exceeded(m.groups.Len()) || m.groups.Len() <= 1 {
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
		if m.exponential {
			t.exponential.state(codec)
		}
		if m.distinctKey != nil {
			keyed.Int(codec, &t.interval)
			t.distinct.state(codec, g.Data)
		}
		if codec.Restoring() {
			codec.Require(len(t.counts) == m.countsInGroup() && m.isLabels(g.Key()))
			m.charge(g)
		}
	})
}
