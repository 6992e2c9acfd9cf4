package sampling

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/cmd/loggen/sample"
	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

// line is a record of a made-up load, and what became of it.
type line struct {
	at                        time.Duration
	tag, tenant, about, trace string
	status, size              int
	entry                     []byte

	passes int
	weight float64
	left   time.Duration
}

type load []*line

func (l *load) add(at time.Duration, tag, tenant, about, log string) *line {
	text, _ := json.Marshal(log)
	added := &line{at: at, tag: tag, tenant: tenant, about: about}
	added.entry = ot.Chunk(at, fmt.Sprintf(`{"log":%s,"kubernetes":{"ns":%q,"n":%d}}`, text, tenant, len(*l)))
	added.size, *l = len(added.entry), append(*l, added)
	return added
}

var statusIn, traceIn = regexp.MustCompile(`status"?[:=](\d+)`), regexp.MustCompile(`"trace_id":"(\w+)"`)

func nodeLoad(seed uint64, start, length time.Duration, rate float64) (l load) {
	for written := range sample.New(sample.Node, seed, ot.Epoch.Add(start), rate, int(length.Seconds()*rate)).Lines() {
		text := strings.SplitN(written.String(), " ", 4)[3]
		added := l.add(written.At.Sub(ot.Epoch), written.File, strings.Split(written.File, "_")[1], written.About, text)
		if found := statusIn.FindStringSubmatch(text); found != nil {
			added.status, _ = strconv.Atoi(found[1])
		}
		if found := traceIn.FindStringSubmatch(text); found != nil {
			added.trace = found[1]
		}
	}
	return l
}

func (l load) bytesPerMinute() int {
	total := 0
	for _, line := range l {
		total += line.size
	}
	return int(float64(total) / (l[len(l)-1].at - l[0].at).Minutes())
}

// feed gives the lines in chunks of one tag.
func feed(in *ot.Instance, lines load, most int) {
	lines = slices.Clone(lines)
	slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(a.tag, b.tag) })
	var chunk []byte
	for i, line := range lines {
		if chunk = append(chunk, line.entry...); i == len(lines)-1 || lines[i+1].tag != line.tag || len(chunk) > most {
			in.FeedChunk(line.tag, chunk)
			chunk = chunk[:0]
		}
	}
}

// live gives the lines as they are written, with what each file has gained at each step.
func (l load) live(in *ot.Instance, step time.Duration) {
	for rest := l; len(rest) > 0; {
		in.Wait(step)
		due, _ := slices.BinarySearchFunc(rest, in.Now(), func(a *line, now time.Duration) int { return cmp.Compare(a.at, now) })
		feed(in, rest[:due], 1<<20)
		rest = rest[due:]
	}
}

// backlog gives one file after another, an hour late.
func (l load) backlog(in *ot.Instance) {
	in.Wait(l[len(l)-1].at + time.Hour)
	feed(in, l, 32<<10)
}

// run returns the instance, after all that it held has left in its own time.
func (l load) run(t *testing.T, options string, give func(*ot.Instance)) *ot.Instance {
	in := ot.StartAs(t, runner.Filter, Definition, options)
	give(in)
	if in.Wait(3 * time.Minute); in.Totals().Held != 0 {
		t.Errorf("%d records are still held", in.Totals().Held)
	}
	l.settle(in)
	return in
}

func (l load) settle(in *ot.Instance) {
	for _, line := range l {
		line.passes, line.weight = 0, 0
	}
	for _, o := range in.Take() {
		var got struct {
			W          float64
			Kubernetes struct{ N int }
		}
		_ = json.Unmarshal([]byte(o.JSON), &got)
		line := l[got.Kubernetes.N]
		line.passes, line.weight, line.left = line.passes+1, got.W, o.Left
	}
}

// minutes returns the budgets that passed in each minute.
func (l load) minutes(budget int, when func(*line) time.Duration) (passed []float64) {
	for _, line := range l {
		if minute := int(when(line) / time.Minute); line.passes > 0 {
			passed = append(passed, make([]float64, max(0, minute+1-len(passed)))...)
			passed[minute] += float64(line.size) / float64(budget)
		}
	}
	return passed
}

func whenLeft(l *line) time.Duration    { return l.left }
func whenWritten(l *line) time.Duration { return l.at }

// tally is what became of some lines.
type tally struct {
	lines, passed, bytes int
	weight               float64
}

func tallyBy[K comparable](l load, key func(*line) K) map[K]tally {
	all := map[K]tally{}
	for _, line := range l {
		t := all[key(line)]
		all[key(line)] = tally{t.lines + 1, t.passed + line.passes, t.bytes + line.passes*line.size, t.weight + line.weight}
	}
	return all
}

func (l load) byTenant() map[string]tally {
	return tallyBy(l, func(l *line) string { return l.tenant })
}

func (l load) checkWeights(t *testing.T) {
	t.Helper()
	for tenant, got := range l.byTenant() {
		if got.weight != float64(got.lines) {
			t.Errorf("the weights of %s add up to %v, for %d lines", tenant, got.weight, got.lines)
		}
	}
	if slices.ContainsFunc(l, func(l *line) bool { return l.passes > 1 }) {
		t.Error("a line passed twice")
	}
}

func (l load) checkCeiling(t *testing.T, budget int) []float64 {
	t.Helper()
	left := l.minutes(budget, whenLeft)
	if slices.Max(left) > 1.2 {
		t.Errorf("the minutes passed %.3f budgets", left)
	}
	return left
}

func (l load) checkWhole(t *testing.T, tenants ...string) {
	t.Helper()
	for tenant, got := range l.byTenant() {
		if (len(tenants) == 0 || slices.Contains(tenants, tenant)) && got.passed != got.lines {
			t.Errorf("%s lost %d of %d lines", tenant, got.lines-got.passed, got.lines)
		}
	}
}

var quietNamespaces = []string{"billing", "kube-system", "audit"}

func (l load) checkKinds(t *testing.T, leastShare float64) {
	t.Helper()
	kinds, kept, rare := 0, 0, 0
	for about, got := range tallyBy(l, func(l *line) string { return l.about }) {
		if kinds++; got.passed > 0 {
			kept++
			if strings.HasPrefix(about, sample.Rare) {
				rare++
			}
		}
	}
	if float64(kept) < leastShare*float64(kinds) || rare < 19 {
		t.Errorf("%d of %d kinds remain, and %d of 20 rare lines", kept, kinds, rare)
	}
}

func budgetOf(bytes int) string {
	return fmt.Sprintf("budget_per_min %d; share_by kubernetes.ns; rate_key w", bytes)
}

func TestBudgetOnALiveNode(t *testing.T) {
	for seed, step := range []time.Duration{100 * time.Millisecond, time.Second, 5 * time.Second} {
		t.Run(fmt.Sprint("chunks every ", step), func(t *testing.T) {
			l := nodeLoad(uint64(seed), time.Duration(seed)*23*time.Second, 6*time.Minute, 200)
			budget := l.bytesPerMinute() * 8 / 100
			in := l.run(t, budgetOf(budget), func(in *ot.Instance) { l.live(in, step) })
			if minutes := l.checkCeiling(t, budget); slices.Min(minutes[1:5]) < 0.9 {
				t.Errorf("the minutes used %.2f budgets", minutes)
			}
			if written := l.minutes(budget, whenWritten); step <= time.Second && slices.Max(written) > 1.2 {
				t.Errorf("by the lines' own time, the minutes passed %.3f budgets", written)
			}
			l.checkWhole(t, quietNamespaces...)
			l.checkKinds(t, 0.99)
			l.checkWeights(t)
			for status, got := range tallyBy(l, func(l *line) int { return l.status }) {
				if math.Abs(got.weight/float64(got.lines)-1) > 0.1 {
					t.Errorf("the weights of status %d add up to %v, for %d lines", status, got.weight, got.lines)
				}
			}
			for _, line := range l {
				if line.passes > 0 && line.left-line.at > 2*time.Minute+step {
					t.Fatalf("a line of %v left at %v", line.at, line.left)
				}
			}
			if in.Problems() != "" {
				t.Error(in.Problems())
			}
		})
	}
}

func TestBudgetOnANodesBacklog(t *testing.T) {
	for _, order := range []string{"by name", "quiet files last"} {
		t.Run(order, func(t *testing.T) {
			l := nodeLoad(7, 0, 6*time.Minute, 200)
			for _, line := range l {
				if order != "by name" && slices.Contains(quietNamespaces, line.tenant) {
					line.tag = "z" + line.tag
				}
			}
			budget := l.bytesPerMinute() * 8 / 100
			l.run(t, budgetOf(budget), l.backlog)
			if minutes := l.minutes(budget, whenWritten); slices.Max(minutes) > 2 {
				t.Errorf("the minutes passed %.2f budgets", minutes)
			}
			l.checkWhole(t, quietNamespaces...)
			l.checkKinds(t, 0.99)
			l.checkWeights(t)
		})
	}
}

func TestBudgetKeepsRequestsWhole(t *testing.T) {
	l := nodeLoad(3, 0, 5*time.Minute, 200)
	budget := l.bytesPerMinute() * 8 / 100
	options := budgetOf(budget) + `; hash_key log.trace_id; hold 5s; keep log.status == 503`
	for name, give := range map[string]func(*ot.Instance){"live": func(in *ot.Instance) { l.live(in, time.Second) }, "backlog": l.backlog} {
		t.Run(name, func(t *testing.T) {
			l.run(t, options, give)
			requests := tallyBy(l, func(l *line) string { return l.trace })
			delete(requests, "")
			whole := 0
			for trace, got := range requests {
				if whole += got.passed / got.lines; got.passed != 0 && got.passed != got.lines {
					t.Fatalf("%d of the %d lines of %s passed", got.passed, got.lines, trace)
				}
			}
			charged := slices.DeleteFunc(slices.Clone(l), func(l *line) bool { return l.status == 503 && l.trace != "" && l.passes == 1 })
			if slices.ContainsFunc(charged, func(l *line) bool { return l.status == 503 && l.trace != "" }) || whole < 1000 {
				t.Errorf("%d requests passed, and perhaps not all that failed", whole)
			}
			if name == "live" {
				charged.checkCeiling(t, budget)
			}
			l.checkWhole(t, quietNamespaces...)
			l.checkKinds(t, 0.99)
			l.checkWeights(t)
		})
	}
}

func TestNodeThatJustFitsLosesNothing(t *testing.T) {
	l := nodeLoad(4, 10*time.Second, 5*time.Minute, 100)
	written := map[time.Duration]int{}
	for _, line := range l {
		written[line.at/time.Minute] += line.size
	}
	options := budgetOf(slices.Max(slices.Collect(maps.Values(written))))
	l.run(t, options, func(in *ot.Instance) { l.live(in, time.Second) })
	l.checkWhole(t)
	l.run(t, options, l.backlog)
	l.checkWhole(t)
}
