package sink_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/pkg/record/recordtest"
	"weir/pkg/sink"
)

func TestTargets(t *testing.T) {
	for text, want := range map[string]string{
		"stdout": "stdout ", "STDOUT": "stdout ",
		"file:out.jsonl": "file out.jsonl", "File:/a/B:c": "file /a/B:c", "file:///a/b": "file /a/b",
		"forward://127.0.0.1:5": "tcp 127.0.0.1:5", "forward://localhost/": "tcp localhost:24224",
		"forward://[::1]:5": "tcp [::1]:5", "forward://[::1]": "tcp [::1]:24224",
		"forward+unix:///a/b.sock": "unix /a/b.sock",
	} {
		if got, err := sink.ParseTarget(text); err != nil || got.Network+" "+got.Address != want {
			t.Errorf("%s is %v (%v), want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "stderr", "stdout:x", "file:", "/a/b", "tcp://localhost:5", "forward+unix://", "forward://", "forward://:5", "forward://::1",
		"forward://localhost:0", "forward://localhost:65536", "forward://localhost:http", "forward://localhost/tag", "forward://me@localhost",
	} {
		if got, err := sink.ParseTarget(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

func open(t *testing.T, target sink.Target, timeout time.Duration) sink.Sink {
	t.Helper()
	opened, err := target.Open(newLog(t).options(t.TempDir(), timeout))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, opened.Close()) })
	return opened
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func send(to sink.Sink, bodies ...string) error {
	return to.Send([]byte("app"), []byte(recordtest.Entries(bodies...)))
}

func expectLines(t *testing.T, path string, bodies ...string) {
	t.Helper()
	want := ""
	for _, body := range bodies {
		want += `{"tag":"app","time":1.000000000,"record":` + body + "}\n"
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s has %.300q (%v), want %.300q", filepath.Base(path), got, err, want)
	}
}

func TestAFileIsAppendedToAndFollowsRotation(t *testing.T) {
	target := sink.Target{Network: "file", Address: filepath.Join(t.TempDir(), "new", "out")}
	path := target.Address
	must(t, send(open(t, target, 0), `{"n":1}`))
	file := open(t, target, 0)
	must(t, send(file, `{"n":2}`))
	must(t, os.Rename(path, path+".1"))
	must(t, send(file, `{"n":3}`))
	expectLines(t, path+".1", `{"n":1}`, `{"n":2}`)
	expectLines(t, path, `{"n":3}`)
	must(t, os.Truncate(path, 0))
	must(t, send(file, `{"n":4}`))
	expectLines(t, path, `{"n":4}`)
	must(t, os.RemoveAll(filepath.Dir(path)))
	must(t, send(file, `{"n":5}`))
	expectLines(t, path, `{"n":5}`)
}

func TestAFileThatCannotOpenIsRefusedAtOnce(t *testing.T) {
	if _, err := (sink.Target{Network: "file", Address: t.TempDir()}).Open(sink.Options{}); !errors.Is(err, syscall.EISDIR) {
		t.Errorf("got %v", err)
	}
}

func TestAPartialWriteIsTakenBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	file := open(t, sink.Target{Network: "file", Address: path}, 0)
	long := `{"text":"` + strings.Repeat("x", 1<<20) + `"}`
	must(t, send(file, long))

	// A limit on the size of files cuts a write as a full disk does. It is high, since go test writes files too.
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(len(long)) + 110, Max: usual.Max}))
	err := send(file, `{"n":2}`, `{"n":3}`)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if !errors.Is(err, syscall.EFBIG) {
		t.Fatalf("got %v", err)
	}
	expectLines(t, path, long)
	must(t, send(file, `{"n":2}`, `{"n":3}`))
	expectLines(t, path, long, `{"n":2}`, `{"n":3}`)
}

func TestStdoutGetsShortAndLongLinesWhole(t *testing.T) {
	captured, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	must(t, err)
	defer captured.Close()
	usual, err := syscall.Dup(syscall.Stdout)
	must(t, err)
	must(t, syscall.Dup3(int(captured.Fd()), syscall.Stdout, 0))
	stdout, err := sink.Target{Network: "stdout"}.Open(sink.Options{})
	must(t, errors.Join(syscall.Dup3(usual, syscall.Stdout, 0), syscall.Close(usual), err))

	bodies := []string{`{"n":1}`, `{"text":"` + strings.Repeat("x", 10_000) + `"}`, `{"n":2}`}
	must(t, errors.Join(send(stdout, bodies...), stdout.Close()))
	expectLines(t, captured.Name(), bodies...)
}
