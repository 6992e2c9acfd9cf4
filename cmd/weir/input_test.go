package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"weir/cmd/weir/internal/logfile"
)

// asEditorsSaveIt returns the same lines with other endings, encodings and blank lines.
func asEditorsSaveIt(t *testing.T, clean string) []string {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	return []string{
		clean, "\ufeff" + clean, utf16, strings.TrimSuffix(clean, "\n"),
		strings.ReplaceAll(clean, "\n", "\r\n"), "\n \n" + strings.ReplaceAll(clean, "\n", "\n\t\n"),
	}
}

const criLines = `2026-01-15T09:00:00.5Z stdout P hel
2026-01-15T09:00:01Z stderr F  two  spaces
2026-01-15T11:00:02+02:00 stdout F lo
2026-01-15T09:00:03Z stdout F
2026-01-15T09:00:04Z stdout P cut
`

const dockerLines = `{"log":"hel","stream":"stdout","time":"2026-01-15T09:00:00.5Z"}
{"log":"\u003cb\u003e\n","stream":"stderr","attrs":{"a":"b"},"time":"2026-01-15T09:00:01Z"}
{"log":"lo\n","stream":"stdout","time":"2026-01-15T09:00:02Z"}
`

func TestEachLayoutGivesItsRecords(t *testing.T) {
	const two = `{"b":"é","a":[1.5,9007199254740993]}` + "\n{}\n"
	for name, c := range map[string]struct{ format, input, want string }{
		"lines":            {"jsonl", two, two},
		"an array":         {"jsonl", `[{"b":"é","a":[1.5,9007199254740993]}, {}]` + "\n", two},
		"an array a line":  {"jsonl", `[{"b":"é","a":[1.5,9007199254740993]}]` + "\n[]\n[{}]\n", two},
		"a pretty array":   {"jsonl", "[\n  {\n    \"b\": \"é\",\n    \"a\": [\n1.5,\n9007199254740993\n]\n  },\n  {}\n]\n", two},
		"pretty objects":   {"jsonl", "{\n\"b\": \"é\",\n\"a\": [1.5, 9007199254740993]\n}\n{\n}\n", two},
		"a wrapped object": {"jsonl", "{ \"b\": \"é\"\n, \"a\": [1.5, 9007199254740993] }\n{}\n", two},
		"an empty array":   {"jsonl", "[]\n", ""},
		"text":             {"TEXT", " a \"b\"\n{}\n", `{"log":" a \"b\""}` + "\n" + `{"log":"{}"}` + "\n"},
		"Docker's log": {"docker", dockerLines, `{"log":"<b>\n","stream":"stderr","attrs":{"a":"b"},"time":"2026-01-15T09:00:01Z"}
{"log":"hello\n","stream":"stdout","time":"2026-01-15T09:00:00.5Z"}
`},
		"a container's log": {"cri", criLines, `{"time":"2026-01-15T09:00:01Z","stream":"stderr","_p":"F","log":" two  spaces"}
{"time":"2026-01-15T09:00:00.5Z","stream":"stdout","_p":"P","log":"hello"}
{"time":"2026-01-15T09:00:03Z","stream":"stdout","_p":"F","log":""}
{"time":"2026-01-15T09:00:04Z","stream":"stdout","_p":"P","log":"cut"}
`},
	} {
		t.Run(name, func(t *testing.T) {
			for _, input := range asEditorsSaveIt(t, c.input) {
				weir(input, append(passAll, "--format", c.format)...).want(t, exitOK, c.want)
			}
			weir("", append(passAll, "--format", c.format, gzipFile(t, c.input))...).want(t, exitOK, c.want)
		})
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	fmt.Fprint(writer, text)
	writer.Close()
	return packed.String()
}

func gzipFile(t *testing.T, content string) string {
	return writeFile(t, filepath.Join(t.TempDir(), "in.GZ"), gzipped(content))
}

func writeFile(t *testing.T, path, content string) string {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLargeInputsCrossPieces(t *testing.T) {
	lines := numberedLines(100_000) + `{"long":"` + strings.Repeat("x", 1<<20) + "\"}\n{}\n"
	array := "[" + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",") + "]"
	for _, input := range []string{lines, array} {
		got := weir("", append(passAll, fileOf(t, input))...)
		if got.status != exitOK || got.stdout != lines {
			t.Errorf("status %d, %d bytes of %d\n%s", got.status, len(got.stdout), len(lines), got.stderr)
		}
	}
}

func TestACRIRecordHasItsOwnTimestamp(t *testing.T) {
	got := weir(criLines, append(passAll, "--format=cri", "-T")...)
	if !strings.HasPrefix(got.stdout, `{"tag":"log","time":1768467601.000000000,`) {
		t.Errorf("got %+v", got)
	}
}

func TestAFileOfAnotherFormatGetsOneMessage(t *testing.T) {
	for _, c := range []struct{ format, input, advice string }{
		{"jsonl", strings.Repeat(criLines, 10), "--format cri"},
		{"jsonl", strings.Repeat(`10.0.0.1 - - [15/Jan/2026:09:00:00 +0000] "GET / HTTP/1.1" 200 5`+"\n", 50), "--format text"},
		{"jsonl", strings.Repeat("[Thu Jan 15 09:00:00 2026] [error] oops\n", 50), "--format text"},
		{"jsonl", strings.Repeat("{'a': 1}\n", 50), "--format text"},
		{"jsonl", gzipped(numberedLines(5000)), "ends in .gz"},
		{"jsonl", "PK\x03\x04\n\x00\n", "is not text"},
		{"cri", strings.Repeat(dockerLines, 10), "--format docker"},
		{"cri", numberedLines(50), "--format jsonl"},
		{"cri", "a\nb\n", "--format text"},
	} {
		got := weir(c.input, append(passAll, "--format", c.format)...)
		if got.status != exitInput || strings.Count(got.stderr, "\n") != 1 || !strings.Contains(got.stderr, c.advice) {
			t.Errorf("%.30q: want %q, got status %d and %s", c.input, c.advice, got.status, got.stderr)
		}
	}
}

func TestBadLinesAreReportedAndTheRestIsProcessed(t *testing.T) {
	deep := strings.Repeat("[", 200) + strings.Repeat("]", 200)
	weir("{\"n\":1}\n\n{oops\n"+deep+"\n"+strings.Repeat("x", logfile.LongestRecord+1)+"\n{\"n\":2} x\n{\"n\":3}", passAll...).
		want(t, exitInput, "{\"n\":1}\n{\"n\":3}\n",
			"stdin:3: not JSON", "stdin:4: nested more than 128 deep", "stdin:5: longer than 64 MB", "stdin:6: not JSON")
	weir("{}\n"+strings.Repeat("x\n", 25), passAll...).want(t, exitInput, "{}\n", "stdin:21: not JSON", "5 more lines were skipped")
	weir("Starting\nup\n{}\n", passAll...).want(t, exitInput, "{}\n", "stdin:1: not JSON", "1 more line")
	weir("{\"a\":\n{}\n{}\n", passAll...).want(t, exitInput, "{}\n{}\n", "stdin:1: not JSON: the value is cut short")
	weir("", append(passAll, "absent.jsonl", fileOf(t, "{}"))...).want(t, exitInput, "{}\n", "absent.jsonl: no such file")
}

func TestADamagedFileGivesWhatCameBeforeTheDamage(t *testing.T) {
	weir("[\n{},\n{\n\"a\": oops\n},\n{}\n]\n", passAll...).want(t, exitInput, "{}\n", "stdin:4: not JSON", "the rest of the file is skipped")
	weir("[\n{},\n", passAll...).want(t, exitInput, "{}\n", "cut short")
	weir("[\n{},\n{\"a\":1e999},\n{}]", passAll...).want(t, exitInput, "{}\n{}\n", "stdin:3: a number is too large")
	weir("[{},\n{\"a\":\""+strings.Repeat("x", 2*logfile.LongestRecord), passAll...).want(t, exitInput, "{}\n", "longer than 64 MB")

	packed := gzipped("{}\n")
	cut := writeFile(t, filepath.Join(t.TempDir(), "cut.gz"), packed[:len(packed)-4])
	weir("", append(passAll, cut)...).want(t, exitInput, "{}\n", "cut.gz: unexpected EOF")
	plain := writeFile(t, filepath.Join(t.TempDir(), "plain.gz"), numberedLines(9))
	weir("", append(passAll, plain)...).want(t, exitInput, "", "no gzip file")
}

func TestResultsComeWhileAPipeIsOpenAndSilent(t *testing.T) {
	// A record that is not yet whole holds nothing back.
	for _, start := range []string{"{\"n\":1}\n{\"n\":", "{\n \"n\": 1\n}\n{", `[{"n":1},`} {
		stdin, feed := io.Pipe()
		results, stdout := io.Pipe()
		done := make(chan int)
		go func() {
			done <- command([]string{"run", "-F", "transaction", "-p", "group_by=n", "-p", "timeout=10ms"}, stdin, stdout, io.Discard)
		}()
		fmt.Fprint(feed, start)
		giveUp := time.AfterFunc(time.Minute, func() { stdout.Close() })
		line, err := bufio.NewReader(results).ReadString('\n')
		if line != `{"complete":true,"duration":0,"recs":[{"n":1}]}`+"\n" {
			t.Errorf("%q gave %q, %v", start, line, err)
		}
		giveUp.Stop()
		feed.Close()
		<-done
	}
}

func TestAFileHappensAtOnce(t *testing.T) {
	file := writeFile(t, filepath.Join(t.TempDir(), "in"), strings.Repeat(`{"k":1,"text":"`+strings.Repeat("x", 1000)+`"}`+"\n", 900))
	got := weir("", "run", "-T", "-F", "sampling", "-p", "interval=300", file, file)
	lines := strings.Split(strings.TrimSpace(got.stdout), "\n")
	if len(lines) != 6 || lines[0] != lines[5] {
		t.Errorf("got %d lines, from %.60s to %.60s", len(lines), lines[0], lines[len(lines)-1])
	}
}

func TestLinesThatEndInCRAloneAreNamed(t *testing.T) {
	for format, clean := range map[string]string{"text": "a\nb\n", "cri": criLines, "docker": dockerLines, "jsonl": numberedLines(3)} {
		got := weir(strings.ReplaceAll(clean, "\n", "\r"), append(passAll, "--format", format)...)
		if got.stdout != "" || !strings.Contains(got.stderr, "end in CR alone") {
			t.Errorf("%s: got %+v", format, got)
		}
	}
}

func TestALineWithNaNIsTextAsInFluentBit(t *testing.T) {
	weir(`{"level":"error","a":[NaN,-Infinity]}`+"\n"+`{"level":"info","a":Infinity}`+"\n"+`{"level":"error","a":"NaN"}`+"\n",
		"run", "-F", "sampling", "-p", "interval=9", "-p", `keep=severity() == "error"`).
		want(t, exitOK, `{"log":"{\"level\":\"error\",\"a\":[NaN,-Infinity]}"}`+"\n"+`{"level":"error","a":"NaN"}`+"\n", "no JSON to Fluent Bit")
}

func TestAFolderGivesEachOfItsLogsOnce(t *testing.T) {
	pod := "log/pods/shop_web_" + strings.Repeat("0", 32) + "/app/"
	inFolderWith(t, map[string]string{
		pod + "0.log": "new\n", pod + "0.log.20260115-090000.gz": gzipped("old\n"), "log/syslog": "other\n", "log/containers/.hidden": "x\n",
		"plain/syslog": "a\n", "plain/syslog.2.gz": gzipped("b\n"), "plain/wtmp": "\x07\x00\x00\n", "plain/weir.yaml": "x\n", "empty/a.csv": "x\n",
	})
	if err := os.Symlink("../../"+pod+"0.log", "log/containers/web_shop_app-"+containerID+".log"); err != nil {
		t.Fatal(err)
	}
	asText := append(passAll, "--format", "text")
	weir("", append(asText, "log")...).want(t, exitOK, `{"log":"new"}`+"\n"+`{"log":"old"}`+"\n", `left out 1 of 3 files, such as "log/syslog"`)
	weir("", append(asText, "plain")...).want(t, exitOK, `{"log":"a"}`+"\n"+`{"log":"b"}`+"\n", "left out 2 of 4 files")
	weir("", append(asText, "empty")...).want(t, exitInput, "", "has no log files")
}
