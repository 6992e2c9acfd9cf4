package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"weir/cmd/weir/internal/logfile"
	"weir/pkg/jsonl"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// chain is the plugins of weir run, in order, and the printer after them.
type chain struct {
	stages      []*stage
	resultsOnly bool
	inputTags   map[string]bool
	encoder     jsonl.Encoder
	lines       []byte
	out         *bufio.Writer
}

type stage struct {
	*runner.Runner
	*filter
	id       string
	next     runner.Send
	warnings *warnings
	fed      bool
	missed   []string // the first few tags that went past it
}

const mostMissed = 5

// startChain checks every plugin's options before it starts any.
func startChain(flags *runFlags, stdout io.Writer, messages *console) (*chain, error) {
	plans, err := configure(flags)
	if err != nil {
		return nil, err
	}
	c := &chain{
		resultsOnly: flags.resultsOnly,
		inputTags:   map[string]bool{},
		encoder:     jsonl.Encoder{Envelope: flags.withTags},
		out:         bufio.NewWriterSize(stdout, 64<<10),
	}
	// A pipe may never end, so its warnings cannot wait for the summary.
	deferred := flags.summary && !slices.Contains(flags.files, logfile.Stdin)
	for i, plan := range plans {
		s := &stage{filter: flags.filters[i], id: plan.ID, warnings: &warnings{id: plan.ID, console: messages, deferred: deferred}}
		s.Runner, err = plan.Start(func(level runner.Level, message string) {
			if level != runner.Info {
				s.warnings.add(message)
			}
		}, time.Now)
		if err != nil {
			c.close()
			return nil, fmt.Errorf("%s: %w", plan.ID, err)
		}
		if s.place != "" && plan.NeedsTimeField() {
			s.warnings.add("this depends on time, and a file is read all at once; name the field that has the time with --time-field")
		}
		s.next = func(batch *runner.Batch) error { return c.feed(i+1, batch.Tag, batch.Chunk(), batch.Results) }
		c.stages = append(c.stages, s)
	}
	return c, nil
}

func configure(flags *runFlags) (plans []*runner.Plan, err error) {
	var requests []runner.Request
	ordinals := map[string]int{}
	for _, f := range flags.filters {
		request := runner.Request{
			Definition: f.definition, Form: runner.Offline, Alias: f.alias,
			Ordinal: ordinals[f.definition.Name], Properties: f.properties,
		}
		ordinals[f.definition.Name]++
		plan, err := runner.Configure(request)
		if err == nil && flags.time.field != "" && plan.NeedsTimeField() {
			request.Properties = append(request.Properties, flags.time.options()...)
			plan, err = runner.Configure(request)
		}
		for _, earlier := range requests {
			err = cmp.Or(err, request.Conflict(earlier))
		}
		if err != nil && f.place != "" {
			return nil, fmt.Errorf("%s: %s: %w", f.place, request.ID(), err)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", request.ID(), err)
		}
		requests, plans = append(requests, request), append(plans, plan)
	}
	return plans, nil
}

// take runs a piece of a file through the chain.
func (c *chain) take(tag, chunk []byte, endsFile bool) (err error) {
	c.inputTags[string(tag)] = true
	if len(chunk) > 0 {
		err = c.feed(0, tag, chunk, false)
	}
	if !endsFile {
		return err
	}
	for _, s := range c.stages {
		s.EndDocument(tag)
		err = cmp.Or(err, s.Deliver(s.next))
	}
	return err
}

// feed gives a chunk to the first plugin from the given place that matches its tag, or prints it.
// results says that the chunk is what the plugin before has made or chosen, and not what only passed through it.
func (c *chain) feed(place int, tag, chunk []byte, results bool) error {
	for _, s := range c.stages[place:] {
		if s.takes(record.View(tag)) {
			s.fed = true
			s.Process(tag, chunk, nil)
			return s.Deliver(s.next)
		}
		if len(s.missed) < mostMissed && !slices.Contains(s.missed, record.View(tag)) {
			s.missed = append(s.missed, string(tag))
		}
	}
	if c.resultsOnly && !results && c.inputTags[string(tag)] {
		return nil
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

// stop drains each plugin into the next. What is due by then leaves as due, not as cut off.
func (c *chain) stop() (err error) {
	for _, s := range c.stages {
		err = cmp.Or(err, s.Stop(s.next))
		if !s.fed && len(s.missed) > 0 {
			s.warnings.add(fmt.Sprintf("%s fits no tag that came, such as %q; change it, or set the input's tag with -t", s.describeMatch(), s.missed))
		}
	}
	return cmp.Or(err, c.printMetrics(), c.out.Flush())
}

func (c *chain) close() {
	for _, s := range c.stages {
		s.Close()
	}
}

func (c *chain) summaries() (all []summary) {
	for _, s := range c.stages {
		all = append(all, summary{s.id, s.definition.Name, s.Totals(), s.warnings.list()})
	}
	return all
}
