package fluentbit

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"weir/pkg/runner"
	"weir/pkg/sink"
)

// output is one instance of the output form. Chunks come on Fluent Bit's
// threads, and one goroutine of its own keeps time and delivers.
type output struct {
	plan      *runner.Plan
	runner    *runner.Runner
	sink      sink.Sink
	log       *logger
	releaseID func()

	sinkDown         atomic.Bool
	wake, stop, done chan struct{}
}

const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 5 * time.Second
	// roomPoll is how often a chunk that waits for a slow sink looks again.
	roomPoll = 2 * time.Millisecond
)

func (o *output) start(request runner.Request) (err error) {
	o.releaseID = claimID(&request)
	defer func() {
		if err != nil {
			o.releaseID()
		}
	}()
	// The interface does not tell the log level.
	o.log = newLogger("output", request.ID(), runner.Info)
	o.plan, err = runner.Configure(request)
	if err != nil {
		return err
	}
	o.sink, err = o.plan.OpenSink(o.log.log)
	if err != nil {
		return err
	}
	o.runner, err = o.log.start(o.plan)
	if err != nil {
		return errors.Join(err, o.sink.Close())
	}
	o.wake, o.stop, o.done = make(chan struct{}, 1), make(chan struct{}), make(chan struct{})
	go o.run()
	return nil
}

// take processes a chunk, or refuses it without changing any state.
func (o *output) take(tag, chunk []byte) bool {
	defer o.log.flush()
	// A sink that is only slow is waited for: a retry could reorder chunks, or run out.
	for deadline := time.Now().Add(o.plan.SinkTimeout); o.runner.QueuedBytes() >= o.plan.QueueLimit; time.Sleep(roomPoll) {
		if o.sinkDown.Load() || time.Now().After(deadline) {
			return false
		}
	}
	o.runner.Process(tag, chunk, nil)
	select {
	case o.wake <- struct{}{}:
	default:
	}
	return true
}

func (o *output) run() {
	defer close(o.done)
	var retryAt, linesSince time.Time
	backoff := firstBackoff
	for {
		var send runner.Send
		if !time.Now().Before(retryAt) {
			send = o.send
		}
		wait, err := o.runner.Tick(send)
		if err != nil {
			// The jitter keeps many agents from coming back at one instant.
			retryAt, backoff = time.Now().Add(backoff/2+rand.N(backoff/2)), min(2*backoff, longestBackoff)
		} else if !o.sinkDown.Load() {
			backoff = firstBackoff
		}
		if o.sinkDown.Load() {
			wait = min(wait, time.Until(retryAt))
		}
		linesSince = o.flushOldLines(linesSince)
		select {
		case <-o.stop:
			return
		case <-o.wake:
		case <-time.After(max(wait, time.Millisecond)):
		}
	}
}

// flushOldLines logs the lines that no chunk has come to flush within two
// seconds. From this goroutine they reach stderr, but not a Log_File.
func (o *output) flushOldLines(since time.Time) time.Time {
	switch {
	case !o.log.waiting.Load():
		return time.Time{}
	case since.IsZero():
		return time.Now()
	case time.Since(since) >= 2*time.Second:
		o.log.flush()
	}
	return since
}

func (o *output) send(batch *runner.Batch) error {
	err := o.sink.Send(batch.Tag, batch.Chunk())
	if wasDown := o.sinkDown.Swap(err != nil); err != nil {
		o.runner.Report("the sink is down, so results wait", err)
	} else if wasDown {
		o.log.log(runner.Info, "the sink is up again")
	}
	return err
}

// close delivers or saves what is held. Without a store_file, a sink that is down is awaited.
func (o *output) close() {
	close(o.stop)
	<-o.done
	deadline := time.Now().Add(o.plan.SinkTimeout)
	for o.runner.Stop(o.send) != nil && !o.runner.Saves() && time.Now().Before(deadline) {
		time.Sleep(firstBackoff)
	}
	if err := o.sink.Close(); err != nil {
		o.runner.Report("the sink could not be closed", err)
	}
	o.runner.Close()
	o.releaseID()
	o.log.flush()
}
