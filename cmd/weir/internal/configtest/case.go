package configtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"weir/pkg/record"
	"weir/pkg/record/eventtime"
)

// Run returns why the case fails, or nothing. Cases may run at the same time.
func (c *Case) Run(ctx context.Context, f *FluentBit) (failures []string) {
	lines, warnings, err := c.read(ctx, f)
	var pods cluster
	if err == nil && c.needsCluster() {
		err = c.preview(ctx, f, lines, nil)
		pods = clusterOf(lines)
	}
	began := time.Now()
	if err == nil {
		err = c.preview(ctx, f, lines, pods)
	}
	if err != nil {
		return []string{err.Error()}
	}
	c.schedule(lines)
	r, err := c.play(ctx, f, lines, &pipeline{cluster: pods, multilineFlush: time.Second + 3*time.Since(began)})
	if err != nil {
		return []string{err.Error()}
	}

	var journeys []journey
	for _, l := range lines {
		journeys = append(journeys, journey{l.trail, l.undropped})
	}
	for _, result := range r.results {
		journeys = append(journeys, journey{trail: result})
	}
	for _, e := range c.expects {
		if problem := e.check(journeys, r.places); problem != "" {
			failures = append(failures, fmt.Sprintf("line %d: %s", e.line, problem))
		}
	}
	for _, warning := range append(warnings, r.problems()...) {
		isAllowed := slices.ContainsFunc(slices.Concat(c.allowed, c.suite.allowed), func(part string) bool { return strings.Contains(warning, part) })
		if warning = "Fluent Bit logged " + warning; !isAllowed && !slices.Contains(failures, warning) {
			failures = append(failures, warning)
		}
	}
	return failures
}

// readers bounds the Fluent Bits that read files, each of which mostly waits for its own exit.
var readers = make(chan struct{}, 16)

func (c *Case) read(ctx context.Context, f *FluentBit) ([]*line, []string, error) {
	lines, warnings, errs := make([][]*line, len(c.sources)), make([][]string, len(c.sources)), make([]error, len(c.sources))
	var group sync.WaitGroup
	for i, from := range c.sources {
		readers <- struct{}{}
		group.Go(func() {
			lines[i], warnings[i], errs[i] = f.read(ctx, c.suite, from)
			if <-readers; errs[i] == nil && len(lines[i]) == 0 {
				errs[i] = errors.New(strings.Join(append([]string{"the input " + from.input.label() + " made no record of " + from.files[0].path}, warnings[i]...), "\n  "))
			}
		})
	}
	group.Wait()
	return slices.Concat(lines...), slices.Concat(warnings...), cmp.Or(errs...)
}

// preview finds what each line would become if nothing dropped it. It leaves out Weir's
// steps and then, for the lines that are dropped all the same, each step that did so.
func (c *Case) preview(ctx context.Context, f *FluentBit, lines []*line, pods cluster) error {
	omitted := map[*step]bool{}
	for _, s := range c.suite.config.steps {
		omitted[s] = s.isWeir || slices.Contains([]string{"grep", "throttle", "expect", "multiline"}, s.name)
	}
	for len(lines) > 0 {
		r, err := f.begin(ctx, c.suite, &pipeline{cluster: pods, omitted: omitted}, start.UnixNano())
		if err != nil {
			return err
		}
		for _, l := range lines {
			if err == nil {
				l.undropped, err = r.feed(l)
			}
		}
		if r.close(); err != nil {
			return err
		}
		var dropped []*line
		droppers := map[*step]bool{}
		for _, l := range lines {
			for s := range l.undropped.all {
				if s.place != nil && s.place.step != nil && len(s.next) == 0 && !omitted[s.place.step] {
					dropped, droppers[s.place.step] = append(dropped, l), true
					break
				}
			}
		}
		for s := range droppers {
			omitted[s] = true
		}
		lines = dropped
	}
	return nil
}

// schedule sorts the lines by when they arrive. That is their own time if they have one, but never before the line above them.
func (c *Case) schedule(lines []*line) {
	own, first := map[*line]int64{}, int64(never)
	timeFields := c.suite.config.timeFields()
	for _, l := range lines {
		if at, has := l.ownTime(timeFields); has {
			own[l], first = at, min(first, at)
		}
	}
	if len(own) == 0 {
		first = start.UnixNano()
	}
	type file struct {
		from *source
		path string
	}
	latest := map[file]int64{}
	for _, l := range lines {
		previous, isLater := latest[file{l.from, l.file}]
		at, has := own[l]
		switch {
		case has:
			at = max(at, previous)
		case isLater:
			at = min(previous+int64(l.from.every), latestTime)
		default:
			at = first + int64(l.from.after)
		}
		latest[file{l.from, l.file}] = at
		l.stamp(at)
	}
	slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(a.at, b.at) })
}

// latestTime is the last that a Fluent Bit timestamp can be.
const latestTime = (1<<32 - 1) * int64(time.Second)

// ownTime returns the time in a time_field, or else the timestamp, unless that is only when the line was read.
func (l *line) ownTime(timeFields map[*step]timeField) (at int64, has bool) {
	for s := range l.undropped.all {
		if s.place == nil {
			continue
		}
		if field, reads := timeFields[s.place.step]; reads {
			if at, invalid := field.Read(field.fields.Open(&s.Entry), time.Now().UnixNano()); invalid == nil {
				return max(0, min(at, latestTime)), true
			}
		}
		at = s.Timestamp()
	}
	return max(0, min(at, latestTime)), !l.stamped || at != l.Timestamp()
}

type timeField struct {
	*eventtime.Reader
	fields *record.Fields
}

// timeFields leaves wrong options for the plugins to refuse.
func (c *configuration) timeFields() map[*step]timeField {
	found := map[*step]timeField{}
	for _, s := range c.steps {
		fields := new(record.Fields)
		if field, err := fields.Parse(s.setting("time_field")); s.isWeir && err == nil {
			var format *eventtime.Format
			var zone *time.Location
			if text := s.setting("time_format"); text != "" {
				format, _ = eventtime.ParseFormat(text)
			}
			if text := s.setting("time_zone"); text != "" {
				zone, _ = eventtime.ParseZone(text)
			}
			found[s] = timeField{eventtime.NewReader(field, format, zone), fields}
		}
	}
	return found
}

// play sends each line at its time, lets the time run on, and stops Fluent Bit.
func (c *Case) play(ctx context.Context, f *FluentBit, lines []*line, p *pipeline) (*run, error) {
	began := time.Now()
	r, err := f.begin(ctx, c.suite, p, lines[0].at)
	if err != nil {
		return nil, err
	}
	defer r.close()
	for _, l := range lines {
		if err = r.advance(l.at); err == nil {
			l.trail, err = r.feed(l)
		}
		if err != nil {
			return nil, err
		}
	}
	if took := time.Since(began); took > p.multilineFlush && slices.ContainsFunc(c.suite.config.steps, (*step).joinsLines) {
		r.kill()
		return c.play(ctx, f, lines, &pipeline{cluster: p.cluster, multilineFlush: 2 * took})
	}
	if err = r.awaitMultiline(); err == nil {
		err = r.advance(r.now + int64(c.wait))
	}
	if r.hangUp(); err == nil {
		err = r.await(syscall.SIGTERM)
	}
	if err == nil {
		_, err = r.collect()
	}
	return r, err
}
