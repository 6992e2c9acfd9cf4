package soak

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/cmd/loggen/sample"
	"weir/pkg/record"
	. "weir/test/flbtest"
)

// nodeRecord is a line of loggen's node, as an output got it.
type nodeRecord struct {
	sample.Line
	arrived time.Time
	size    int
	weight  float64
}

func (r nodeRecord) namespace() string { return strings.Split(r.File, "_")[1] }

var statusOf = regexp.MustCompile(`status"?[:=](\d+)`)

// TestBudgetOnALiveNode takes ten real minutes. It prints the table of docs/budget.md.
func TestBudgetOnALiveNode(t *testing.T) {
	if !*full {
		t.Skip("SKIPPED: make soak runs this")
	}
	t.Parallel()
	const minutes, share, besideText = 8, 0.08, 36
	p, start := New(t), time.Now().Add(5*time.Second)
	lines := slices.Collect(sample.New(sample.Node, 1, start, sample.Node.Rate, int(minutes*60*sample.Node.Rate)).Lines())
	written, bytes, files := map[string]sample.Line{}, 0, sample.NewFileWriter(p.Path("containers"), os.O_APPEND)
	for _, line := range lines {
		written[line.String()], bytes = line, bytes+len(line.String())+besideText
	}
	budget := int(share * float64(bytes) / minutes)

	var mu sync.Mutex
	got, seen := map[string][]nodeRecord{}, map[string]bool{}
	collector := NewCollector(t, func(tag string, chunk []byte) {
		mu.Lock()
		defer mu.Unlock()
		policy, _, _ := strings.Cut(tag, ".")
		record.NewReader(nil).Records(nil, chunk, func(r *record.Record) {
			body := r.Body()
			text := func(field string) []byte { return body.Member(field).AppendText(nil) }
			added := nodeRecord{Line: written[fmt.Sprintf("%s %s F %s", text("time"), text("stream"), text("log"))], arrived: time.Now(), size: len(r.Raw)}
			if weight := body.Member("w"); weight != nil {
				added.weight, _ = weight.Weight()
				added.size -= len("\xa1w") + len(weight)
			}
			if added.File == "" {
				t.Errorf("no such line was written: %s", text("log"))
			}
			if name := policy + added.String(); !seen[name] { // the output repeats a chunk whose answer was lost
				got[policy], seen[name] = append(got[policy], added), true
			}
		})
	})
	config := Config{Service: Options{"flush 0.2"}, Outputs: []Options{collector.Options()}, Filters: []Options{
		Plugin("sampling", "match budget.*", fmt.Sprint("budget_per_min ", budget), "share_by $TAG[1]", "rate_key w"),
		Plugin("sampling", "match interval.*", fmt.Sprint("interval ", 1/share), "rate_key w"),
		Plugin("throttle", "match throttle.*", fmt.Sprint("rate ", int(share*float64(len(lines))/minutes/60)), "window 60", "interval 1s"),
	}}
	policies := []string{"interval", "throttle", "budget"}
	for _, policy := range append(policies, "all") {
		config.Inputs = append(config.Inputs, Plugin("tail", "path containers/*.log", "multiline.parser cri", "read_from_head on", "refresh_interval 1", "inotify_watcher false",
			"tag "+policy+".<namespace>.<pod>", `tag_regex (?<pod>[^/_]+)_(?<namespace>[^/_]+)_[^/]+$`))
	}
	flb := p.Configure(config).Start()
	for _, line := range lines {
		if wait := time.Until(line.At); wait > 20*time.Millisecond {
			Must(t, files.Flush())
			time.Sleep(wait)
		}
		Must(t, files.Write(line))
	}
	Must(t, files.Close())
	time.Sleep(2 * time.Minute) // the last remainders leave in their own time
	flb.Stop()
	if len(got["all"]) != len(lines) {
		t.Fatalf("Fluent Bit alone delivered %d of %d lines", len(got["all"]), len(lines))
	}

	all := summarize(got["all"], start)
	table := fmt.Sprintf("%d lines, a budget of %d bytes\n| Policy | Bytes | Worst minute | Quiet namespaces' lines | Kinds | Rare lines |\n", len(lines), budget)
	for _, policy := range policies {
		s := summarize(got[policy], start)
		table += fmt.Sprintf("| %s | %.1f%% | %.2f | %.1f%% | %.1f%% | %d of %d |\n", policy, 100*float64(s.bytes)/float64(all.bytes),
			slices.Max(s.minutes)/float64(budget), 100*float64(s.quiet)/float64(all.quiet), 100*float64(len(s.kinds))/float64(len(all.kinds)), s.rare, all.rare)
	}
	t.Log(table)
	s := summarize(got["budget"], start)
	if slices.Max(s.minutes) > 1.2*float64(budget) || slices.Min(s.minutes[1:minutes]) < 0.9*float64(budget) {
		t.Errorf("the minutes passed %v bytes", s.minutes)
	}
	if s.quiet != all.quiet || len(s.kinds)*100 < len(all.kinds)*99 || s.rare < all.rare-1 {
		t.Error("the budget lost lines that matter")
	}
	for group, count := range all.lines {
		if t.Logf("%s: weights %v for %v lines", group, s.weights[group], count); math.Abs(s.weights[group]/count-1) > 0.1 || !strings.HasPrefix(group, "status") && s.weights[group] != count {
			t.Errorf("the weights of %s are wrong", group)
		}
	}
}

type nodeSummary struct {
	bytes, quiet, rare int
	minutes            []float64
	kinds              map[string]bool
	// By namespace, and by status.
	lines, weights map[string]float64
}

func summarize(records []nodeRecord, start time.Time) nodeSummary {
	s := nodeSummary{minutes: make([]float64, 15), kinds: map[string]bool{}, lines: map[string]float64{}, weights: map[string]float64{}}
	for _, r := range records {
		s.bytes, s.kinds[r.About] = s.bytes+r.size, true
		s.minutes[r.arrived.Sub(start.Truncate(time.Minute))/time.Minute] += float64(r.size)
		if slices.Contains([]string{"audit", "billing", "kube-system"}, r.namespace()) {
			s.quiet++
		}
		if strings.HasPrefix(r.About, sample.Rare) {
			s.rare++
		}
		groups := []string{r.namespace()}
		if status := statusOf.FindStringSubmatch(r.String()); status != nil {
			groups = append(groups, "status "+status[1])
		}
		for _, group := range groups {
			s.lines[group], s.weights[group] = s.lines[group]+1, s.weights[group]+r.weight
		}
	}
	return s
}
