package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	. "weir/test/flbtest"
)

// Two instances of each plugin, which together leave a result that shows the work of all eight.
var eightFilters = [][]string{
	{"sampling", "interval 2", "pick last"},
	{"sampling", "interval 3", "pick last"},
	{"numeric_counter", "count_key n", "pattern1 any 0", "aggregate all", "tag first", longInterval},
	{"numeric_counter", "count_key n", "pattern1 low 0 20", "aggregate all", "tag second", longInterval},
	{"count_window", "size 2", "keep_input false"},
	{"count_window", "size 2", "keep_input false"},
	{"transaction", "group_by size", "marker inner"},
	{"transaction", "group_by _marker", "marker outer"},
}

func classicEight() string {
	var text string
	for _, filter := range eightFilters {
		text += Filter(filter[0], append([]string{"match app"}, filter[1:]...)...)
	}
	return text
}

func yamlEight(t *testing.T) string {
	text := "service:\n  flush: 0.2\nplugins:\n  - " + strings.Join(Objects(t), "\n  - ") +
		"\npipeline:\n  inputs:\n    - name: forward\n      listen: 127.0.0.1\n      port: ${PORT}\n  filters:\n"
	for _, filter := range eightFilters {
		text += fmt.Sprintf("    - name: %s\n      match: app\n", filter[0])
		for _, option := range filter[1:] {
			text += "      " + strings.Replace(option, " ", ": ", 1) + "\n"
		}
	}
	return text + yamlFileOutput
}

const yamlFileOutput = "  outputs:\n    - name: file\n      match: '*'\n      path: out\n      format: msgpack\n"

func TestAllFourLoadInEveryWay(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(*testing.T, *Pipeline){
		"flags": func(_ *testing.T, p *Pipeline) { configure(p, classicEight()) },
		"plugins.conf": func(t *testing.T, p *Pipeline) {
			p.Write("plugins.conf", "[PLUGINS]\n    Path "+strings.Join(Objects(t), "\n    Path ")+"\n")
			p.Classic(Service+"plugins_file plugins.conf", ForwardInput, classicEight(), FileOutput).Flags = nil
		},
		"YAML": func(t *testing.T, p *Pipeline) { p.YAML(yamlEight(t)).Flags = nil },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			setUp(t, p)
			flb := p.Start()
			p.Dial().SendJSON("app", numbered(1, 24)...)
			flb.Stop()
			out := p.Output()
			wantJSON(t, out.Tagged("app"), `{"_marker":"outer","complete":false,"reason":"shutdown","duration":0,"recs":[`+
				`{"_marker":"inner","complete":false,"reason":"shutdown","duration":0,"recs":[{"size":2,"window":[`+
				`{"size":2,"window":[{"n":6},{"n":12}]},{"size":2,"window":[{"n":18},{"n":24}]}]}]}]}`)
			wantEqual(t, "first counter", out.Tagged("first").Sum("any_count"), 4)
			wantEqual(t, "second counter", out.Tagged("second").Sum("low_count"), 3)
			wantLogged(t, flb, `[ info] [filter:sampling:sampling_1] Weir `, `interval="3"`)
		})
	}
}

func TestYAMLListsAndSpellings(t *testing.T) {
	p := newPipeline(t)
	flb := p.YAML(`pipeline:
  inputs:
    - {name: forward, listen: 127.0.0.1, port: "${PORT}"}
  filters:
    - name: transaction
      match: '*'
      Group-By: [a, "$b['c d']"]
      start: [msg, '^open (a|b) # not a comment']
      marker: [kind, two words]
` + yamlFileOutput).Start()
	p.Dial().SendJSON("app", `{"a":1,"b":{"c d":2},"msg":"open a # not a comment"}`, `{"a":1,"b":{"c d":3}}`)
	flb.Stop()
	wantJSON(t, p.Output(), `{"a":1,"b":{"c d":3}}`,
		`{"kind":"two words","complete":false,"reason":"shutdown","duration":0,"recs":[{"a":1,"b":{"c d":2},"msg":"open a # not a comment"}]}`)
}

func TestLogsGoToTheLogFileAtTheInstancesLevel(t *testing.T) {
	p := newPipeline(t)
	flb := p.Classic(Service+"log_file flb.log", ForwardInput,
		Filter("count_window", "size 2", "key_fields k", "alias loud", "description 100%s of\ttext"),
		Filter("count_window", "size 2", "key_fields k", "alias quiet", "log_level error"), FileOutput).Launch()
	p.Dial().SendJSON("app", `{"secret":"hunter2"}`)
	Eventually(t, "the warning is logged", func() bool {
		return bytes.Contains(read(t, p.Path("flb.log")), []byte(`[ warn] [filter:count_window:loud] field "k" is missing`))
	})
	flb.Kill()
	log := string(read(t, p.Path("flb.log")))
	wantEqual(t, "has the description", strings.Contains(log, `description="100%s of\ttext"`), true)
	wantEqual(t, "has the quiet instance's lines", strings.Contains(log, "count_window:quiet"), false)
	wantEqual(t, "has the record's contents", strings.Contains(log, "hunter2"), false)
}

func TestWrongConfigurationsStopTheStart(t *testing.T) {
	t.Parallel()
	multiline := func(options ...string) string {
		return Filter("multiline", append(options, "multiline.parser go", "multiline.key_content log")...)
	}
	for name, c := range map[string]struct{ sections, message string }{
		"unknown option": {Filter("sampling", "intervall 10", "alias web"),
			`[filter:sampling:web] option intervall "10": no such option; the nearest is interval`},
		"in the output form": {Output("count_window", "size 1"), `[output:count_window:count_window_0] option size "1": must be 2 or more`},
		"sink":               {Output("sampling", "interval 1", "sink file:/dev/null/x"), `option sink "file:/dev/null/x"`},
		"filesystem storage": {Filter("sampling", "interval 1", "emitter_storage.type filesystem"), "the service has no storage.path"},
		"one store_file": {Filter("sampling", "interval 1", "store_file s") + Filter("count_window", "size 2", "store_file ./s"),
			`option store_file "./s": sampling_0 uses it too`},
		"one id": {Filter("sampling", "interval 1", "id a", "stats_dir s") + Filter("count_window", "size 2", "id a", "stats_dir s"),
			"another instance there has the id a"},
		"one id across forms": {Filter("sampling", "interval 1", "id a", "stats_dir s") + Output("count_window", "size 2", "id a", "stats_dir s"),
			"give each its own id"},
		"later buffered multiline": {Filter("count_window", "size 2") + multiline(), "multiline.1 is a buffered multiline"},
		"overlapping multiline":    {Filter("count_window", "size 2", "match a.*") + multiline("match *.b"), "is a buffered multiline"},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, configure(newPipeline(t), c.sections).Launch(), c.message)
		})
	}
	t.Run("multiline that cannot loop", func(t *testing.T) {
		p, flb, _ := startWith(t, multiline(), Filter("count_window", "size 2", "match a.*"), multiline("match b.*"), multiline("buffer off"))
		flb.Stop()
		if p.Version() >= "5.1" {
			wantEqual(t, "warns of its limit", strings.Contains(flb.Log(), "multiline.0 silently drops"), true)
		}
	})
}

func TestAFailedStartLeavesAnEarlierInstancesStoreFile(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		good := f.section("transaction", "group_by n", "store_file state")
		p, flb, client := startWith(t, good)
		client.SendJSON("app", `{"n":1}`)
		flb.Stop()
		saved := read(t, p.Path("state"))
		wantRefusal(t, configure(p, good, f.section("sampling", "interval 0")).Launch(), `option interval "0": must be a number from 1`)
		if f == asFilter && !bytes.Equal(read(t, p.Path("state")), saved) {
			t.Error("the store file changed")
		}
		configure(p, f.section("transaction", "group_by n", "store_file state", "timeout 1ms")).Start()
		wantJSON(t, f.await(t, p, "app", 1), `{"complete":true,"duration":0,"recs":[{"n":1}]}`)
	})
}

func TestDaemonIsRefused(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p := newPipeline(t).Classic(Service+"daemon on", ForwardInput, f.section("sampling", "interval 2"), FileOutput)
		wantRefusal(t, p.Launch(), "Daemon On cannot work with Go plugins")
	})
}

func TestABadReloadLeavesTheOldPipelineRunning(t *testing.T) {
	p, flb, client := startWith(t, Filter("count_window", "size 2", "keep_input false"))
	client.SendJSON("app", `{"n":1}`)
	configure(p, Filter("count_window", "size 1"))
	flb.Signal(syscall.SIGHUP)
	flb.AwaitLog("Reloading is halted", 1)
	client.SendJSON("app", `{"n":2}`)
	wantJSON(t, p.Await("app", 1), `{"size":2,"window":[{"n":1},{"n":2}]}`)
	wantLogged(t, flb, `option size "1"`)
}

// withVersion makes the host a copy of the real one, with the text of its version changed.
func withVersion(t *testing.T, p *Pipeline, version string) string {
	version += strings.Repeat("0", len(p.Version())-len(version))
	program := bytes.ReplaceAll(read(t, p.Binary), []byte(p.Version()+"\x00"), []byte(version+"\x00"))
	// A child of this process must not inherit the file while it is open for writing, so cp makes the one to run.
	Must(t, os.WriteFile(p.Path("patched"), program, 0o755))
	p.Binary = p.Path("fluent-bit")
	Must(t, exec.Command("cp", p.Path("patched"), p.Binary).Run())
	return version
}

func TestAVersionBeforeTheFloorIsRefused(t *testing.T) {
	p := newPipeline(t)
	version := withVersion(t, p, "3.2.0")
	wantRefusal(t, configure(p, Filter("sampling", "interval 2")).Launch(), "3.2.3 to 5.1, and this is "+version)
}

func TestANewerMinorVersionIsTestedAndNamed(t *testing.T) {
	p := newPipeline(t)
	version := withVersion(t, p, "5.9.0")
	flb := configure(p, Filter("transaction", "group_by n")).Start()
	p.Dial().SendJSON("app", `{"n":1}`)
	flb.Stop()
	wantJSON(t, p.Output(), `{"complete":false,"reason":"shutdown","duration":0,"recs":[{"n":1}]}`)
	wantLogged(t, flb, "Fluent Bit "+version+" is newer than those that this Weir knows", "pausing emitter_for_transaction_0")
}

func TestActiveMeansWhatItDoesToTheHost(t *testing.T) {
	t.Parallel()
	for value, passed := range map[string]int{"false": 4, "0": 4, "false # off for now": 2, "off": 2} {
		t.Run(value, func(t *testing.T) {
			p, flb, client := startWith(t, Filter("sampling", "interval 2", "Active "+value))
			client.SendJSON("app", numbered(1, 4)...)
			flb.Reload()
			p.Dial().SendJSON("app", numbered(5, 8)...)
			flb.Stop()
			wantEqual(t, "passed", len(p.Output()), 2*passed)
			wantEqual(t, "warns", strings.Contains(flb.Log(), "this filter is active"), passed == 2)
		})
	}
}

func TestALoneOutputStillNeedsNoMatch(t *testing.T) {
	p := newPipeline(t)
	flb := p.Classic(Service, ForwardInput, Filter("count_window", "size 2", "keep_input false"), Filter("sampling", "interval 1"),
		strings.Replace(FileOutput, "match *\n", "", 1)).Start()
	p.Dial().SendJSON("app", numbered(1, 3)...)
	flb.Stop()
	wantJSON(t, p.Output(), `{"size":2,"window":[{"n":1},{"n":2}]}`, `{"n":3}`)
}

func TestAnUnknownVersionIsRefusedAsAFilterAndWorksAsAnOutput(t *testing.T) {
	p := newPipeline(t)
	future := withVersion(t, p, "9.0.0")
	wantRefusal(t, configure(p, Filter("sampling", "interval 2")).Launch(),
		"the filter form knows Fluent Bit 3.2.3 to 5.1, and this is "+future, "use the output form (out_sampling.so)")
	configure(p, asOutput.section("sampling", "interval 2")).Start()
	p.Dial().SendJSON("app", numbered(1, 2)...)
	wantJSON(t, asOutput.await(t, p, "app", 1), `{"n":2}`)
}

func TestRegistrationWritesNothingOutOfBounds(t *testing.T) {
	p := newPipeline(t)
	valgrind, err := exec.LookPath("valgrind")
	if err != nil || testing.Short() {
		t.Skip("SKIPPED: this needs valgrind, and is not short")
	}
	p.Env["GODEBUG"] = "cpu.rdtscp=off" // on some processors valgrind offers that instruction, and cannot run it
	// A dry run registers the plugins and starts nothing.
	command := configure(p, Output("sampling", "interval 2")).Command("--dry-run")
	command.Path, command.Args = valgrind, append([]string{valgrind, "--undef-value-errors=no", "--soname-synonyms=somalloc=NONE"}, command.Args...)
	flb := Launch(t, command)
	// Valgrind needs seconds of CPU for what takes milliseconds, and shares the cores with the other tests.
	Within(t, 5*Patience, "valgrind ends", func() bool { return !flb.Running() })
	wantEqual(t, "exit status", flb.Wait(), 0)
	wantLogged(t, flb, "ERROR SUMMARY")
	// Valgrind cannot follow Go's own stacks, so only the host's heap is of interest.
	if found := regexp.MustCompile(`(?s)Invalid write[^\n]*(\n==\d+== +\S[^\n]*)*? bytes (after|before) a block`).FindString(flb.Log()); found != "" {
		t.Error(found)
	}
}
