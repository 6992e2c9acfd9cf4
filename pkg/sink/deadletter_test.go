package sink_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record/recordtest"
	"weir/pkg/sink"
)

type log struct {
	t     *testing.T
	mu    sync.Mutex
	lines string
}

func newLog(t *testing.T) *log { return &log{t: t} }

func (l *log) options(folder string, timeout time.Duration) sink.Options {
	notice := func(message string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.lines += message + "\n"
	}
	return sink.Options{Timeout: timeout, Metadata: true, DeadLetterDir: folder, Notice: notice,
		Problem: func(kind string, detail any) { notice(fmt.Sprint(kind, ": ", detail)) }}
}

func (l *log) want(texts ...string) {
	l.t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, text := range texts {
		if !strings.Contains(l.lines, text) {
			l.t.Errorf("the log lacks %q:\n%s", text, l.lines)
		}
	}
}

// choosy is a receiver that takes what its rule lets through, and a sink that sends to it.
type choosy struct {
	sink.Sink
	t      *testing.T
	target sink.Target
	log    *log
	folder string

	mu    sync.Mutex
	rule  func(message) bool
	names []string
}

var nameInEntry = regexp.MustCompile(`<\w+>`)

func newChoosy(t *testing.T, refuse answer, timeout time.Duration, rule func(message) bool) *choosy {
	t.Parallel()
	listener, err := net.Listen("tcp", loopback)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	c := &choosy{t: t, rule: rule, log: newLog(t), folder: filepath.Join(t.TempDir(), "letters")}
	c.target = sink.Target{Network: "tcp", Address: listener.Addr().String()}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go c.serve(conn, refuse)
		}
	}()
	c.start(timeout)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func (c *choosy) start(timeout time.Duration) {
	opened, err := c.target.Open(c.log.options(c.folder, timeout))
	must(c.t, err)
	c.Sink = opened
}

func (c *choosy) serve(conn net.Conn, refuse answer) {
	defer conn.Close()
	for reader := msgp.NewReader(conn); ; {
		m, err := readMessage(reader)
		if err != nil {
			return
		}
		reply := refuse
		c.mu.Lock()
		if c.rule(m) {
			reply = ack
			c.names = append(c.names, nameInEntry.FindAllString(m.entries, -1)...)
		}
		c.mu.Unlock()
		if !reply(conn, m.chunk) {
			return
		}
	}
}

func (c *choosy) setRule(rule func(message) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rule = rule
}

func (c *choosy) taken() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.names, "")
}

func (c *choosy) letters() []string {
	paths, err := filepath.Glob(filepath.Join(c.folder, "*"))
	must(c.t, err)
	return paths
}

func (c *choosy) want(taken string, letters int) {
	c.t.Helper()
	if c.taken() != taken || len(c.letters()) != letters {
		c.t.Errorf("taken: %s, set aside: %d; want %s and %d", c.taken(), len(c.letters()), taken, letters)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func named(name string, size int) string {
	return fmt.Sprintf(`{"name":"<%s>","text":"%s"}`, name, strings.Repeat("x", size))
}

func anything(message) bool     { return true }
func nothing(message) bool      { return false }
func onlyProbes(m message) bool { return m.probe }
func noPoison(m message) bool   { return !strings.Contains(m.entries, "poison") }

func upTo(size int) func(message) bool {
	return func(m message) bool { return len(m.entries)+m.padding <= size }
}

func TestABatchOverTheReceiversLimitArrivesInParts(t *testing.T) {
	c := newChoosy(t, hangUp, patient, upTo(2500))
	must(t, send(c, named("a", 1000), named("b", 1000), named("c", 1000), named("d", 1000), named("e", 1000)))
	c.want("<a><b><c><d><e>", 0)
}

func TestARecordOverTheLimitIsKeptPrivatelyAndArrivesOnceTheLimitIsRaised(t *testing.T) {
	c := newChoosy(t, hangUp, patient, upTo(2500))
	must(t, send(c, named("a", 10), named("big", 3000), named("huge", 9000), named("b", 10)))
	must(t, c.Close())
	c.want("<a><b>", 2)
	c.log.want("is set aside", c.letters()[0], "Buffer_Max_Size", "2 in "+c.folder)
	for path, want := range map[string]os.FileMode{c.folder: 0o700, c.letters()[0]: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	c.setRule(anything)
	c.start(patient)
	eventually(t, "the folder is empty", func() bool { return len(c.letters()) == 0 })
	c.want("<a><b><big><huge>", 0)
}

func TestARecordThatIsRefusedForItsContentsHoldsUpNoOther(t *testing.T) {
	for name, refuse := range map[string]answer{"by hanging up": hangUp, "by silence": silence} {
		t.Run(name, func(t *testing.T) {
			c := newChoosy(t, refuse, 300*time.Millisecond, noPoison)
			for _, bodies := range [][]string{{named("a", 0), named("poison", 0), named("b", 0)}, {named("poison", 0)}, {named("poison", 0)}, {named("c", 0)}} {
				eventually(t, "the chunk is taken", func() bool { return send(c, bodies...) == nil })
			}
			// A timeout on a busy machine may repeat a record.
			if got := slices.Compact(nameInEntry.FindAllString(c.taken(), -1)); strings.Join(got, "") != "<a><b><c>" || len(c.letters()) < 3 {
				t.Errorf("taken: %v, set aside: %d", got, len(c.letters()))
			}
		})
	}
}

func TestAnOutageSetsNothingAside(t *testing.T) {
	c := newChoosy(t, hangUp, patient, nothing)
	for range 50 {
		if send(c, named("a", 0)) == nil {
			t.Fatal("a chunk counts as delivered")
		}
	}
	c.setRule(anything)
	must(t, send(c, named("a", 0)))
	c.want("<a>", 0)
}

func TestAnOutageAmongThePartsOfABatchRepeatsNone(t *testing.T) {
	c := newChoosy(t, hangUp, patient, nothing)
	c.setRule(func(m message) bool { return upTo(1500)(m) && len(c.names) < 2 })
	bodies := []string{named("a", 1000), named("b", 1000), named("c", 1000)}
	if send(c, bodies...) == nil {
		t.Fatal("a chunk counts as delivered")
	}
	c.setRule(anything)
	must(t, send(c, bodies...))
	must(t, send(c, bodies...))
	c.want("<a><b><c><a><b><c>", 0)
}

// Fluentd behaves so while its buffer is full.
func TestAReceiverThatOnlyAnswersProbesGetsEveryRecordLater(t *testing.T) {
	c := newChoosy(t, hangUp, patient, onlyProbes)
	var bodies []string
	for n := range 100 {
		bodies = append(bodies, named(fmt.Sprint(n), 0))
	}
	for range 20 {
		if send(c, bodies...) == nil {
			t.Fatal("a whole chunk was set aside")
		}
	}
	c.setRule(anything)
	must(t, send(c, bodies...))
	eventually(t, "the folder is empty", func() bool { return len(c.letters()) == 0 })
	got := nameInEntry.FindAllString(c.taken(), -1)
	slices.Sort(got)
	if len(got) != 100 || len(slices.Compact(got)) != 100 {
		t.Errorf("taken: %s", c.taken())
	}
}

func TestRefusedMetadataNamesTheOption(t *testing.T) {
	c := newChoosy(t, hangUp, patient, onlyProbes)
	must(t, c.Send([]byte("app"), []byte("\x92\x92"+eventTime+"\x81\xa1m\x01"+recordtest.Pack(`{"n":1}`))))
	c.log.want("sink_metadata false")
}

// fill leaves a letter of an earlier run that is as large as the folder may be.
func (c *choosy) fill(name string) (path string) {
	must(c.t, c.Close())
	path = filepath.Join(c.folder, name)
	must(c.t, os.Mkdir(c.folder, 0o700))
	must(c.t, os.WriteFile(path, nil, 0o600))
	must(c.t, os.Truncate(path, 64<<20))
	c.start(patient)
	return path
}

func TestAFullFolderLosesItsOldestHopelessRecord(t *testing.T) {
	c := newChoosy(t, hangUp, patient, upTo(500))
	oldest := c.fill("1-too-large.msgpack")
	must(t, send(c, named("big", 1000), named("a", 0)))
	c.want("<a>", 1)
	c.log.want("is deleted: " + oldest)
}

func TestAFullFolderKeepsWhatMayStillBeTaken(t *testing.T) {
	c := newChoosy(t, hangUp, patient, upTo(500))
	c.fill("1.msgpack")
	if err := send(c, named("big", 1000)); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Errorf("got %v", err)
	}
	c.want("", 1)
}

func TestNothingIsSetAsideThroughALink(t *testing.T) {
	c := newChoosy(t, hangUp, patient, upTo(500))
	must(t, os.Symlink(t.TempDir(), c.folder))
	if err := send(c, named("big", 1000)); err == nil || !strings.Contains(err.Error(), "sink_dead_letter_dir") {
		t.Errorf("got %v", err)
	}
	c.want("", 0)
}
