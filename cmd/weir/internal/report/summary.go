package report

import (
	"cmp"
	"fmt"
	"slices"

	"weir/cmd/weir/internal/figure"
)

// finding is a sentence about an instance, the same in the text and on the page.
type finding struct {
	Topic, Text string
	IsAlarming  bool
}

// section is a part of an instance's table.
type section struct {
	Heading []string
	Rows    []sectionRow
}

type sectionRow struct {
	Cells   []string
	plotted *Trace
}

func (in *Instance) period() string {
	text := fmt.Sprintf("%s to %s UTC", figure.Timestamp(in.First), figure.Timestamp(in.Last))
	if in.Running > 0 {
		text += ", running for " + figure.Elapsed(in.Running)
	}
	return text
}

func (in *Instance) findings() []finding {
	if in.Balance == nil {
		return nil
	}
	restarts := figure.Grouped(in.Restarts.Total)
	if n := in.Balance.NotHandedOver; n > 0 {
		restarts += fmt.Sprintf("; %s not handed over to the next run", figure.Counted(n, "held record"))
	}
	if n := in.Balance.Repeated; n > 0 {
		restarts += fmt.Sprintf("; %s restored beyond those last held, which may leave twice", figure.Counted(n, "record"))
	}
	all := in.samplingFindings()
	if in.Lost > 0 {
		all = append(all, finding{"Lost", figure.Counted(in.Lost, "result") + ", which an output gave up on or a stop left behind", true})
	}
	return append(all, []finding{
		{"Load", in.load(), in.isBottleneck()},
		{"Balance", in.Balance.String(), in.Balance.Failed > 0},
		{"Restarts", restarts, in.Balance.NotHandedOver+in.Balance.Repeated > 0},
	}...)
}

// isBottleneck overlooks rare bursts, such as a backlog read at a start.
func (in *Instance) isBottleneck() bool { return in.Saturated*100 >= in.Running }

func (in *Instance) load() string {
	shares := fmt.Sprintf("%s of a core on average, %s in the busiest second", figure.Percent(in.Busy.Mean()), figure.Percent(in.Busy.Peak()))
	if in.Saturated == 0 {
		return "not a bottleneck: " + shares
	}
	if !in.isBottleneck() {
		return fmt.Sprintf("not a bottleneck, except in %s: %s", figure.Counted(in.Saturated, "second"), shares)
	}
	slowest := slices.MaxFunc(in.Stages, func(a, b Stage) int { return cmp.Compare(a.Busy.sum, b.Busy.sum) })
	return fmt.Sprintf("A BOTTLENECK in %s of %s: %s; the %s takes most",
		figure.Grouped(in.Saturated), figure.Counted(in.Running, "second"), shares, slowest.Busy.Name)
}

func (in *Instance) sections() (sections []section) {
	if in.Balance != nil {
		sections = []section{
			countSection([]string{"Records", "total", "mean/s", "peak/s"},
				in.In, in.Out, in.Used, in.Passed, in.Absorbed, in.Dropped, in.Evicted, in.Errors),
			countSection([]string{"Waiting", "at the end", "mean", "peak"}, in.Held, in.Queued),
			in.timeSection(),
		}
	}
	if len(in.Reasons) > 0 {
		sections = append(sections, countSection([]string{"Reasons", "total", "mean/s", "peak/s"}, in.Reasons...))
	}
	if len(in.Bytes) > 0 {
		sections = append(sections, countSection([]string{"Bytes", "total", "mean/s", "peak/s"}, slices.Concat(in.Bytes, in.SampledBytes)...))
	}
	if len(in.Metrics) > 0 {
		sections = append(sections, countSection([]string{"User-defined", "total", "mean/s", "peak/s"}, in.Metrics...))
	}
	return sections
}

func countSection(heading []string, traces ...*Trace) section {
	s := section{Heading: heading}
	for _, t := range traces {
		s.Rows = append(s.Rows, sectionRow{[]string{t.Name, figure.Grouped(t.Total), figure.Rounded(t.Mean()), figure.Rounded(t.Peak())}, t})
	}
	return s
}

func (in *Instance) timeSection() section {
	s := section{Heading: []string{"Time", "a record", "mean core", "peak core"}}
	for _, stage := range in.Stages {
		each := "-"
		if !stage.Time.isEmpty() {
			each = figure.Nanoseconds(stage.Time.Mean())
		}
		s.Rows = append(s.Rows, sectionRow{[]string{stage.Time.Name, each, figure.Percent(stage.Busy.Mean()), figure.Percent(stage.Busy.Peak())}, stage.Busy})
	}
	return s
}
