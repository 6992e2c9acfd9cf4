package countwindow

import (
	"slices"
	"sort"
)

// sortedTimes is the event times of a window's records, in ascending order. Times
// that come in order are added and removed in constant time; others move their neighbours.
type sortedTimes struct {
	buffer []int64
	head   int
}

func (s *sortedTimes) all() []int64 { return s.buffer[s.head:] }

func (s *sortedTimes) reset() { s.buffer, s.head = s.buffer[:0], 0 }

// add returns the place of the new time.
func (s *sortedTimes) add(at int64) int {
	if s.head > 0 && s.head >= len(s.buffer)/2 && len(s.buffer) == cap(s.buffer) {
		s.buffer, s.head = append(s.buffer[:0], s.all()...), 0
	}
	times := s.all()
	place := len(times)
	if place > 0 && at < times[place-1] {
		place, _ = slices.BinarySearch(times, at)
	}
	s.buffer = slices.Insert(s.buffer, s.head+place, at)
	return place
}

func (s *sortedTimes) remove(at int64) {
	times, place := s.all(), 0
	if times[0] != at {
		place, _ = slices.BinarySearch(times, at)
	}
	if place > len(times)/2 {
		s.buffer = slices.Delete(s.buffer, s.head+place, s.head+place+1)
		return
	}
	copy(times[1:], times[:place])
	s.head++
}

// span returns the ends of the earliest run of size times that includes the one
// at this place, and whose ends are not far apart.
func (s *sortedTimes) span(place, size int, far func(a, b int64) bool) (low, high int64, found bool) {
	times := s.all()
	if len(times) < size {
		return 0, 0, false
	}
	at := times[place]
	first, last := max(0, place-size+1), min(place, len(times)-size)
	first += sort.Search(last+1-first, func(i int) bool { return !far(times[first+i], at) })
	for ; first <= last && !far(at, times[first+size-1]); first++ {
		if !far(times[first], times[first+size-1]) {
			return times[first], times[first+size-1], true
		}
	}
	return 0, 0, false
}

// timesPool recycles the buffers of small windows, which come and go with their keys.
type timesPool [][]int64

const (
	mostPooledBuffers = 4096
	mostPooledTimes   = 64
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
