package numericcounter

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"weir/pkg/operator"
)

// largestTop bounds what is reported in one step.
const largestTop = 10000

func (s *reportSettings) ranksBySum() bool { return s.top > 0 && s.countKey != nil }

// ranked is a group, and its size. Of equal ones, the older comes first.
type ranked struct {
	*group
	size float64
	age  int
}

// rank returns the groups of the interval with this end, largest first, but for its overflow.
func (c *counter) rank(end int64) (groups []ranked) {
	for g := range c.groupsOf(end) {
		size := g.Value.sum
		if !c.ranksBySum() {
			size = g.Value.total()
		}
		if !c.isOverflow(g) {
			groups = append(groups, ranked{g, size, len(groups)})
		}
	}
	slices.SortFunc(groups, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.size, a.size), a.age-b.age) })
	return groups
}

func (c *counter) groupsOf(end int64) iter.Seq[*group] {
	if interval := c.events.byEnd[end]; interval != nil {
		return slices.Values(interval.groups)
	} else if c.byEventTime {
		return slices.Values([]*group(nil))
	}
	return c.groups.View()
}

// thin makes room by counting half of an interval's groups as other, and reports whether there were any. As in Space-Saving
// (Metwally, Agrawal and El Abbadi, 2005), a later group is credited with the most that it can have lost here, so one that
// goes on growing outlasts the next thinning. Taking half at once makes the cost for a record constant.
func (c *counter) thin(now operator.Now, end int64, out operator.Emitter) bool {
	groups := c.rank(end)
	if len(groups) == 0 {
		return false
	}
	out.Warn("max_keys or max_memory is reached; top counts the smallest groups as other, so one that comes back may be reported too low")
	groups = groups[min(c.top, len(groups)/2):]
	for i := range groups {
		groups[i].size += groups[i].Value.missed
	}
	slices.SortFunc(groups, func(a, b ranked) int { return cmp.Or(cmp.Compare(a.size, b.size), a.age-b.age) })
	groups = groups[:(len(groups)+1)/2]
	other := c.countAsOther(now, end, groups)
	other.Value.missed = max(other.Value.missed, groups[len(groups)-1].size)
	return true
}

// countAsOther moves some groups of an interval into its overflow group, and returns that.
func (c *counter) countAsOther(now operator.Now, end int64, groups []ranked) *group {
	other := c.overflowOf(now, end)
	for _, g := range groups {
		other.Value.merge(&g.Value)
		if c.distinctKey != nil {
			c.sketches.merge(other, &other.Value.distinct, g.Data, g.Value.distinct)
		}
		c.groups.Remove(g.group)
	}
	c.groups.Charge(other, other.Value.size())
	if interval := c.events.byEnd[end]; interval != nil {
		// A group that has been removed has no key. None has been inserted since, which could have taken its memory.
		interval.groups = slices.DeleteFunc(interval.groups, func(g *group) bool { return g.Key() == nil })
	}
	return other
}

// reportTop reports a whole interval, and forgets its groups.
func (c *counter) reportTop(now operator.Now, end, stamp int64, covered time.Duration, out operator.Emitter) {
	groups := c.rank(end)
	if len(groups) > c.top {
		c.countAsOther(now, end, groups[c.top:])
		groups = groups[:c.top]
	}
	if other := c.groups.Find(c.overflowKeyOf(end)); other != nil {
		groups = append(groups, ranked{group: other})
	}
	for _, g := range groups {
		c.result.add(g.group, stamp, covered, out)
		c.groups.Remove(g.group)
	}
	c.result.flush(out)
}
