package soak

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// matrixRun is one pipeline that is taken through a case.
type matrixRun struct {
	account
	t          *testing.T
	pipeline   *Pipeline
	flb        *Process
	started    []*Process
	sender     *Sender
	collectors []*Collector // the last is the one that fails

	sent   int
	pauses Pauses
	// order is the numbers in the first doormanBytes of the doorman's file.
	order        []int
	doormanBytes int
	// ending is set while the outage is to last, however often a result is refused.
	ending atomic.Bool
	// stuck is set once a wait has been in vain. The run then has a fault, and waits no more.
	stuck bool

	memory, disk int // the peaks, in bytes
	measured     time.Time
}

// run sets the result even if the test ends early.
func (c matrixCase) run(t *testing.T, withWeir bool, result *outcome) {
	r := &matrixRun{account: account{matrixCase: c, withWeir: withWeir}, t: t, pipeline: New(t)}
	defer func() {
		*result = outcome{lost: len(r.find(r.missing)), lostByWeir: len(r.find(r.lostByWeir)), givenUp: len(r.find(r.givenUp)), countedTwice: len(r.find(r.countedTwice)), memory: r.memory, disk: r.disk}
	}()
	r.connect()
	r.start(c.patience())
	r.sendUpTo(calmRecords, false)
	r.settle()
	r.disturb()
	r.settle()
	r.sendUpTo(records, false)
	r.settle()
	r.stop()
	// What is in a store_file, or in chunks from before the event, comes after another start.
	if !c.has("no_journal") && !r.none(0, r.lostByWeir) {
		r.start("100ms")
		r.catchUp(r.lostByWeir, 0)
		r.stop()
	}
	if faults := r.faults(); len(faults) > 0 {
		t.Errorf("%s; Weir logged %q", strings.Join(faults, "; "), r.lossesLogged())
	}
	logged := 0
	for _, line := range r.lossesLogged() {
		results, _ := strconv.Atoi(strings.Fields(line)[0])
		logged += results
	}
	if givenUp := r.find(r.givenUp); len(givenUp) > logged*map[bool]int{true: 1, false: requestLines}[c.has("hold")] || len(givenUp) > 0 && len(r.find(r.missing)) > outageRecords {
		t.Errorf("the output gave up on %v, and Weir logged %d results", givenUp, logged)
	}
}

var lossLine = regexp.MustCompile(`\[error\] \[filter:\S+ (.*\blost\b.*)`)

func (r *matrixRun) lossesLogged() (lines []string) {
	for _, flb := range r.started {
		for _, match := range lossLine.FindAllStringSubmatch(flb.Log(), -1) {
			lines = append(lines, match[1])
		}
	}
	return lines
}

// mostRefusals ends an outage early for an output that gives up, so that Weir, which offers a result three times, need lose none.
const mostRefusals = 3

func (r *matrixRun) connect() {
	r.collectors = []*Collector{NewLimitedCollector(r.t, r.limits(), r.take, func(tag string, chunk []byte) {
		r.refused.Take(tag, chunk)
		if ofRecord, ofReport := r.refused.MostCopies(); r.has("one_retry") && !r.ending.Load() && max(ofRecord, ofReport) >= mostRefusals {
			r.collectors[0].Down.Store(false)
		}
	})}
	if r.has("one_down") {
		r.collectors = append(r.collectors, NewCollector(r.t, func(string, []byte) {}))
	}
	r.sender = r.pipeline.Sender(r.input())
	r.sender.Timeout = 5 * time.Second
	r.pipeline.Write("entered", "")
}

func (r *matrixRun) start(patience string) {
	var plugins []Options
	if r.withWeir {
		plugins = append(plugins, r.plugin(patience))
	}
	r.flb = r.pipeline.Configure(r.config(r.collectors, plugins...)).Start()
	r.started = append(r.started, r.flb)
}

// disturb brings the outage and, at its end, the event.
func (r *matrixRun) disturb() {
	const shortestOutage, grace = 4 * time.Second, 3 * time.Second
	failing, outage, began := r.collectors[len(r.collectors)-1], !r.has("up"), time.Now()
	failing.Down.Store(outage)
	r.sendUpTo(calmRecords+outageRecords, outage)
	r.disturbed = r.sent
	r.watch("the outage has lasted", func() bool { return !outage || time.Since(began) > shortestOutage })
	if !r.has("down") {
		r.catchUp(r.lostInPassing, 0)
	}
	r.notePause()
	r.ending.Store(true)
	failing.Down.Store(outage)
	switch r.value(eventFactor) {
	case "stop":
		r.stop()
	case "kill":
		r.flb.Kill()
		for _, n := range r.order[r.readDoorman()-batchRecords:] {
			r.doubtful[n] = true
		}
	case "reload":
		// Fluent Bit itself does not end a reload while an output that never gives up is down.
		defer time.AfterFunc(2*grace, func() { failing.Down.Store(false) }).Stop()
		r.flb.Reload()
	}
	failing.Down.Store(false)
	r.ending.Store(false)
	if !r.has("run_on") {
		r.pauses = Pauses{} // a new pipeline counts its own
	}
	r.sender.Disconnect()
	if !r.flb.Running() {
		r.start(r.patience())
	}
}

// settle waits until the input runs, and all that need not wait has arrived.
func (r *matrixRun) settle() {
	r.catchUp(func(n int) bool { return r.neverEntered(n) || r.lostInPassing(n) }, 0)
	r.watch("the input runs", func() bool { return !r.notePause() })
}

func (r *matrixRun) stop() {
	r.flb.Signal(syscall.SIGTERM)
	r.watch("Fluent Bit exits", func() bool { return !r.flb.Running() })
	if status := r.flb.Wait(); status != 0 {
		r.t.Fatalf("exit status %d", status)
	}
	r.readDoorman()
}

// catchUp waits until no record from the first on has a fault. If that is in vain, the run's end will name them.
func (r *matrixRun) catchUp(has func(n int) bool, first int) {
	r.stuck = r.stuck || !r.wait(Patience/2, func() bool { return r.none(first, has) })
}

func (r *matrixRun) watch(what string, holds func() bool) {
	if !r.wait(Patience, holds) {
		r.t.Fatalf("gave up waiting until %s, after %d records; still running: %v", what, r.sent, r.flb.Running())
	}
}

// wait measures until the condition holds, or Fluent Bit has ended, or nothing has entered or arrived for quiet.
func (r *matrixRun) wait(quiet time.Duration, holds func() bool) bool {
	moved, moves := time.Now(), 0
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		running := r.flb.Running()
		if now := r.readDoorman() + r.taken.Total() + r.copies.Total(); now != moves {
			moved, moves = time.Now(), now
		}
		if time.Since(r.measured) > 100*time.Millisecond {
			r.memory = max(r.memory, r.flb.PeakMemory())
			r.disk, r.measured = max(r.disk, folderSize(r.pipeline.Path("state"))+folderSize(r.pipeline.Path("held"))), time.Now()
		}
		if holds() {
			return true
		}
		if !running || time.Since(moved) > quiet {
			return false
		}
		time.Sleep(pause)
	}
}

func folderSize(folder string) (size int) {
	// Files come and go meanwhile, and the folder may not exist.
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err == nil && info.Mode().IsRegular() {
			size += int(info.Size())
		}
		return nil
	})
	return size
}
