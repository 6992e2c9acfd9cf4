package countwindow

import "slices"

// moment is an admitted record's event time, its number in order of admission, and what it counts as.
type moment struct {
	at, serial int64
	weight     weight
}

// sortedTimes is the moments of a window's records, in ascending order. Times
// that come in order are added and removed in constant time; others move their neighbours.
type sortedTimes struct {
	buffer []moment
	head   int
}

func (s *sortedTimes) all() []moment { return s.buffer[s.head:] }

func (s *sortedTimes) reset() { s.buffer, s.head = s.buffer[:0], 0 }

// place returns where a record is, or belongs.
func (s *sortedTimes) place(at, serial int64) int {
	times := s.all()
	low, high := 0, len(times)
	for low < high {
		middle := int(uint(low+high) / 2)
		if m := &times[middle]; m.at < at || m.at == at && m.serial < serial {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func (s *sortedTimes) add(m moment) {
	if s.head > 0 && s.head >= len(s.buffer)/2 && len(s.buffer) == cap(s.buffer) {
		s.buffer, s.head = append(s.buffer[:0], s.all()...), 0
	}
	if times := s.all(); len(times) == 0 || m.at >= times[len(times)-1].at {
		s.buffer = append(s.buffer, m)
	} else {
		s.buffer = slices.Insert(s.buffer, s.head+s.place(m.at, m.serial), m)
	}
}

func (s *sortedTimes) remove(at, serial int64) {
	times, place := s.all(), 0
	if times[0].serial != serial {
		place = s.place(at, serial)
	}
	if place > len(times)/2 {
		s.buffer = slices.Delete(s.buffer, s.head+place, s.head+place+1)
		return
	}
	copy(times[1:], times[:place])
	s.head++
}

// span returns the ends of the earliest run of times that has the wanted weight, of the total that all have, and
// whose ends are not far apart. It works inward from both ends, so it costs only what lies outside that run.
func (s *sortedTimes) span(total, wanted weight, far func(a, b int64) bool) (low, high int64, found bool) {
	times := s.all()
	end, inside := len(times), total
	for first := 0; total >= wanted; first++ {
		from := times[first].at
		for ; end < len(times) && !far(from, times[end].at); end++ {
			inside += times[end].weight
		}
		for ; inside >= wanted && far(from, times[end-1].at); end-- {
			inside -= times[end-1].weight
		}
		if inside >= wanted {
			return from, times[end-1].at, true
		}
		total, inside = total-times[first].weight, inside-times[first].weight
	}
	return 0, 0, false
}

// timesPool recycles the buffers of small windows, which come and go with their keys.
type timesPool [][]moment

const (
	mostPooledBuffers = 4096
	mostPooledTimes   = 32
)

func (p *timesPool) take() (times sortedTimes) {
	if last := len(*p) - 1; last >= 0 {
		times.buffer, *p = (*p)[last], (*p)[:last]
	}
	return times
}

func (p *timesPool) give(times sortedTimes) {
	if room := cap(times.buffer); room > 0 && room <= mostPooledTimes && len(*p) < mostPooledBuffers {
		*p = append(*p, times.buffer[:0])
	}
}
