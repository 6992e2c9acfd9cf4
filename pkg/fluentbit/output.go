package fluentbit

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"weir/pkg/config"
	"weir/pkg/delivery"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
	"weir/pkg/sink"
)

// output is one instance of the output form. Chunks come on Fluent Bit's
// threads, and one goroutine of its own keeps time and delivers.
type output struct {
	engine    *abi.Engine // or nil
	plan      *runner.Plan
	runner    *runner.Runner
	sink      sink.Sink
	log       *logger
	releaseID func()

	source           runner.Source
	sinkDown, paused atomic.Bool
	refusedAt        atomic.Int64
	wake, stop, done chan struct{}
}

const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 5 * time.Second
	// longestRetry is how long a refused chunk is awaited once there is room again.
	longestRetry = time.Minute
	// roomPoll is how often a chunk that waits for a slow sink looks again.
	roomPoll = 2 * time.Millisecond
)

func startOutput(host *abi.Output) abi.RunningOutput {
	o := &output{engine: host.Engine}
	if err := o.start(host); err != nil {
		o.log.refuse(err)
		return nil
	}
	if host.Engine != nil {
		warnIfNewer(host.Engine, o.log)
		// Without a worker, a sink that is slow would stall the engine, and one that loops back would never be answered.
		host.StartWorkers(max(1, host.Workers()))
	}
	o.log.flush()
	return o
}

// outputProperties asks an unknown host for each option by name, since the official interface cannot list what was given.
func outputProperties(host *abi.Output) (properties []config.Property) {
	if host.Engine != nil {
		return host.Properties()
	}
	for _, option := range slices.Concat(runner.Options(definition), runner.SharedOptions()) {
		for _, name := range option.Names() {
			for _, spelling := range slices.Compact([]string{name, strings.ReplaceAll(name, "_", "-")}) {
				if value := host.Option(spelling); value != "" {
					properties = append(properties, config.Property{Key: name, Value: value})
				}
			}
		}
	}
	return properties
}

func (o *output) start(host *abi.Output) (err error) {
	request := runner.Request{Definition: definition, Form: runner.Output, Properties: outputProperties(host)}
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
	o.plan.Punctual, o.plan.Place, o.plan.Own = true, "output to "+request.Value("sink"), &o.source
	if host.Engine != nil {
		o.plan.StoragePath = host.Engine.StoragePath()
		if host.Workers() > 1 && o.plan.Traits().NeedsOrder {
			return fmt.Errorf("with Workers %d, chunks overtake each other, and these options need the records in order; set Workers 1", host.Workers())
		}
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

// Take processes a chunk, or refuses it without changing any state.
func (o *output) Take(tag, chunk []byte) bool {
	defer o.log.flush()
	// A sink that is only slow is waited for: a retry could reorder chunks, or run out.
	for deadline := time.Now().Add(o.plan.SinkTimeout); !o.hasRoom(); time.Sleep(roomPoll) {
		o.setPaused(true)
		if o.sinkDown.Load() || time.Now().After(deadline) {
			return false
		}
	}
	o.setPaused(false)
	o.runner.Process(runner.Arrival{Source: &o.source, Tag: tag, Chunk: chunk})
	select {
	case o.wake <- struct{}{}:
	default:
	}
	return true
}

func (o *output) hasRoom() bool {
	waiting, full := o.runner.Backlog()
	return !full && waiting < o.plan.QueueLimit
}

// setPaused stops the timeouts while chunks are turned away, since those may have more for the open groups.
func (o *output) setPaused(paused bool) {
	if paused {
		o.refusedAt.Store(time.Now().UnixNano())
	}
	if o.paused.Swap(paused) != paused {
		o.runner.SetPaused(&o.source, paused)
	}
}

func (o *output) run() {
	defer close(o.done)
	var retryAt, linesSince time.Time
	backoff := firstBackoff
	for {
		var send runner.Send
		if !time.Now().Before(retryAt) {
			send = runner.Sink(o.send)
		}
		if o.paused.Load() && o.hasRoom() && time.Since(time.Unix(0, o.refusedAt.Load())) > longestRetry {
			o.setPaused(false) // the host has given the refused chunks up
		}
		ready, err := o.runner.Tick(send)
		wait := ready.Wait
		if err != nil {
			// The jitter keeps many agents from coming back at one instant.
			retryAt, backoff = time.Now().Add(backoff/2+rand.N(backoff/2)), min(2*backoff, longestBackoff)
		} else if !o.sinkDown.Load() {
			backoff = firstBackoff
		}
		if o.sinkDown.Load() {
			wait = min(max(wait, firstBackoff), time.Until(retryAt))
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

func (o *output) send(batch *delivery.Batch) error {
	err := o.sink.Send(batch.Tag, batch.Chunk())
	if wasDown := o.sinkDown.Swap(err != nil); err != nil {
		o.runner.Report("the sink is down, so results wait", err)
	} else if wasDown {
		o.log.log(runner.Info, "the sink is up again")
	}
	return err
}

// Exit delivers or saves what is held. Without a store_file, a sink that is down is awaited.
func (o *output) Exit() {
	close(o.stop)
	<-o.done
	deadline := time.Now().Add(o.plan.SinkTimeout)
	o.runner.BeginStop(o.engine != nil && o.engine.Reloading())
	for {
		if _, err := o.runner.Stop(runner.Sink(o.send)); err == nil || o.runner.Saves() || !time.Now().Before(deadline) {
			break
		}
		time.Sleep(firstBackoff)
	}
	if err := o.sink.Close(); err != nil {
		o.runner.Report("the sink could not be closed", err)
	}
	o.runner.Close()
	o.releaseID()
	o.log.flushAtExit()
}
