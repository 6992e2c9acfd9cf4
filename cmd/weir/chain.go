package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"time"

	"weir/pkg/jsonl"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// chain is the plugins of weir run, in order, and the printer after them.
type chain struct {
	stages  []stage
	encoder jsonl.Encoder
	lines   []byte
	out     *bufio.Writer
}

type stage struct {
	*runner.Runner
	match string
	next  runner.Send
}

// startChain checks every plugin's options before it starts any.
func startChain(flags *runFlags, stdout io.Writer, messages *console) (*chain, error) {
	plans := make([]*runner.Plan, len(flags.filters))
	for i, filter := range flags.filters {
		var err error
		plans[i], err = runner.Configure(filter.request)
		for _, earlier := range flags.filters[:i] {
			err = cmp.Or(err, filter.request.Conflict(earlier.request))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filter.request.ID(), err)
		}
	}
	c := &chain{encoder: jsonl.Encoder{Envelope: flags.withTags}, out: bufio.NewWriterSize(stdout, 64<<10)}
	for i, plan := range plans {
		started, err := plan.Start(func(level runner.Level, message string) {
			if level != runner.Info {
				messages.printf("%s: %s", plan.ID, message)
			}
		}, time.Now)
		if err != nil {
			c.close()
			return nil, fmt.Errorf("%s: %w", plan.ID, err)
		}
		next := func(batch *runner.Batch) error { return c.feed(i+1, batch.Tag, batch.Chunk()) }
		c.stages = append(c.stages, stage{started, flags.filters[i].match, next})
	}
	return c, nil
}

// feed gives a chunk to the first plugin from the given place that matches its tag, or prints it.
func (c *chain) feed(place int, tag, chunk []byte) error {
	for _, s := range c.stages[place:] {
		if record.TagMatches(s.match, record.View(tag)) {
			s.Process(tag, chunk, nil)
			return s.Deliver(s.next)
		}
	}
	c.lines = c.encoder.AppendChunk(record.Reuse(c.lines), tag, chunk)
	_, err := c.out.Write(c.lines)
	return err
}

// tick lets time pass. A plugin that replays old records is left out while more are at hand.
func (c *chain) tick(idle bool) (err error) {
	for _, s := range c.stages {
		if idle || !s.Replaying() {
			_, tickErr := s.Tick(s.next)
			err = cmp.Or(err, tickErr)
		}
	}
	return cmp.Or(err, c.out.Flush())
}

func (c *chain) endDocument(tag []byte) (err error) {
	for _, s := range c.stages {
		s.EndDocument(tag)
		err = cmp.Or(err, s.Deliver(s.next))
	}
	return err
}

// stop drains each plugin into the next. What is due by then leaves as due, not as cut off.
func (c *chain) stop() (err error) {
	for _, s := range c.stages {
		err = cmp.Or(err, s.Stop(s.next))
	}
	return cmp.Or(err, c.out.Flush())
}

func (c *chain) close() {
	for _, s := range c.stages {
		s.Close()
	}
}
