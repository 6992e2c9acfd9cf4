package soak

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// outcome is what one run of a case measured.
type outcome struct {
	sent int
	// refused records never got past the input. dropped ones did, and then did not arrive.
	refused, dropped, repeated int
	// The peaks, and all that the output received, in bytes.
	memory, disk, received int
}

func (o outcome) lost() int { return o.refused + o.dropped }

func (o outcome) String() string {
	return fmt.Sprintf("of %d records %d lost at the input, %d after it, %d repeated; %.1f MB of memory, %.1f MB of disk",
		o.sent, o.refused, o.dropped, o.repeated, megabytes(o.memory), megabytes(o.disk))
}

func megabytes(size int) float64 { return float64(size) / (1 << 20) }

// matrixRun is one Fluent Bit that is taken through a case.
type matrixRun struct {
	matrixCase
	t        *testing.T
	use      matrixUse
	pipeline *Pipeline
	flb      *Process
	receipts *receipts
	outcome  outcome

	all, entered []bool
	// enteredBytes is how much of the doorman's file has been read.
	enteredBytes int
	allSent      chan struct{}
	// lastChange is when a new record last entered or anything arrived.
	lastChange time.Time
}

const (
	shortestOutage = 5 * time.Second
	// slowByteTime makes an output take 800 KB a second, which is less than is sent.
	slowByteTime = time.Second / 800_000
)

func (c matrixCase) run(t *testing.T, use matrixUse) outcome {
	records, over := c.traffic()
	r := &matrixRun{matrixCase: c, t: t, use: use, pipeline: New(t), receipts: newReceipts(records), outcome: outcome{sent: records},
		all: slices.Repeat([]bool{true}, records), entered: make([]bool, records), allSent: make(chan struct{})}
	defer os.RemoveAll(r.pipeline.Dir) // now, since a test may make several runs
	failing := r.configure()
	r.flb = r.pipeline.Start()

	ctx, stopSending := context.WithCancel(t.Context())
	defer stopSending()
	go func() {
		defer close(r.allSent)
		sendAll(ctx, c.input.connect(r.pipeline.Dir, r.pipeline.Port), records, over)
	}()
	if failing != nil {
		r.awaitStandstill(failing)
		if c.outputs == deadOutput {
			r.stop()
		}
		failing.Down.Store(false)
	}
	if c.outputs != deadOutput {
		r.finish()
	} else if !r.complete() {
		r.flb = r.pipeline.Start()
		r.finish()
	}

	r.outcome.refused = records - r.receipts.countWanted(r.entered, func(int) bool { return true })
	r.outcome.dropped, r.outcome.repeated = use.missing(r.receipts, r.entered), r.receipts.repeated(r.all)
	return r.outcome
}

// configure returns the output that fails, if there is one.
func (r *matrixRun) configure() (failing *Collector) {
	counted := NewCollector(r.t, func(tag string, chunk []byte) {
		if r.outputs == slowOutput {
			time.Sleep(time.Duration(len(chunk)) * slowByteTime)
		}
		r.receipts.take(tag, chunk)
	})
	ports := []int{counted.Port()}
	switch r.outputs {
	case downOutput:
		failing = counted
	case deadOutput:
		failing = NewCollector(r.t, func(string, []byte) {})
		ports = append(ports, failing.Port())
	}
	if failing != nil {
		failing.Down.Store(true)
	}
	r.pipeline.Flags = nil
	if r.use.plugin != "" {
		r.pipeline.Flags = []string{"-e", Built(r.t, "flb-filter_"+r.use.plugin+".so")}
	}
	r.pipeline.Write("in.log", "")
	r.pipeline.Write("entered", "")
	r.pipeline.YAML(r.configuration(r.use, ports))
	return failing
}

// awaitStandstill returns once the outage has had its full effect: all has been taken in, or the input is paused.
func (r *matrixRun) awaitStandstill(failing *Collector) {
	start := time.Now()
	r.watch("the output has refused something, and nothing moves", func() bool {
		// On a busy machine, a second without progress is no sign that an input has stopped.
		quiet := 10 * time.Second
		if !slices.Contains(r.entered, false) || r.buffering.limited && strings.Contains(r.flb.Log(), " paused ") {
			quiet = time.Second
		}
		return time.Since(start) > shortestOutage && failing.Refused.Load() > 0 && time.Since(r.lastChange) > quiet
	})
}

// finish stops Fluent Bit once all has arrived, or nothing more comes. The stop then sends what is still buffered.
func (r *matrixRun) finish() {
	// Longer than a retry or a timeout takes. Where a loss is a surprise, a busy machine gets more time.
	quiet := 4 * time.Second
	if !r.buffering.limited || r.input.acknowledges && !(r.threaded && r.outputs == deadOutput) {
		quiet = 10 * time.Second
	}
	r.watch("all is sent, and nothing more arrives", func() bool {
		select {
		case <-r.allSent:
			return r.complete() || time.Since(r.lastChange) > quiet
		default:
			return false
		}
	})
	r.stop()
}

func (r *matrixRun) complete() bool { return r.use.missing(r.receipts, r.all) == 0 }

func (r *matrixRun) stop() {
	r.flb.Signal(syscall.SIGTERM)
	r.watch("Fluent Bit exits", func() bool { return !r.flb.Running() })
	if status := r.flb.Wait(); status != 0 {
		r.t.Fatalf("%s: exit status %d", r.use.name, status)
	}
	r.measure()
}

// watch measures until the condition holds. It fails if Fluent Bit ends first, or nothing has moved for long.
func (r *matrixRun) watch(what string, holds func() bool) {
	r.lastChange = time.Now()
	for {
		running := r.flb.Running()
		r.measure()
		if holds() {
			return
		}
		if !running || time.Since(r.lastChange) > 2*Patience {
			r.t.Fatalf("%s: gave up waiting until %s; still running: %v", r.use.name, what, running)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (r *matrixRun) measure() {
	r.outcome.memory = max(r.outcome.memory, r.flb.PeakMemory())
	r.outcome.disk = max(r.outcome.disk, folderSize(r.pipeline.Path("storage")))
	if received := r.receipts.received(); received != r.outcome.received {
		r.outcome.received, r.lastChange = received, time.Now()
	}
	numbers, err := os.ReadFile(r.pipeline.Path("entered"))
	Must(r.t, err)
	whole := bytes.LastIndexByte(numbers, '\n') + 1
	for line := range bytes.FieldsSeq(numbers[r.enteredBytes:whole]) {
		n, err := strconv.Atoi(string(line))
		Must(r.t, err)
		if !r.entered[n] {
			r.entered[n], r.lastChange = true, time.Now()
		}
	}
	r.enteredBytes = whole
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
