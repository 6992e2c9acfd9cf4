package report

// mostSlots is the most steps in a chart, however long the time that it covers.
const mostSlots = 240

// span is a stretch of time, cut into slots of equal length.
type span struct {
	// First and Last are in Unix seconds.
	First, Last int64
}

func (s span) length() int64      { return s.Last - s.First + 1 }
func (s span) slotSeconds() int64 { return (s.length() + mostSlots - 1) / mostSlots }

// tally is the mean and the peak of some seconds' values.
type tally struct{ sum, weight, peak float64 }

func (t *tally) add(other tally) {
	t.sum, t.weight, t.peak = t.sum+other.sum, t.weight+other.weight, max(t.peak, other.peak)
}

func (t tally) isEmpty() bool { return t.weight == 0 }

// Mean returns the weighted mean, or 0 if no second had a value.
func (t tally) Mean() float64 {
	if t.isEmpty() {
		return 0
	}
	return t.sum / t.weight
}

// Peak returns the highest value of any second.
func (t tally) Peak() float64 { return t.peak }

// Trace is one quantity over time.
type Trace struct {
	Name string
	// Total is the sum of a count, or the last value of a level.
	Total int64
	tally
	slots []tally
}

// trace tallies a value of each line of the table. A line without one has no weight.
func (s span) trace(name string, t *table, at func(line int) (value, weight float64)) *Trace {
	width := s.slotSeconds()
	trace := &Trace{Name: name, slots: make([]tally, (s.length()+width-1)/width)}
	for line, k := range t.keys {
		value, weight := at(line)
		if weight <= 0 {
			continue
		}
		one := tally{value * weight, weight, value}
		trace.add(one)
		if second := k.second(); second >= s.First && second <= s.Last {
			trace.slots[(second-s.First)/width].add(one)
		}
	}
	return trace
}
