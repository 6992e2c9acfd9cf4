package sampling

import (
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/metrics"
	"weir/pkg/record"
)

// stats counts records and bytes for each group of stats_by and for each rule.
type stats struct {
	*settings
	all           metrics.Flow
	groups, ruled flows
	label, text   []byte
}

// flows is a bounded set of named counts. Texts that differ only in what a label cannot have are one name.
type flows struct {
	byHash map[uint32]*metrics.Flow
	byName map[string]*metrics.Flow
	list   []*metrics.Flow
	// recent spares most records the map.
	recent [64]struct {
		hash uint32
		*metrics.Flow
	}
}

const (
	// mostGroups and longestLabel bound the series. The rest are counted as otherGroups.
	mostGroups, longestLabel = 1000, 250
	otherGroups, noValue     = "_other", "_none"
)

func newStats(s *settings) stats { return stats{settings: s} }

func hashOfName(name []byte) uint32 { return max(2, uint32(xxhash.Sum64(name))&^1) }

// obtain may be given no text for a hash that it should know. A record that was restored may have any.
func (f *flows) obtain(hash uint32, text []byte, most int) *metrics.Flow {
	recent := &f.recent[hash>>1%uint32(len(f.recent))]
	if recent.hash == hash {
		return recent.Flow
	}
	if flow := f.byHash[hash]; flow != nil {
		recent.hash, recent.Flow = hash, flow
		return flow
	}
	if f.byHash == nil {
		f.byHash, f.byName = map[uint32]*metrics.Flow{}, map[string]*metrics.Flow{}
	}
	if len(f.byHash) >= most || text == nil {
		return f.named(otherGroups)
	}
	f.byHash[hash] = f.named(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, string(text[:min(len(text), longestLabel)])))
	return f.byHash[hash]
}

func (f *flows) named(name string) *metrics.Flow {
	flow := f.byName[name]
	if flow == nil {
		flow = &metrics.Flow{Name: name}
		f.byName[name], f.list = flow, append(f.list, flow)
	}
	return flow
}

// enter counts the current record, and marks it with its group and its rule.
func (s *stats) enter(c *candidate) {
	var group, rule uint32
	if s.statsBy.byTag || len(s.statsBy.fields) > 0 {
		label := s.labelOf(c.r)
		group = hashOfName(label)
		s.groups.obtain(group, label, mostGroups).In.Add(c.size)
	}
	if c.rule != nil {
		rule = c.rule.hash
		s.ruled.obtain(rule, c.rule.name, 2*mostRules).In.Add(c.size)
	}
	c.mark |= markOf(group, rule)
}

// labelOf joins the values with slashes.
func (s *stats) labelOf(r *record.Record) []byte {
	label := record.Reuse(s.label)
	if s.statsBy.byTag {
		label = append(append(label, r.Tag...), '/')
	}
	for _, field := range s.statsBy.fields {
		if value := r.Identifier(field); value == nil || value.IsContainer() {
			label = append(label, noValue+"/"...)
		} else {
			label = append(append(label, value.TextOr(&s.text)...), '/')
		}
	}
	s.label = label
	return label[:len(label)-1]
}

// leave counts a record that is decided.
func (s *stats) leave(m mark, size int, v verdict) {
	count := func(f *metrics.Flow) {
		if v == drops {
			f.Dropped.Add(size)
		} else {
			f.Out.Add(size)
		}
	}
	count(&s.all)
	if m.group() != 0 {
		count(s.groups.obtain(m.group(), nil, mostGroups))
	}
	if m.rule() != 0 {
		count(s.ruled.obtain(m.rule(), nil, 2*mostRules))
	}
}

func (f *flows) values() (all []metrics.Flow) {
	for _, flow := range f.list {
		all = append(all, *flow)
	}
	return all
}

// Report adds the sampler's own statistics.
func (s *sampler) Report(t *metrics.Totals) {
	for _, r := range s.rules.list { // a rule that matches nothing shows as 0
		s.stats.ruled.obtain(r.hash, r.name, 2*mostRules)
	}
	t.Sampled = metrics.Sampled{All: s.stats.all, Groups: s.stats.groups.values(), Rules: s.stats.ruled.values(), DryRun: s.dryRun}
	if s.budgeter != nil {
		t.Sampled.Budget, t.Sampled.BudgetUsed = int64(s.budget), s.budgeter.spent
	}
}
