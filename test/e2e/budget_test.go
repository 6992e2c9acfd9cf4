package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

// storm is ten times a budget of 50K, with a rare line near its end.
var storm = slices.Concat(ot.Numbered(`{"ns":"loud","log":"ERROR no answer after %d ms"}`, 1, 9000), []string{`{"ns":"loud","log":"ERROR disk is full"}`})

const stormBudget = 50 << 10

// awaitEarlyInAMinute leaves a test the rest of one calendar minute.
func awaitEarlyInAMinute() {
	if second := time.Now().Second(); second >= 40 {
		time.Sleep(time.Duration(60-second) * time.Second)
	}
}

func wantWithinBudget(t *testing.T, results Results, records int) {
	t.Helper()
	bytes, text := 0, strings.Join(results.JSON(), "\n")
	for _, body := range results.JSON() {
		bytes += len(Chunk(time.Now(), body[:strings.LastIndex(body, `,"w"`)]+"}"))
	}
	if bytes < stormBudget*9/10 || bytes > stormBudget*12/10 || strings.Count(text, "quiet") != 5 || !strings.Contains(text, "disk is full") {
		t.Errorf("%d bytes passed, with %d quiet lines, and the rare one %v", bytes, strings.Count(text, "quiet"), strings.Contains(text, "disk is full"))
	}
	wantEqual(t, "weights", results.Sum("w"), float64(records))
}

func sendStorm(p *Pipeline) int {
	client := p.Dial()
	client.SendJSON("app", storm...)
	client.SendJSON("app", ot.Numbered(`{"ns":"quiet","log":"booked %d"}`, 1, 5)...)
	return len(storm) + 5
}

var budgetOptions = []string{"budget_per_min 50K", "share_by ns", "rate_key w"}

func TestBudgetInEachForm(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p := configure(newPipeline(t), f.section("sampling", budgetOptions...))
		awaitEarlyInAMinute()
		flb := p.Start()
		records := sendStorm(p)
		flb.Stop()
		wantWithinBudget(t, f.results(t, p), records)
	})
	t.Run("processor", func(t *testing.T) {
		inAllPlaces(t, logProcessor("sampling", "budget_per_min: 50K", "share_by: ns", "rate_key: w"), func(t *testing.T, p *Pipeline) {
			awaitEarlyInAMinute()
			flb := p.Start()
			records := sendStorm(p)
			flb.Stop()
			wantWithinBudget(t, p.Output(), records)
		})
	})
}

func TestBudgetIsNotSpentAgainAfterAReloadOrACrash(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]string{"reload": nil, "stop": nil, "kill": nil, "kill with a store_file": {"store_file state"}} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			configure := func(options ...string) {
				p.Classic(Service+"storage.path buffer\n", ForwardInput+"storage.type filesystem\n", Filter("sampling", slices.Concat(budgetOptions, options)...), FileOutput)
			}
			configure(options...)
			awaitEarlyInAMinute()
			flb := p.Start()
			p.Dial().SendJSON("app", storm[:4000]...)
			p.Await("app", 800)
			switch name {
			case "reload":
				flb.Reload()
			case "stop":
				flb.Stop()
				flb = p.Start()
			default:
				Eventually(t, "the buffer is empty", func() bool {
					chunks, _ := os.ReadDir(p.Path("buffer/forward.0"))
					return len(chunks) == 0
				})
				flb.Kill()
				configure() // so that the stop delivers the remainders
				flb = p.Start()
			}
			records := sendStorm(p)
			flb.Stop()
			wantWithinBudget(t, p.Output(), 4000+records)
		})
	}
}

// mountRules changes a file as the kubelet does that of a ConfigMap: it swaps a link to a new folder.
func mountRules(t *testing.T, p *Pipeline, version int, text string) {
	folder := fmt.Sprint("..", version)
	Must(t, os.MkdirAll(p.Path("rules/"+folder), 0o755))
	p.Write("rules/"+folder+"/rules.yaml", text)
	Must(t, os.Symlink(folder, p.Path("rules/..new")))
	Must(t, os.Rename(p.Path("rules/..new"), p.Path("rules/..data")))
	if version == 0 {
		Must(t, os.Symlink("..data/rules.yaml", p.Path("rules/rules.yaml")))
	}
}

func TestRulesChangeWithoutAReloadAndAWrongFileChangesNothing(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p := configure(newPipeline(t), f.section("sampling", "rules_file rules/rules.yaml"))
		dropping := func(n int) string { return fmt.Sprintf("rules: [{name: one, when: n == %d, drop: true}]", n) }
		mountRules(t, p, 0, dropping(1))
		flb := p.Start()
		client, want := p.Dial(), []string(nil)
		for version, step := range []struct {
			text, logged  string
			times, passes int
		}{{"", "", 0, 2}, {dropping(2), "is loaded", 1, 1}, {"rules: [{name", "the last good version stays", 1, 1}, {"", "is empty", 1, 1}, {dropping(1), "is loaded", 2, 2}} {
			if version > 0 {
				mountRules(t, p, version, step.text)
				flb.AwaitLog(step.logged, step.times)
			}
			client.SendJSON("app", numbered(1, 2)...)
			want = append(want, numbered(step.passes, step.passes)...)
			f.await(t, p, "app", len(want))
		}
		flb.Stop()
		wantJSON(t, f.results(t, p), want...)
	})
}

func TestAWrongRulesFileStopsTheStart(t *testing.T) {
	p := configure(newPipeline(t), Filter("sampling", "rules_file rules.yaml"))
	p.Write("rules.yaml", "rules:\n  - {name: a, when: n ==, drop: true}\n")
	wantRefusal(t, p.Launch(), `option rules_file "rules.yaml": line 2`)
}

func TestDroppedTagAndDryRun(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		for _, dry := range []bool{false, true} {
			t.Run(fmt.Sprint("dry_run ", dry), func(t *testing.T) {
				p, flb, client := startWith(t, f.section("sampling", "interval 3", "keep n == 6", "keep_before 1", "dropped_tag cheap.$TAG", "reason_key why", fmt.Sprint("dry_run ", dry), "pick last"))
				client.SendJSON("app", numbered(1, 6)...)
				flb.Stop()
				wantJSON(t, f.results(t, p).Tagged("cheap.app"), `{"n":1,"why":"count"}`, `{"n":2,"why":"count"}`, `{"n":4,"why":"count"}`, `{"n":5,"why":"count"}`)
				if dry {
					wantJSON(t, f.results(t, p).Tagged("app"), numbered(1, 6)...)
				} else {
					wantJSON(t, f.results(t, p).Tagged("app"), `{"n":3,"why":"count"}`, `{"n":5,"why":"context"}`, `{"n":6,"why":"keep"}`)
				}
			})
		}
	})
}
