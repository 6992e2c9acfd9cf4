package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Settings says where a Recorder writes, and what.
type Settings struct {
	Dir, ID string
	// Plugin, if it is set, is written to <id>.plugin for the report.
	Plugin string
	// MaxSize is the size at which the files are rotated. 0 is never.
	MaxSize int
	// Sample returns an instance's totals. Without it there are only user-defined counts.
	Sample func() Totals
	// Samples is true if the totals have Sampled.
	Samples bool
	// Matched names the items of Totals.Matched.
	Matched []string
	// Failed is told of rows that could not be written. It may be nil.
	Failed func(error)
}

// Recorder writes a row to each of its files every second, on its own goroutine.
type Recorder struct {
	settings   Settings
	stop, done chan struct{}

	mu      sync.Mutex
	columns []*column
	flows   []flowFile
	next    int64 // the first second that has no row yet
	rows    []byte
}

type column struct {
	Series
	file     *csvFile
	per      *column
	previous int64 // the total at the last row
	increase int64 // since then
}

// longestFilledGap is the most seconds given idle rows at once. A longer gap is a clock that was set.
const longestFilledGap = 3600

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,99}$`)

// CheckName tests that an id or a metric's name is safe in a file name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return errors.New("must be a letter, then up to 99 letters, digits or _")
	}
	return nil
}

// CheckMetricName also refuses the names of the standard files.
func CheckMetricName(name string) error {
	if slices.ContainsFunc(Standard, func(s Series) bool { return strings.EqualFold(s.Suffix, "."+name) }) {
		return errors.New("is the name of a standard file; choose another")
	}
	return CheckName(name)
}

// Start creates the folder and the files, and starts writing.
func Start(settings Settings) (*Recorder, error) {
	r, err := open(settings, time.Now())
	if err == nil {
		go r.run()
	}
	return r, err
}

func open(settings Settings, now time.Time) (*Recorder, error) {
	if err := CheckName(settings.ID); err != nil {
		return nil, fmt.Errorf("the id %q %w", settings.ID, err)
	}
	for _, name := range settings.Matched {
		if err := CheckMetricName(name); err != nil {
			return nil, fmt.Errorf("the name %q %w", name, err)
		}
	}
	if len(settings.Matched) > 0 && settings.Sample == nil {
		return nil, errors.New("the Matched metrics need a Sample to read them from")
	}
	if err := os.MkdirAll(settings.Dir, 0o755); err != nil {
		return nil, err
	}
	r := &Recorder{settings: settings, next: now.Unix(), stop: make(chan struct{}), done: make(chan struct{})}
	var all []Series
	if settings.Sample != nil {
		all = slices.Concat(Standard, Details)
	}
	if settings.Samples {
		all = append(all, Sampling...)
		for _, breakdown := range Breakdowns {
			r.flows = append(r.flows, flowFile{Breakdown: breakdown})
		}
	}
	for i, name := range settings.Matched {
		all = append(all, Series{Suffix: "." + name, total: func(t *Totals) int64 { return t.Matched[i] }})
	}
	for _, series := range all {
		if err := r.add(series); err != nil {
			return nil, errors.Join(err, r.closeFiles())
		}
	}
	if settings.Plugin != "" {
		// On a full disk the instance still starts, as it does without its rows.
		err := os.WriteFile(filepath.Join(settings.Dir, settings.ID+PluginSuffix), []byte(settings.Plugin+"\n"), 0o644)
		if err != nil && settings.Failed != nil {
			settings.Failed(err)
		}
	}
	return r, nil
}

func (r *Recorder) add(series Series) error {
	if slices.ContainsFunc(r.columns, func(c *column) bool { return c.Suffix == series.Suffix }) {
		return fmt.Errorf("an earlier metric is called %q; choose another name", series.Suffix[1:])
	}
	file, err := openCSV(filepath.Join(r.settings.Dir, r.settings.ID+series.Suffix+".csv"))
	if err != nil {
		return err
	}
	added := &column{Series: series, file: file}
	if at := slices.IndexFunc(r.columns, func(c *column) bool { return c.Suffix == series.Per }); at >= 0 {
		added.per = r.columns[at]
	}
	r.columns = append(r.columns, added)
	return nil
}

// Counter is a user-defined count. It is safe for concurrent use.
type Counter struct{ total atomic.Int64 }

// Add adds to the present second's count.
func (c *Counter) Add(n int64) { c.total.Add(n) }

// CountPerSecond returns a count that is written to <id>.<name>.csv every second.
func (r *Recorder) CountPerSecond(name string) (*Counter, error) {
	if err := CheckMetricName(name); err != nil {
		return nil, fmt.Errorf("the name %q %w", name, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	counter := new(Counter)
	if err := r.add(Series{Suffix: "." + name, total: func(*Totals) int64 { return counter.total.Load() }}); err != nil {
		return nil, err
	}
	return counter, nil
}

func (r *Recorder) run() {
	defer close(r.done)
	for {
		select {
		case <-r.stop:
			return
		case <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
			r.writeThrough(time.Now().Unix()-1, false)
		}
	}
}

// Close writes the last part of a second, so that each file sums exactly.
func (r *Recorder) Close() error {
	close(r.stop)
	<-r.done
	r.writeThrough(max(time.Now().Unix(), r.next), true)
	return r.closeFiles()
}

func (r *Recorder) closeFiles() (err error) {
	for _, c := range r.columns {
		err = errors.Join(err, c.file.file.Close())
	}
	for _, f := range r.flows {
		if f.file != nil {
			err = errors.Join(err, f.file.file.Close())
		}
	}
	return err
}

// writeThrough writes the rows up to the given second. If seconds were missed,
// as in a frozen process, the work goes to the first and the rest are idle.
func (r *Recorder) writeThrough(last int64, isEnd bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last == r.next-1 {
		return
	}
	first := r.next
	if last < first || last-first > longestFilledGap {
		first = last
	}
	r.next = last + 1
	var totals Totals
	if r.settings.Sample != nil {
		totals = r.settings.Sample()
	}
	values := make([]int64, len(r.columns))
	for i, c := range r.columns {
		total := c.total(&totals)
		c.increase, c.previous = total-c.previous, total
		values[i] = c.value(first)
	}
	failure := r.rotateIfFull(first)
	for i, c := range r.columns {
		r.rows = appendRow(r.rows[:0], first, values[i])
		for second := first + 1; second <= last; second++ {
			r.rows = appendRow(r.rows, second, c.idleValue())
		}
		failure = cmp.Or(c.file.write(first, r.rows), failure)
	}
	for i := range r.flows {
		if isEnd || first/flowPeriod != r.next/flowPeriod {
			failure = cmp.Or(r.flows[i].write(&r.settings, last, &totals.Sampled), failure)
		}
	}
	if failure != nil && r.settings.Failed != nil {
		r.settings.Failed(failure)
	}
}

// value returns the second's row. After a reload it includes what the earlier
// run did in the same second, so that a second never has two rows.
func (c *column) value(second int64) int64 {
	earlier, _ := c.file.earlier(second)
	switch c.Kind {
	case Level:
		return c.previous
	case Mean:
		earlierRecords, _ := c.per.file.earlier(second)
		if records := earlierRecords + c.per.increase; records > 0 {
			return (earlier*earlierRecords + c.increase) / records
		}
		return Idle
	}
	return earlier + c.increase
}

func (c *column) idleValue() int64 {
	switch c.Kind {
	case Level:
		return c.previous
	case Mean:
		return Idle
	}
	return 0
}

// rotateIfFull rotates all the files together, so that they always cover the same seconds.
func (r *Recorder) rotateIfFull(second int64) (err error) {
	isFull := func(c *column) bool { return c.file.isFull(r.settings.MaxSize) }
	// A row that is about to be replaced would stay in the older file, and count twice.
	sharesRow := func(c *column) bool {
		_, found := c.file.earlier(second)
		return found
	}
	if r.settings.MaxSize > 0 && slices.ContainsFunc(r.columns, isFull) && !slices.ContainsFunc(r.columns, sharesRow) {
		for _, c := range r.columns {
			err = cmp.Or(c.file.rotate(), err)
		}
	}
	return err
}
