package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/test/flbtest"
)

// containerLine is a line of a CRI log, read without Fluent Bit.
type containerLine struct {
	at                             time.Time
	pod, namespace, container, log string
}

var containerFile = regexp.MustCompile(`^(.+)_(.+)_(.+)-[0-9a-f]{64}\.log$`)

func (e *example) containerLogs(folder string) (all []containerLine) {
	files, err := os.ReadDir(filepath.Join(e.samples, folder))
	flbtest.Must(e.t, err)
	for _, file := range files {
		name := containerFile.FindStringSubmatch(file.Name())
		for _, line := range e.sample(folder + "/" + file.Name()) {
			parts := strings.SplitN(line, " ", 4)
			all = append(all, containerLine{parseTime(e.t, time.RFC3339, parts[0]), name[1], name[2], name[3], parts[3]})
		}
	}
	return all
}

// endContainerLogs adds a line to each file, and returns how many there are.
func (e *example) endContainerLogs(folder, log string) int {
	files, err := os.ReadDir(filepath.Join(e.samples, folder))
	flbtest.Must(e.t, err)
	for _, file := range files {
		name := folder + "/" + file.Name()
		e.rewriteSample(name, append(e.sample(name), "2026-01-15T10:00:00.000000000Z stdout F "+log))
	}
	return len(files)
}

// untilText stops an example once it has printed a text so many times.
func (e *example) untilText(text string, times int) flbtest.Results {
	e.t.Helper()
	return e.until(func(flbtest.Results) bool { return strings.Count(e.Stdout(), text) >= times })
}

func TestDeduplicateRecipe(t *testing.T) {
	const last = "the last line"
	e := prepare(t, "recipes/deduplicate.yaml")
	e.endContainerLogs("crashloop", last)
	isRepeat := func(log string) bool { return strings.HasPrefix(log, "ERROR job") }
	var repeats, wantRare []string
	for _, line := range e.containerLogs("crashloop") {
		if isRepeat(line.log) {
			repeats = append(repeats, line.log)
		} else {
			wantRare = append(wantRare, line.log)
		}
	}
	equal(t, "different texts among the repeats", len(slices.Compact(slices.Sorted(slices.Values(repeats)))), 10000)

	var passed, rare []string
	total := 0
	for _, line := range decode[struct {
		Log     string
		Repeats int
	}](t, e.start().untilText(last, 1).JSON()) {
		if isRepeat(line.Log) {
			passed = append(passed, line.Log)
			total += line.Repeats
		} else {
			rare = append(rare, line.Log)
			equal(t, "repeats of a rare line", line.Repeats, 1)
		}
	}
	if len(passed) < 2 || len(passed) > 3 || passed[0] != repeats[0] {
		t.Errorf("want the first repeat and one or two more, got %q", passed)
	}
	equal(t, "sum of repeats", total, 10000)
	equal(t, "rare lines", rare, wantRare)
}

func TestKubernetesTailSamplingRecipe(t *testing.T) {
	e := prepare(t, "recipes/kubernetes-tail-sampling.yaml")
	// Requests are decided in order. When each file's last one is out, a stop finds none undecided.
	lastID := strings.Repeat("f", 32)
	const plain = "a line that is not JSON"
	files := e.endContainerLogs("services", plain)
	e.endContainerLogs("services", `{"time":"2026-01-15T10:00:00Z","request_id":"`+lastID+`"}`)
	var texts []string
	pods := map[string]string{}
	for _, line := range e.containerLogs("services") {
		if line.log != plain {
			texts = append(texts, line.log)
			pods[decode[shopRecord](t, []string{line.log})[0].ID] = line.pod
		}
	}
	want := sampledRequests(t, decode[shopRecord](t, texts))

	got, plainLines := map[string][]shopRecord{}, 0
	for _, r := range decode[struct {
		shopRecord
		Log        string
		Kubernetes struct {
			Pod string `json:"pod_name"`
		}
	}](t, e.start().untilText(lastID, files).JSON()) {
		if r.Log == plain {
			plainLines++
			continue
		}
		if r.ID != lastID {
			equal(t, "pod", r.Kubernetes.Pod, pods[r.ID])
		}
		r.Date = r.Date.Truncate(time.Second) // the container runtime's time is finer than the shop's
		got[r.ID] = append(got[r.ID], r.shopRecord)
	}
	for _, request := range want {
		for i := range request {
			request[i].Date = request[i].Date.Truncate(time.Second)
		}
	}
	equalByKey(t, got, want)
	equal(t, "plain lines", plainLines, files)
}

func TestErrorRateRecipe(t *testing.T) {
	type minute struct {
		Date    time.Time
		Service string
	}
	type counts struct {
		Messages int
		Errors   int `json:"errors_count"`
	}
	e := prepare(t, "recipes/error-rate.yaml").start()
	all := map[minute]counts{}
	for _, line := range e.containerLogs("services") {
		if status := decode[shopRecord](t, []string{line.log})[0].Status; status != 0 {
			key := minute{minuteEnd(line.at), line.container}
			c := all[key]
			c.Messages++
			c.Errors += status / 500
			all[key] = c
		}
	}
	got, want := map[minute]counts{}, map[minute]counts{}
	for key, c := range all {
		if c.Errors*20 > c.Messages && c.Messages >= 50 {
			want[key] = c
		}
	}
	if len(want) < 3 || len(want) > len(all)/2 {
		t.Fatalf("%d of the sample's %d minutes are bad", len(want), len(all))
	}
	for _, alert := range decode[struct {
		minute
		counts
	}](t, e.untilCount(len(want)).JSON()) {
		got[alert.minute] = alert.counts
	}
	equalByKey(t, got, want)
}

func TestLogCostRecipe(t *testing.T) {
	type source struct{ Pod, Kind string }
	type cost struct{ Count, Sum float64 }
	kinds := map[string]string{
		"WARN shard":    "WARN shard <*> is not ready, retrying",
		"INFO upstream": "INFO upstream answered in <*>",
		"INFO served":   "INFO served <*>",
		"INFO booked":   "INFO booked order <*>",
	}
	e := prepare(t, "recipes/log-cost.yaml").start()
	input := e.containerLogs("containers")
	got, want := map[source]cost{}, map[source]cost{}
	for _, line := range input {
		key := source{line.namespace + "." + line.pod, kinds[strings.Join(strings.Fields(line.log)[:2], " ")]}
		if line.log == "INFO served /" {
			key.Kind = line.log
		}
		want[key] = cost{want[key].Count + 1, want[key].Sum + float64(len(line.log))}
	}
	printed := e.until(func(printed flbtest.Results) bool { return printed.Sum("count") >= float64(len(input)) })
	for _, r := range decode[struct {
		source
		cost
	}](t, printed.JSON()) {
		got[r.source] = cost{got[r.source].Count + r.Count, got[r.source].Sum + r.Sum}
	}
	// Beside its text, each record has the runtime's time, stream and flag.
	for key, c := range got {
		if beside := (c.Sum - want[key].Sum) / c.Count; beside < 50 || beside > 100 {
			t.Errorf("%v: a record has %.0f bytes beside its text", key, beside)
		}
		got[key] = cost{c.Count, want[key].Sum}
	}
	equalByKey(t, got, want)
}
