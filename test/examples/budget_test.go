package examples

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/cmd/loggen/sample"
	"weir/test/flbtest"
)

func TestPodBudgetRecipe(t *testing.T) { inBothSyntaxes(t, "pod-budget", testPodBudget) }

func testPodBudget(t *testing.T, e *example) {
	const budget = 600
	type line struct {
		File       string
		SampleRate int `json:"sample_rate"`
	}
	podOf := func(file string) string { return strings.Split(filepath.Base(file), "_")[0] }
	files, err := os.ReadDir(filepath.Join(e.start().samples, "containers"))
	flbtest.Must(t, err)
	written, total := map[string]int{}, 0
	for _, file := range files {
		count := len(e.sample("containers/" + file.Name()))
		written[podOf(file.Name())] += count
		total += count
	}
	printed := e.until(func(printed flbtest.Results) bool { return printed.Sum("sample_rate") >= float64(total) })

	passed, weights := map[string]int{}, map[string]int{}
	for _, l := range decode[line](t, printed.JSON()) {
		passed[podOf(l.File)]++
		weights[podOf(l.File)] += l.SampleRate
	}
	equalByKey(t, weights, written)
	// The limit refills in the log's own time, which is under a minute.
	const most = 2 * budget
	for pod, count := range written {
		if passed[pod] < min(count, budget) || passed[pod] > min(count, most) {
			t.Errorf("%d of the %d lines of %s passed, under a budget of %d to %d", passed[pod], count, pod, budget, most)
		}
	}
}

type nodeLine struct {
	Date       time.Time
	Log, Msg   string
	Level      string
	SampleRate int    `json:"sample_rate"`
	SampledBy  string `json:"sampled_by"`
	Kubernetes struct {
		Namespace string `json:"namespace_name"`
		Pod       string `json:"pod_name"`
	}
}

func TestNodeBudgetRecipe(t *testing.T) {
	e := prepare(t, "recipes/node-budget.yaml")
	// The line that ends each file is a new kind of error, which shows that all before it is decided.
	const last = "ERROR the last line"
	files := e.endContainerLogs("node", last)
	input, written, rare := e.containerLogs("node"), map[string]int{}, 0
	for _, line := range input {
		written[line.namespace]++
	}
	passed, weights := map[string]int{}, map[string]int{}
	for _, l := range decode[nodeLine](t, e.start().untilText(last, files).JSON()) {
		passed[l.Kubernetes.Namespace]++
		if weights[l.Kubernetes.Namespace] += l.SampleRate; l.Level == "error" && strings.HasPrefix(l.Msg, "the ") {
			rare++
		}
	}
	equalByKey(t, weights, written)
	for _, quiet := range []string{"audit", "billing", "kube-system"} {
		equal(t, "lines of "+quiet, passed[quiet], written[quiet])
	}
	if minutes := 90000 / sample.Node.Rate / 60; rare < 19 || float64(len(e.Stdout())) > minutes*2*(1<<20)*1.3 || passed["shop"] > written["shop"]/10 {
		t.Errorf("%d rare lines passed, and %v in %d bytes of JSON", rare, passed, len(e.Stdout()))
	}
}

func TestTeamRulesRecipe(t *testing.T) {
	e := prepare(t, "recipes/team-rules.yaml")
	// The kubernetes filter reads the pods from these files, in place of an API server.
	pods := t.TempDir()
	const last = "ERROR the last line"
	files := e.endContainerLogs("teams", last)
	want, annotated := map[string]int{}, 0
	for _, line := range e.containerLogs("teams") {
		annotations := map[bool]string{true: `{"weir/interval":"10"}`, false: `{"other":"x"}`}[line.pod == "resizer-0"]
		flbtest.Must(t, os.WriteFile(filepath.Join(pods, line.namespace+"_"+line.pod+".meta"), []byte(`{"metadata":{"annotations":`+annotations+`}}`), 0o644))
		text := strings.ToLower(line.log)
		switch isDebug := strings.Contains(text, "debug"); {
		case strings.Contains(text, "error") || strings.HasPrefix(line.log, "E0"):
			want["keep"]++
		case line.namespace == "audit":
			want["rule:audit"]++
		case isDebug:
		case line.pod == "resizer-0":
			annotated++
		default:
			want["count"]++
		}
	}
	e.edit("use_tag_for_meta: on", "kube_meta_preload_cache_dir: "+pods+"\n      kube_url: http://127.0.0.1:1")
	got := map[string]int{}
	for _, l := range decode[nodeLine](t, e.start().untilText(last, files).JSON()) {
		got[l.SampledBy] += l.SampleRate
	}
	if sampled := got["rule:annotation"]; sampled != annotated/10*10 && sampled != annotated/10*10+10 || annotated < 100 {
		t.Errorf("the annotated pod's weights are %d, for %d lines", sampled, annotated)
	}
	delete(got, "rule:annotation")
	equalByKey(t, got, want)
}

func TestDebugAroundErrorsRecipe(t *testing.T) {
	e := prepare(t, "recipes/debug-around-errors.yaml")
	const last = "INFO the last line"
	files := e.endContainerLogs("services", last)
	input, want := e.containerLogs("services"), []string(nil)
	for i, line := range input {
		isNear := slices.ContainsFunc(input[max(0, i-2):min(i+11, len(input))], func(other containerLine) bool {
			return other.pod == line.pod && strings.Contains(other.log, `"level":"error"`)
		})
		if isNear || !strings.Contains(line.log, `"level":"debug"`) {
			want = append(want, line.log)
		}
	}
	var got []string
	for _, l := range decode[nodeLine](t, e.start().untilText(last, files).JSON()) {
		got = append(got, l.Log)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || len(want) > len(input)*3/4 {
		t.Errorf("%d of %d lines passed, want %d", len(got), len(input), len(want))
	}
}
