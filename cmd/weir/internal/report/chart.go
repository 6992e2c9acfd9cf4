package report

import (
	"fmt"
	"slices"
	"strings"

	"weir/cmd/weir/internal/figure"
)

// chart is the geometry of one SVG picture.
type chart struct {
	Title, Unit    string
	XTicks, YTicks []tick
	Lines          []chartLine
	// Paths that mark time without rows, restarts, and the first second that fails the balance.
	Stopped, Restarts, Failure string
}

// chartLine has the paths of a trace's means and, if a step is longer than a second, of its peaks.
type chartLine struct{ Name, Means, Peaks string }

func (in *Instance) charts() (charts []chart) {
	counts := func(title, unit string, traces ...*Trace) {
		charts = append(charts, in.chart(title, unit, linearScale(peakOf(traces), 1, figure.Abbreviated), traces))
	}
	const rate = "records a second"
	if in.Balance != nil {
		var times, shares []*Trace
		for _, stage := range in.Stages {
			times, shares = append(times, stage.Time), append(shares, stage.Busy)
		}
		counts("Throughput", rate, in.In, in.Out)
		counts("Fates", rate, in.Passed, in.Absorbed, in.Dropped)
		charts = append(charts,
			in.chart("Load", "share of a core", linearScale(peakOf(shares), 0.0001, figure.Percent), shares),
			in.chart("Time a record", "time (log scale)", logScale(leastOf(times), peakOf(times), figure.Nanoseconds), times))
		if len(in.Bytes) > 0 {
			counts("Bytes", "bytes a second", in.Bytes...)
		}
		if len(in.SampledBytes) > 0 {
			counts("Sampling", "bytes a second", in.SampledBytes...)
		}
		// The page has colours for three lines.
		for reasons := range slices.Chunk(in.Reasons, 3) {
			counts("Reasons", "count a second", reasons...)
		}
		if in.Held.peak+in.Queued.peak > 0 {
			counts("Waiting", "records", in.Held, in.Queued)
		}
		if in.Evicted.Total+in.Errors.Total > 0 {
			counts("Evicted groups and errors", "count a second", in.Evicted, in.Errors)
		}
	}
	for _, metric := range in.Metrics {
		counts("User-defined", "count a second", metric)
	}
	return charts
}

// Line is a value for each of some minutes, which are counted from 1970.
type Line struct {
	Name     string
	ByMinute map[int64]float64
}

// MinuteChart returns a chart of up to three lines, for the template "chart" of Page. They are drawn from the first minute to the last.
func MinuteChart(title, unit string, first, last int64, lines ...Line) any {
	in := &Instance{span: span{first * minute, last*minute + minute - 1}}
	width := in.slotSeconds()
	var traces []*Trace
	for _, line := range lines {
		t := &Trace{Name: line.Name, slots: make([]tally, (in.length()+width-1)/width)}
		for at, value := range line.ByMinute {
			for slot := (at - first) * minute / width; at >= first && at <= last && slot <= ((at-first)*minute+minute-1)/width; slot++ {
				seconds := float64(min((slot+1)*width, (at-first+1)*minute) - max(slot*width, (at-first)*minute))
				t.slots[slot].add(tally{value * seconds, seconds, value})
				t.peak = max(t.peak, value)
			}
		}
		traces = append(traces, t)
	}
	return in.chart(title, unit, linearScale(peakOf(traces), 1, figure.Abbreviated), traces)
}

func peakOf(traces []*Trace) (peak float64) {
	for _, t := range traces {
		peak = max(peak, t.peak)
	}
	return peak
}

func leastOf(traces []*Trace) float64 {
	least := peakOf(traces)
	for _, t := range traces {
		for _, slot := range t.slots {
			if !slot.isEmpty() {
				least = min(least, slot.Mean())
			}
		}
	}
	return least
}

func (in *Instance) chart(title, unit string, vertical scale, traces []*Trace) chart {
	c := chart{Title: title, Unit: unit, XTicks: in.timeTicks(), YTicks: vertical.ticks}
	for _, t := range traces {
		line := chartLine{Name: t.Name, Means: in.steps(t, vertical, tally.Mean)}
		if slices.ContainsFunc(t.slots, func(slot tally) bool { return vertical.y(slot.peak) != vertical.y(slot.Mean()) }) {
			line.Peaks = in.steps(t, vertical, tally.Peak)
		}
		c.Lines = append(c.Lines, line)
	}
	if in.Balance == nil {
		return c
	}
	for i, slot := range in.In.slots {
		if slot.isEmpty() {
			c.Stopped += fmt.Sprintf("M%v %vH%vV%vH%[1]vZ", in.slotX(i), plotTop, in.slotX(i+1), plotBottom)
		}
		if in.Restarts.slots[i].peak > 0 {
			c.Restarts += upright(in.slotX(i))
		}
	}
	if in.Balance.Failed > 0 {
		c.Failure = upright(in.x(in.Balance.FirstFailure.Second))
	}
	return c
}

func upright(x float64) string { return fmt.Sprintf("M%v %vV%v", x, plotTop-6, plotBottom) }

// steps returns a path that is level across each slot, and breaks at those without a value.
func (s span) steps(t *Trace, vertical scale, value func(tally) float64) string {
	var path strings.Builder
	for i, slot := range t.slots {
		if slot.isEmpty() {
			continue
		}
		if y := vertical.y(value(slot)); i == 0 || t.slots[i-1].isEmpty() {
			fmt.Fprintf(&path, "M%v %v", s.slotX(i), y)
		} else {
			fmt.Fprintf(&path, "V%v", y)
		}
		fmt.Fprintf(&path, "H%v", s.slotX(i+1))
	}
	return path.String()
}
