package bench

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
)

// entrant is a program that is ready to be measured.
type entrant struct {
	name string
	// turn gives it one load, and returns a function that reads the nanoseconds of CPU for a record.
	turn func() (cost func() float64)
	// check fails the benchmark unless the program has done its job, and then ends it. It may be nil.
	check func()
}

// settle is how long after a turn its cost is read. By then, all that was held or buffered has left.
const settle = 300 * time.Millisecond

// costs is the measurements of each name, in order of size.
type costs map[string][]float64

// race gives the entrants short turns, one after the other, so that a slow minute of the machine falls
// on them all. They are started several times, since a process keeps its luck with the layout of memory.
// The first turn after a start is not counted, because it pays for the first use of each page.
func race(b *testing.B, starts, turns int, start func() []entrant) costs {
	measured := costs{}
	for range starts {
		entrants := start()
		takeTurns(entrants)
		for range turns {
			for i, cost := range takeTurns(entrants) {
				measured[entrants[i].name] = append(measured[entrants[i].name], cost)
			}
		}
		for _, e := range entrants {
			if e.check != nil {
				e.check()
			}
		}
	}
	for _, all := range measured {
		slices.Sort(all)
	}
	b.ReportMetric(0, "ns/op")
	return measured
}

func takeTurns(entrants []entrant) []float64 {
	measured := make([]float64, len(entrants))
	var reading sync.WaitGroup
	defer reading.Wait()
	for i, e := range entrants {
		cost := e.turn()
		reading.Go(func() {
			time.Sleep(settle)
			measured[i] = cost()
		})
	}
	return measured
}

func (m costs) median(name string) float64 {
	all := m[name]
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

func (m costs) ratio(name, base string) float64 { return m.median(name) / m.median(base) }

func (m costs) added(name string) float64 { return m.median(name) - m.median(noFilter) }

// quartiles returns the range of the middle half of a name's measurements.
func (m costs) quartiles(name string) (low, high float64) {
	all := m[name]
	return all[len(all)/4], all[len(all)-1-len(all)/4]
}

// print writes a Markdown table that compares each name with the first.
func (m costs) print(title string, names ...string) {
	fmt.Printf("\n| %s | ns a record | Middle half | Ratio |\n|---|---:|---:|---:|\n", title)
	for _, name := range names {
		low, high := m.quartiles(name)
		fmt.Printf("| %s | %.0f | %.0f–%.0f | %.2f |\n", name, m.median(name), low, high, m.ratio(name, names[0]))
	}
	fmt.Println()
}
