package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func weir(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := command(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func (o outcome) want(t *testing.T, status int, stdout string, inStderr ...string) {
	t.Helper()
	if o.status != status || o.stdout != stdout || len(inStderr) == 0 && o.stderr != "" {
		t.Errorf("got %+v\nwant status %d and\n%s", o, status, stdout)
	}
	for _, text := range inStderr {
		if !strings.Contains(o.stderr, text) {
			t.Errorf("stderr lacks %q:\n%s", text, o.stderr)
		}
	}
}

func numberedLines(count int) string {
	var lines strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&lines, `{"n":%d}`+"\n", n)
	}
	return lines.String()
}

func fileOf(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "in.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var passAll = []string{"run", "-F", "sampling", "-p", "interval=1"}

func TestRunChainsPluginsInOrder(t *testing.T) {
	weir(numberedLines(5), "run", "-F", "sampling", "-p", "interval=2", "--filter=Count-Window", "--prop", "size=2").
		want(t, exitOK, `{"n":2}`+"\n"+`{"n":4}`+"\n"+`{"size":2,"window":[{"n":2},{"n":4}]}`+"\n")
}

func TestRunTagsAndMatches(t *testing.T) {
	got := weir(numberedLines(2), "run", "-T", "-t", "web", "-F", "count_window", "-p", "size=2",
		"-F", "sampling", "-m", "web", "-p", "interval=9")
	if !strings.HasPrefix(got.stdout, `{"tag":"window.web","time":`) || strings.Count(got.stdout, "\n") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestEachFileIsADocument(t *testing.T) {
	weir("{\"n\":3}\n", "run", fileOf(t, numberedLines(1)), "-F", "transaction", "-p", "timeout=document", "-p", "end=n 9", "-").
		want(t, exitOK, `{"complete":false,"reason":"document","duration":0,"recs":[{"n":1}]}`+"\n"+
			`{"complete":false,"reason":"document","duration":0,"recs":[{"n":3}]}`+"\n")
}

func TestInputAsEditorsSaveItGivesTheSameResult(t *testing.T) {
	const clean = `{"b":"é","a":[1.5,9007199254740993]}` + "\n{}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range []string{
		clean, "\ufeff" + clean, utf16, strings.TrimSpace(clean), strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " \n\n\t"),
	} {
		weir("", append(passAll, fileOf(t, input))...).want(t, exitOK, clean)
	}
}

func TestBadLinesAreReportedAndTheRestIsProcessed(t *testing.T) {
	deep := strings.Repeat("[", 200) + strings.Repeat("]", 200)
	weir("{\"n\":1}\n\n{oops\n"+deep+"\n"+strings.Repeat("x", longestLine+1)+"\n{\"n\":2} x\n{\"n\":3}", passAll...).want(t, exitInput, "{\"n\":1}\n{\"n\":3}\n",
		"stdin:3: not JSON", "stdin:4: nested more than 128 deep", "stdin:5: longer than 64 MB", "stdin:6: not JSON")
	weir(strings.Repeat("x\n", 25), passAll...).want(t, exitInput, "", "stdin:20: not JSON", "5 more lines were skipped")
	weir("", append(passAll, "absent.jsonl", fileOf(t, "{}"))...).want(t, exitInput, "{}\n", "absent.jsonl: no such file")
}

func TestJSONThatIsNoObjectGoesOnWithAWarning(t *testing.T) {
	weir("\"text\"\n[1]\n", "run", "-F", "sampling", "-p", "interval=5").want(t, exitOK, "\"text\"\n[1]\n", "body is not a map")
}

func TestWrongUsage(t *testing.T) {
	for message, args := range map[string][]string{
		"name at least one plugin":                         {"run"},
		"they are count_window, numeric_counter, sampling": {"run", "-F", "grep"},
		"put it after the -F":                              {"run", "-p", "a=b"},
		"write OPTION=VALUE":                               {"run", "-F", "sampling", "-p", "interval"},
		`sampling_1: option interval "0": must be a whole`: append(passAll, "-F", "sampling", "-p", "interval=0"),
		"sampling_0 uses it too":                           append(passAll, "-p", "store_file=s", "-F", "sampling", "-p", "interval=1", "-p", "store_file=s"),
		`unknown command "frobnicate"`:                     {"frobnicate"},
		`"lua" is not a plugin`:                            {"help", "lua"},
		"Available Commands":                               {},
	} {
		weir("", args...).want(t, exitUsage, "", message)
	}
}

func TestResultsComeWhileAPipeIsOpenAndSilent(t *testing.T) {
	stdin, feed := io.Pipe()
	results, stdout := io.Pipe()
	done := make(chan int)
	go func() {
		done <- command([]string{"run", "-F", "transaction", "-p", "group_by=n", "-p", "timeout=10ms"}, stdin, stdout, io.Discard)
	}()
	fmt.Fprint(feed, "{\"n\":1}\n{\"n\":") // a line that is not yet whole holds nothing back
	giveUp := time.AfterFunc(time.Minute, func() { stdout.Close() })
	defer giveUp.Stop()
	if line, err := bufio.NewReader(results).ReadString('\n'); line != `{"complete":true,"duration":0,"recs":[{"n":1}]}`+"\n" {
		t.Errorf("got %q, %v", line, err)
	}
	feed.Close()
	<-done
}

func TestStateAndStatisticsLastFromRunToRun(t *testing.T) {
	folder := t.TempDir()
	args := []string{"run", "-F", "count_window", "-p", "size=3", "-p", "keep_input=no", "-p", "store_file=" + folder + "/state", "-p", "stats_dir=" + folder}
	weir(numberedLines(2), args...).want(t, exitOK, "")
	weir(numberedLines(1), args...).want(t, exitOK, `{"size":3,"window":[{"n":1},{"n":2},{"n":1}]}`+"\n")
	if got := weir("", "report", folder); got.status != exitOK || !strings.Contains(got.stdout, "count_window_0") {
		t.Errorf("got %+v", got)
	}
}

func TestAReplayLetsNoKeyCloseAnother(t *testing.T) {
	weir(`{"k":"a","t":100}`+"\n"+`{"k":"b","t":1000}`+"\n"+`{"k":"a","t":101}`+"\n",
		"run", "-F", "transaction", "-p", "group_by=k", "-p", "time_field=t", "-p", "timeout=5s", "-p", "combined_output=on").
		want(t, exitOK, `{"complete":true,"duration":1000,"k":"a","t":[100,101]}`+"\n"+`{"complete":true,"duration":0,"k":"b","t":1000}`+"\n")
}

func TestProgressIsErasedByAMessageAndShownOnlyOnATerminal(t *testing.T) {
	var screen strings.Builder
	messages := newConsole(&screen)
	messages.shown = time.Time{}
	messages.progress("a.jsonl", 1, 4<<20)
	messages.showsProgress = true
	messages.progress("a.jsonl", 1<<20, 4<<20)
	messages.printf("hello")
	if want := eraseLine + `"a.jsonl": 25% of 4 MB` + eraseLine + "weir: hello\n"; screen.String() != want {
		t.Errorf("got %q", screen.String())
	}
}
