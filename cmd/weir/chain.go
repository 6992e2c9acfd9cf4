package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"weir/cmd/weir/internal/logfile"
	"weir/pkg/config"
	"weir/pkg/delivery"
	"weir/pkg/jsonl"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// chain is the filters of weir run, in order, and the printer after them.
type chain struct {
	links []*stage
	// stages is the links that are Weir's.
	stages []*stage
	// timeField is the first that a plugin has of its own.
	timeField logfile.TimeField
	replay
	started, closed bool

	resultsOnly bool
	inputTags   map[string]bool
	encoder     jsonl.Encoder
	lines       []byte
	out         *bufio.Writer
}

type stage struct {
	*runner.Runner
	*filter
	plan     *runner.Plan
	next     runner.Send
	warnings *warnings
	fed      bool
	missed   []string // the first few tags that went past it
	// ranOn is how far its clock has gone beyond the others', at the end.
	ranOn time.Duration
}

const mostMissed = 5

// newChain checks every plugin's options, and starts none.
func newChain(flags *runFlags, stdout io.Writer, messages *console) (*chain, error) {
	c := &chain{
		resultsOnly: flags.resultsOnly,
		inputTags:   map[string]bool{},
		encoder:     jsonl.Encoder{Envelope: flags.withTags},
		out:         bufio.NewWriterSize(stdout, 64<<10),
	}
	// A pipe may never end, so its warnings cannot wait for the summary.
	deferred := flags.summary && !slices.Contains(flags.files, logfile.Stdin)
	var requests []runner.Request
	ordinals := map[string]int{}
	for i, f := range flags.filters {
		s := &stage{filter: f}
		if c.links = append(c.links, s); !f.isWeir() {
			continue
		}
		request := runner.Request{
			Definition: f.definition, Form: runner.Offline, Alias: f.alias,
			Ordinal: ordinals[f.definition.Name], Properties: f.properties,
		}
		ordinals[f.definition.Name]++
		var err error
		if s.plan, err = configure(request, flags.time, requests); err != nil {
			return nil, fmt.Errorf("%s: %w", strings.TrimPrefix(f.place+": "+request.ID(), ": "), err)
		}
		if c.timeField.Name == "" && s.plan.Traits().UsesEventTime {
			c.timeField = logfile.TimeField{Name: request.Value("time_field"), Format: request.Value("time_format"), Zone: request.Value("time_zone")}
		}
		s.warnings = &warnings{id: s.plan.ID, console: messages, deferred: deferred}
		s.next = runner.Sink(func(batch *delivery.Batch) error { return c.feed(i+1, batch.Tag, batch.Chunk(), batch.Results) })
		requests, c.stages = append(requests, request), append(c.stages, s)
	}
	return c, nil
}

func configure(request runner.Request, time logfile.TimeField, earlier []runner.Request) (*runner.Plan, error) {
	plan, err := runner.Configure(request)
	if err == nil && time.Name != "" && plan.NeedsTimeField() {
		request.Properties = append(request.Properties, config.Property{Key: "time_field", Value: time.Name})
		if time.Format != "" {
			request.Properties = append(request.Properties, config.Property{Key: "time_format", Value: time.Format})
		}
		plan, err = runner.Configure(request)
	}
	for _, other := range earlier {
		err = cmp.Or(err, request.Conflict(other))
	}
	return plan, err
}

// start starts the plugins, unless they have been.
func (c *chain) start() (err error) {
	if c.started {
		return nil
	}
	c.started = true
	for _, s := range c.stages {
		s.plan.FollowsRecords = c.at != 0 && !c.isLive()
		s.Runner, err = s.plan.Start(func(level runner.Level, message string) {
			if level != runner.Info {
				s.warnings.add(message)
			}
		}, func() time.Time { return c.now().Add(s.ranOn) })
		if err != nil {
			return usageError{fmt.Errorf("%s: %w", s.plan.ID, err)}
		}
		if s.place != "" && s.plan.NeedsTimeField() && c.at == 0 {
			s.warnings.add("this depends on time, and a file is read all at once; name the field that has the time with --time-field")
		}
	}
	return nil
}

// take runs a piece of a file through the chain, at its time.
func (c *chain) take(piece logfile.Piece) (err error) {
	tag := piece.File.Tag
	if !c.inputTags[string(tag)] {
		c.inputTags[string(tag)] = true
	}
	if len(piece.Chunk) > 0 {
		if err = c.arrive(piece.At); err != nil {
			return err
		}
		err = c.feed(0, tag, piece.Chunk, false)
	}
	if !piece.EndsFile || !c.started {
		return err
	}
	for _, s := range c.stages {
		s.EndDocument(tag)
		err = cmp.Or(err, s.Deliver(s.next))
	}
	return err
}

// feed gives a chunk to the filters from the given place on that match its tag, or prints it.
// results says that the chunk is what the plugin before has made or chosen, and not what only passed through it.
func (c *chain) feed(place int, tag, chunk []byte, results bool) error {
	for _, s := range c.links[place:] {
		switch takes := s.takes(record.View(tag)); {
		case takes && s.isWeir():
			s.fed = true
			s.Process(runner.Arrival{Tag: tag, Chunk: chunk})
			return s.Deliver(s.next)
		case takes:
			chunk = s.kubernetes.Apply(tag, chunk)
		case len(s.missed) < mostMissed && !slices.Contains(s.missed, record.View(tag)):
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

// stop drains each plugin into the next. What is due by then leaves as due, not as cut off.
func (c *chain) stop() (err error) {
	if err := c.start(); err != nil {
		return err
	}
	for _, s := range c.stages {
		err = cmp.Or(err, c.endReplay(s))
		_, stopErr := s.Stop(s.next)
		err = cmp.Or(err, stopErr)
		if !s.fed && len(s.missed) > 0 {
			s.warnings.add(fmt.Sprintf("%s fits no tag that came, such as %q; change it, or set the input's tag with -t", s.describeMatch(), s.missed))
		}
	}
	return cmp.Or(err, c.printMetrics(), c.out.Flush())
}

func (c *chain) close() {
	for _, s := range c.stages {
		if s.Runner != nil && !c.closed {
			s.Close()
		}
	}
	c.closed = true
}

func (c *chain) summaries() (all []summary) {
	for _, s := range c.stages {
		all = append(all, summary{s.plan.ID, s.definition.Name, s.Totals(), s.warnings.list(), c.minutes()})
	}
	return all
}
