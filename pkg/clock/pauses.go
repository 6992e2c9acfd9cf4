package clock

import (
	"slices"
	"sort"
	"time"
)

const (
	// stampSlack is how far inside a pause the records on either side of it may be stamped.
	stampSlack = time.Second
	// mostPauses bounds the memory of pauses. The older half is forgotten.
	mostPauses = 4096
)

// pause is a span of Unix nanoseconds. Where the monotonic clock went on, it has the span's start and length by that too.
type pause struct {
	from, to          int64
	monotonic, length time.Duration
	before            time.Duration // the length of all earlier ones
}

type pauses []pause

func (ps *pauses) add(p pause) {
	if len(*ps) > 0 {
		last := &(*ps)[len(*ps)-1]
		if last.to == p.from {
			last.to, last.length = p.to, last.length+p.length
			return
		}
		p.before = last.before + last.length
		if last.to > p.from { // the wall clock was set back
			*ps = (*ps)[:0]
		}
	}
	if *ps = append(*ps, p); len(*ps) > mostPauses {
		*ps = slices.Delete(*ps, 0, mostPauses/2)
	}
}

// since returns how long the pauses have lasted after a monotonic time.
func (ps pauses) since(at time.Duration) time.Duration {
	first := sort.Search(len(ps), func(i int) bool { return ps[i].monotonic+ps[i].length > at })
	if first == len(ps) {
		return 0
	}
	last := ps[len(ps)-1]
	return last.before + last.length - ps[first].before - max(0, at-ps[first].monotonic)
}

// between returns how long the pauses between two timestamps have lasted. An input that stamps
// records as it reads them has none inside a pause. Where one is, the stamps are the records' own.
func (ps pauses) between(earlier, later int64) (total time.Duration) {
	first := sort.Search(len(ps), func(i int) bool { return ps[i].from >= earlier-int64(stampSlack) })
	for _, p := range ps[first:] {
		if p.to > later+int64(stampSlack) {
			break
		}
		total += time.Duration(max(0, min(p.to, later)-max(p.from, earlier)))
	}
	return total
}
