package report

import (
	"math"
	"time"
)

// The plot's edges within a chart, in the units of its viewBox.
const (
	plotLeft, plotRight = 72.0, 548.0
	plotTop, plotBottom = 12.0, 152.0
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

type tick struct {
	At    float64
	Label string
}

// scale is a vertical axis.
type scale struct {
	ticks []tick
	y     func(value float64) float64
}

func heightOf(fraction float64) float64 { return tenths(plotBottom - fraction*(plotBottom-plotTop)) }

func tenths(position float64) float64 { return math.Round(position*10) / 10 }

// linearScale runs from zero to the peak or above, in round steps no finer than the given one.
func linearScale(peak, finest float64, label func(float64) string) scale {
	step := finest
	for i := 0; peak > 4*step; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	steps := max(math.Ceil(peak/step), 1)
	s := scale{y: func(value float64) float64 { return heightOf(value / (steps * step)) }}
	for i := range int(steps) + 1 {
		value := float64(i) * step
		s.ticks = append(s.ticks, tick{s.y(value), label(value)})
	}
	return s
}

// logScale runs over whole powers of ten. Values below 1 are drawn at 1.
func logScale(least, peak float64, label func(float64) string) scale {
	power := func(value float64) float64 { return math.Log10(max(value, 1)) }
	low := math.Floor(power(least))
	high := max(math.Ceil(power(peak)), low+1)
	s := scale{y: func(value float64) float64 { return heightOf((power(value) - low) / (high - low)) }}
	for p := low; p <= high; p += math.Ceil((high - low) / 6) {
		value := math.Pow(10, p)
		s.ticks = append(s.ticks, tick{s.y(value), label(value)})
	}
	return s
}

// x returns where a second begins.
func (s span) x(second int64) float64 {
	return tenths(plotLeft + float64(min(second-s.First, s.length()))/float64(s.length())*(plotRight-plotLeft))
}

func (s span) slotX(slot int) float64 { return s.x(s.First + int64(slot)*s.slotSeconds()) }

func (s span) timeTicks() (ticks []tick) {
	const mostSteps = 7
	step := (s.length()/mostSteps/day + 1) * day
	for _, round := range []int64{1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day} {
		if s.length() <= mostSteps*round {
			step = round
			break
		}
	}
	for second := (s.First + step - 1) / step * step; second <= s.Last; second += step {
		layout := time.TimeOnly
		switch {
		case step > 20*day:
			layout = "Jan 2006"
		case step >= minute && second%day == 0:
			layout = "Jan 2"
		case step >= minute:
			layout = "15:04"
		}
		ticks = append(ticks, tick{s.x(second), time.Unix(second, 0).UTC().Format(layout)})
	}
	return ticks
}
