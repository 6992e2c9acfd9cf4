package numericcounter

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

func TestAgreesWithModel(t *testing.T) { ot.CheckModel(t, Definition, drawScenario) }

func TestReplayGivesLiveResults(t *testing.T) { ot.CheckReplay(t, Definition, drawScenario) }

type modelRange struct {
	name      string
	low, high float64
}

func drawScenario(o *ot.Options) ot.Scenario {
	m := &model{interval: time.Minute, hasKey: o.Maybe("count_key", "v")}
	if m.hasKey {
		m.drawFigures(o)
	}
	return m.draw(o)
}

func (m *model) drawFigures(o *ot.Options) {
	m.summary, m.quantiles = o.Maybe("summary", true), o.Maybe("quantiles", "0 0.5 0.9")
	if !m.summary && !m.quantiles {
		o.Set("pattern1", "low -1 10")
		m.ranges = []modelRange{{"low", -1, 10}}
	} else if o.Maybe("pattern1", "low 0 1k") {
		m.ranges = []modelRange{{"low", 0, 1024}}
	}
	if len(m.ranges) > 0 && o.Maybe("patternZ", "high 2.5") {
		m.ranges = append(m.ranges, modelRange{"high", 2.5, math.Inf(1)})
	}
}

func (m *model) draw(o *ot.Options) ot.Scenario {
	if interval := ot.Pick(o, "count_interval", 2*time.Second, 10*time.Second, 0); interval > 0 {
		m.interval = interval
	} else {
		o.Maybe("unit", "minute")
	}
	m.acrossTags, m.grouped = o.Maybe("aggregate", "all"), o.Maybe("group_by", "k")
	m.tag = cmp.Or(ot.Pick(o, "tag", "", "out"), "numcount")
	m.perTag = o.Maybe("output_per_tag", true)
	if m.perTag {
		o.Set("tag_prefix", "n")
	}
	m.strips, m.outcast = o.Maybe("input_tag_remove_prefix", "in"), o.Maybe("outcast_unmatched", true)
	m.messages, m.absorbs, m.weighs = o.Maybe("output_messages", true), o.Maybe("keep_input", false), o.Maybe("weight_key", "w")
	if o.Replay {
		o.Set("clock", "event")
	}
	m.byEvent, m.maxKeys = o.Replay || o.Maybe("clock", "event"), math.MaxInt
	if m.byEvent {
		m.lateness = cmp.Or(ot.Pick(o, "lateness", 0, time.Second), 5*time.Second)
	} else {
		m.maxKeys = o.MaxKeys()
	}
	m.distinct = o.Maybe("distinct_key", "user")
	if m.grouped || !m.acrossTags {
		m.top = ot.Pick(o, "top", 0, 0, 1, 2)
	}
	if !o.Replay { // a live stream lingers in silence, and a file does not
		m.silentAfter = ot.Pick(o, "silent_after", 0, 2*time.Second, 5*time.Second)
	}
	if m.silentAfter > 0 && !m.grouped {
		m.watches = []*modelGroup{{tag: "_none"}}
	}
	m.end = m.interval
	return ot.Scenario{Model: m, Once: !m.absorbs, Patient: true, Linger: 2 * time.Minute, Fields: []ot.Choices{
		ot.Keys("k"),
		{Name: "user", Values: []string{`"a"`, `"b"`, `1`, `"1"`, `2`, `3`, `4`, `5`, `"-"`, ``}},
		{Name: "v", Values: []string{`0`, `2.5`, `"3"`, `10`, `1024`, `-1`, `"-7.25"`, `"-"`, `true`, `null`, ``}},
		{Name: "w", Values: []string{``, ``, `3`, `"2"`, `0.5`, `0`, `-1`}},
	}}
}

type model struct {
	ot.Expected
	ranges                                          []modelRange
	interval, lateness                              time.Duration
	tag                                             string
	maxKeys                                         int
	summary, quantiles, acrossTags, grouped, perTag bool
	strips, outcast, messages, absorbs, weighs      bool
	top                                             int
	silentAfter                                     time.Duration
	distinct, byEvent, hasKey                       bool

	groups, watches []*modelGroup
	from, end       time.Duration // of the interval, under clock arrival
}

type modelGroup struct {
	end        time.Duration // under clock event
	tag, value string
	records    []ot.Input
	missed     float64
	last       time.Duration // of a watch
	ot.Use
}

func (m *model) endOf(at time.Duration) time.Duration {
	return ot.Epoch.Add(at).Truncate(m.interval).Add(m.interval).Sub(ot.Epoch)
}

func isSilent(g *modelGroup) bool { return len(g.records) == 0 }

func (m *model) Tick(now time.Duration) {
	m.Now = now
	for _, w := range slices.Clone(m.watches) {
		if now-w.Seen > m.silentAfter {
			m.tellSilence(w)
		}
	}
	if m.byEvent {
		for end, groups := range m.intervals() {
			if now >= end && !slices.ContainsFunc(groups, func(g *modelGroup) bool { return now-g.Seen < m.lateness }) {
				m.report(groups, end, m.interval)
				m.groups = slices.DeleteFunc(m.groups, func(g *modelGroup) bool { return g.end == end })
			}
		}
		return
	}
	if now < m.end {
		return
	}
	if m.acrossTags && !m.grouped && len(m.groups) == 0 {
		m.groups = []*modelGroup{{}}
	}
	m.report(m.groups, m.end, m.end-m.from)
	m.groups = slices.DeleteFunc(m.groups, func(g *modelGroup) bool { return m.top > 0 || isSilent(g) })
	for _, g := range m.groups {
		g.records = nil
	}
	m.from, m.end = m.end, m.endOf(now)
}

func (m *model) intervals() map[time.Duration][]*modelGroup {
	intervals := map[time.Duration][]*modelGroup{}
	for _, g := range m.groups {
		intervals[g.end] = append(intervals[g.end], g)
	}
	return intervals
}

func (m *model) Record(in ot.Input) {
	counted := !in.Excluded && (!m.hasKey || in.Get("v") != "")
	if !counted || !m.absorbs {
		m.Pass(in)
	}
	if !counted {
		return
	}
	g := &modelGroup{}
	if m.byEvent {
		g.end = m.endOf(in.EventTime)
	}
	if !m.acrossTags {
		g.tag = in.Tag
		if m.strips {
			g.tag = strings.TrimPrefix(g.tag, "in.")
		}
	}
	if m.grouped {
		g.value = cmp.Or(in.Get("k"), "null")
	}
	if m.silentAfter > 0 {
		m.watch(*g, in)
	}
	g = m.place(g)
	m.Touch(&g.Use)
	g.records = append(g.records, in)
}

func (m *model) watch(g modelGroup, in ot.Input) {
	if g.end, g.last = 0, m.Now; m.byEvent {
		g.last = min(in.EventTime, m.Now)
	}
	m.watches = slices.DeleteFunc(m.watches, func(w *modelGroup) bool { return w.tag == "_none" })
	for _, w := range m.watches {
		if w.tag != g.tag || ot.KeyOf(w.value) != ot.KeyOf(g.value) {
			continue
		}
		if g.last-w.last > m.silentAfter && m.Now-g.last > m.silentAfter {
			m.tellSilence(w)
			break
		}
		w.last = max(w.last, g.last)
		m.Touch(&w.Use)
		return
	}
	if len(m.watches) < m.maxKeys {
		m.Touch(&g.Use)
		m.watches = append(m.watches, &g)
	}
}

func (m *model) tellSilence(w *modelGroup) {
	m.watches = slices.DeleteFunc(m.watches, func(other *modelGroup) bool { return other == w })
	stamp, lastSeen := m.Now, strconv.Quote(ot.Epoch.Add(w.last).Format("2006-01-02T15:04:05.000Z"))
	if w.tag == "_none" {
		lastSeen = "null"
	} else if m.byEvent {
		stamp = min(stamp, w.last+m.silentAfter)
	}
	m.emit(w, stamp, ot.Object{}.With("silent", true).With("last_seen", lastSeen))
}

// rest is the tag of the group that has all those for which there is no place.
func (m *model) rest() string {
	if m.top > 0 {
		return "_other"
	}
	return "_overflow"
}

func (m *model) sizeOf(g *modelGroup) (size float64) {
	for _, in := range g.records {
		value, _ := in.Number("v")
		size += map[bool]float64{true: in.Weight("w"), false: 1}[m.weighs] * map[bool]float64{true: value, false: 1}[m.hasKey]
	}
	return size
}

// largest returns the n largest groups and the smaller ones, and the group of the rest, which may be new.
func (m *model) largest(groups []*modelGroup, n func(groups int) int) (largest, smaller []*modelGroup, rest *modelGroup) {
	rest = &modelGroup{tag: m.rest(), value: "null"}
	for _, g := range groups {
		if g.tag == m.rest() {
			rest = g
		} else {
			largest = append(largest, g)
		}
	}
	slices.SortStableFunc(largest, func(a, b *modelGroup) int { return cmp.Compare(m.sizeOf(b), m.sizeOf(a)) })
	return largest[:n(len(largest))], largest[n(len(largest)):], rest
}

// thin gives up the places of half of the smaller groups.
func (m *model) thin() bool {
	_, smaller, _ := m.largest(m.groups, func(groups int) int { return min(m.top, groups/2) })
	slices.SortFunc(smaller, func(a, b *modelGroup) int {
		return cmp.Or(cmp.Compare(m.sizeOf(a)+a.missed, m.sizeOf(b)+b.missed), slices.Index(m.groups, a)-slices.Index(m.groups, b))
	})
	for _, g := range smaller[:(len(smaller)+1)/2] {
		rest := m.place(&modelGroup{tag: m.rest(), value: "null"})
		rest.records, rest.missed = append(rest.records, g.records...), max(rest.missed, m.sizeOf(g)+g.missed)
		m.groups = slices.DeleteFunc(m.groups, func(other *modelGroup) bool { return other == g })
	}
	return len(smaller) > 0
}

// place returns the group that is like the given one, adding it if there is room.
func (m *model) place(g *modelGroup) *modelGroup {
	for _, other := range m.groups {
		if other.end == g.end && other.tag == g.tag && ot.KeyOf(other.value) == ot.KeyOf(g.value) {
			return other
		}
	}
	for g.tag != m.rest() && len(m.groups) >= m.maxKeys {
		if m.top > 0 && m.thin() {
			continue
		}
		idlest := ot.ByUse(m.groups)[0]
		if !isSilent(idlest) {
			return m.place(&modelGroup{tag: m.rest(), value: "null"})
		}
		m.groups = slices.DeleteFunc(m.groups, func(other *modelGroup) bool { return other == idlest })
	}
	_, _, rest := m.largest(m.groups, func(int) int { return 0 })
	m.groups, g.missed = append(m.groups, g), rest.missed
	return g
}

func (m *model) Stop() {
	if !m.byEvent {
		m.report(slices.DeleteFunc(m.groups, isSilent), m.Now, m.Now-m.from)
		return
	}
	for end, groups := range m.intervals() {
		covered := m.interval
		if start := end - m.interval; start < m.Now && m.Now < end {
			covered = m.Now - start
		}
		m.report(groups, min(end, m.Now), covered)
	}
}

func (m *model) report(groups []*modelGroup, stamp, covered time.Duration) {
	if m.top > 0 {
		largest, smaller, rest := m.largest(groups, func(groups int) int { return min(m.top, groups) })
		for _, g := range smaller {
			rest.records = append(rest.records, g.records...)
		}
		groups = slices.DeleteFunc(append(largest, rest), isSilent)
	}
	var together ot.Object
	for _, g := range groups {
		result := m.figures(g.records, max(covered, time.Millisecond).Seconds())
		if !m.perTag && !m.grouped && !m.acrossTags && m.top == 0 {
			for _, field := range result {
				together = together.With(g.tag+"_"+field.Name, field.Value)
			}
		} else if g.tag == m.rest() {
			m.emit(g, stamp, result.With(m.rest()[1:], true))
		} else {
			m.emit(g, stamp, result)
		}
	}
	if together != nil {
		m.Emit(m.tag, stamp, together)
	}
}

func (m *model) emit(g *modelGroup, stamp time.Duration, result ot.Object) {
	if m.grouped {
		result = result.With("k", g.value)
	}
	tag := m.tag
	switch {
	case m.perTag && m.acrossTags:
		tag = "n.all"
	case m.perTag:
		tag = "n." + g.tag
	case m.acrossTags:
	case strings.HasPrefix(g.tag, "_"):
		result = result.With("tag", "null")
	default:
		result = result.With("tag", strconv.Quote(g.tag))
	}
	m.Emit(tag, stamp, result)
}

type weighted struct{ value, weight float64 }

func (m *model) figures(records []ot.Input, seconds float64) (result ot.Object) {
	counts, total := map[string]float64{"unmatched": 0}, 0.0
	for _, r := range m.ranges {
		counts[r.name] = 0
	}
	var samples []weighted
	for _, in := range records {
		name, weight := "unmatched", 1.0
		if m.weighs {
			weight = in.Weight("w")
		}
		if v, ok := in.Number("v"); ok && weight > 0 {
			samples = append(samples, weighted{v, weight})
			if at := slices.IndexFunc(m.ranges, func(r modelRange) bool { return r.low <= v && v < r.high }); at >= 0 {
				name = m.ranges[at].name
			}
		}
		counts[name], total = counts[name]+weight, total+weight
	}
	base := total
	if m.outcast {
		base -= counts["unmatched"]
	}
	if len(m.ranges) == 0 {
		result, counts = result.With("count", total).With("rate", total/seconds), nil
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		result = result.With(name+"_count", counts[name]).With(name+"_rate", counts[name]/seconds)
		if base > 0 && (name != "unmatched" || !m.outcast) {
			result = result.With(name+"_percentage", counts[name]/base*100)
		}
	}
	if m.messages {
		result = result.With("messages", total)
	}
	if users := map[string]bool{"": true}; m.distinct {
		for _, in := range records {
			users[in.Identifier("user")] = true
		}
		result = result.With("distinct", len(users)-1)
	}
	return append(result, m.statistics(samples)...)
}

func (m *model) statistics(samples []weighted) (result ot.Object) {
	slices.SortFunc(samples, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	var sum, weight float64
	for _, s := range samples {
		sum, weight = sum+s.value*s.weight, weight+s.weight
	}
	if m.top > 0 && m.hasKey && weight > 0 {
		result = result.With("sum", sum)
	}
	if m.summary && weight > 0 {
		result = result.With("sum", sum).With("min", samples[0].value).With("max", samples[len(samples)-1].value).With("mean", sum/weight)
	}
	for _, percent := range []float64{0, 50, 90} {
		below := 0.0
		for _, s := range samples {
			below += s.weight
			if m.quantiles && below*100 >= percent*weight {
				result = result.With(fmt.Sprint("p", percent), s.value)
				break
			}
		}
	}
	return result
}

// Verify allows results in any order, and their figures a tolerance.
func (m *model) Verify(t ot.T, got []ot.Output) {
	unmatched := slices.Clone(got)
	for _, want := range m.Want {
		at := slices.IndexFunc(unmatched, func(o ot.Output) bool {
			return o.Left == want.Left && o.Stamp == want.Stamp && o.Tag == want.Tag && sameFigures(o.Fields(), want.Fields())
		})
		if at < 0 {
			t.Fatalf("want:\n%v\namong:\n%s", want, ot.Describe(unmatched))
		}
		unmatched = slices.Delete(unmatched, at, at+1)
	}
	if len(unmatched) > 0 {
		t.Fatalf("not wanted:\n%s", ot.Describe(unmatched))
	}
}

var quantileName = regexp.MustCompile(`(^|_)p\d+$`)

func sameFigures(got, want map[string]any) bool {
	for name, wanted := range want {
		value, has := got[name]
		if has && value == wanted {
			continue
		}
		tolerance := 1e-12
		if quantileName.MatchString(name) {
			tolerance = 0.01
		}
		a, aIsNumber := value.(float64)
		b, bIsNumber := wanted.(float64)
		if !aIsNumber || !bIsNumber || math.Abs(a-b) > tolerance*math.Abs(b) {
			return false
		}
	}
	return len(got) == len(want)
}
