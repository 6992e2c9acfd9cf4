package examples

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/test/flbtest"
)

// Each trace has a cause to fill in. Two of one language share all other frames.
var stackTraces = map[string]string{
	"java": `java.lang.IllegalStateException: cannot place the order
	at com.example.%s.Service.run(Service.java:41)
	at com.example.web.Controller.post(Controller.java:88)
	at java.base/java.lang.Thread.run(Thread.java:840)
Caused by: java.net.SocketTimeoutException: Read timed out
	at java.base/sun.nio.ch.NioSocketImpl.timedRead(NioSocketImpl.java:288)
	... 3 more`,
	"python": `Traceback (most recent call last):
  File "/app/web.py", line 12, in handle
    return view(request)
  File "/app/views.py", line 40, in %s
    total = order["total"]
KeyError: 'total'`,
	"go": `panic: runtime error: index out of range [5] with length 3

goroutine 7 [running]:
example.com/shop/%s.(*Server).Handle(0xc000123456)
	/app/server.go:42 +0x1d
net/http.(*conn).serve(0xc0000a6000)
	/usr/local/go/src/net/http/server.go:2092 +0x5d0`,
}

const kubernetesFilter = "    - {name: kubernetes, match: kube.*, kube_tag_prefix: kube., merge_log: on, keep_log: off, use_tag_for_meta: on}\n"

// emptySamples removes the generated files of a folder, and returns its path.
func (e *example) emptySamples(folder string) string {
	path := filepath.Join(e.samples, folder)
	flbtest.Must(e.t, os.RemoveAll(path))
	flbtest.Must(e.t, os.Mkdir(path, 0o755))
	return path
}

// addOption gives one of a recipe's filters another option, in the recipe's syntax.
func (e *example) addOption(recipe, filter, key, value string) {
	e.t.Helper()
	name, option := " "+filter+"\n", "    "+key+" "+value+"\n"
	if filepath.Ext(recipe) == ".yaml" {
		name, option = "name:"+name, "      "+key+": "+value+"\n"
	}
	e.edit(name, name+option)
}

func TestRecipesKeepStackTracesWhole(t *testing.T) {
	for name, c := range map[string]struct {
		recipe, folder, before string
		repeats                int
	}{
		"deduplicate":                    {"deduplicate.yaml", "crashloop", "", 50},
		"deduplicate before kubernetes":  {"deduplicate.yaml", "crashloop", "\n  outputs:", 50},
		"kubernetes before deduplicate":  {"deduplicate.yaml", "crashloop", "    - name: sampling", 50},
		"a rate limit":                   {"pod-budget.yaml", "containers", "", 800},
		"a rate limit in classic syntax": {"pod-budget.conf", "containers", "", 800},
		"a rate limit before kubernetes": {"pod-budget.yaml", "containers", "\n  outputs:", 800},
		"kubernetes before a rate limit": {"pod-budget.yaml", "containers", "    - name: sampling", 800},
		"kubernetes before a budget":     {"node-budget.yaml", "node", "", 1500},
	} {
		t.Run(name, func(t *testing.T) {
			e := prepare(t, "recipes/"+c.recipe)
			folder := e.emptySamples(c.folder)
			if c.before != "" {
				e.edit(c.before, kubernetesFilter+c.before)
			}
			// The multiline filter's timer cuts any trace that is open when it fires, and a busy machine is then still reading.
			e.addOption(c.recipe, "multiline", "flush_ms", "3600000")
			const again, last = "INFO starting again", "FATAL the last line"
			var whole []string
			for language, trace := range stackTraces {
				old, fresh := fmt.Sprintf(trace, "cart"), fmt.Sprintf(trace, "pay")
				whole = append(whole, old, fresh)
				var file strings.Builder
				for i, text := range append(slices.Repeat([]string{old}, c.repeats), fresh) {
					at := time.Date(2026, 1, 15, 9, i/c.repeats, 0, 0, time.UTC)
					lines := append(strings.Split(text, "\n"), again)
					if text == fresh { // without the timer, only a further line ends a trace
						lines = append(lines, again, last)
					}
					for _, line := range lines {
						fmt.Fprintln(&file, flbtest.CRILine(at, "stderr", line))
					}
				}
				flbtest.Must(t, os.WriteFile(filepath.Join(folder, language+"-0_shop_app-"+strings.Repeat("a", 64)+".log"), []byte(file.String()), 0o644))
			}
			got, traces := map[string]bool{}, 0
			for _, line := range decode[nodeLine](t, e.start().untilText(last, len(stackTraces)).JSON()) {
				// The parser for Go takes the line after a panic for a part of it.
				text, _, _ := strings.Cut(line.Log, again)
				if text = strings.TrimSpace(text); text != "" && text != last {
					got[text], traces = true, traces+1
				}
			}
			delete(got, "KeyError: 'total'") // Fluent Bit 5.1 repeats the last line of a Python trace as a record of its own
			want := map[string]bool{}
			for _, trace := range whole {
				want[trace] = true
			}
			if equal(t, "the traces", got, want); traces >= len(stackTraces)*c.repeats {
				t.Errorf("all %d traces passed", traces)
			}
		})
	}
}

// A dry run passes every line, so more than the multiline filter's default 10 MB waits for one flush.
func TestRecipesThatJoinTracesLoseNoLineOfABacklog(t *testing.T) {
	for recipe, folder := range map[string]string{"deduplicate.yaml": "crashloop", "pod-budget.yaml": "containers", "pod-budget.conf": "containers", "node-budget.yaml": "node"} {
		t.Run(recipe, func(t *testing.T) {
			e := prepare(t, "recipes/"+recipe)
			e.addOption(recipe, "sampling", "dry_run", "on")
			e.emptySamples(folder)
			const count, prefix, last = 3000, "2026-01-15T09:00:00.000000000Z stdout F ", "FATAL the last line"
			backlog := slices.Repeat([]string{prefix + "INFO " + strings.Repeat("x", 10_000)}, count)
			e.rewriteSample(folder+"/web-0_shop_app-"+strings.Repeat("a", 64)+".log", append(backlog, prefix+last))
			equal(t, "the lines", len(e.start().untilText(last, 1)), count+1)
		})
	}
}
