package delivery

import (
	"slices"
	"time"
)

const (
	// widestWindow is a number of chunks, which are as many requests and connections at once.
	widestWindow = 48
	// mostActive bounds even the chunks that traffic has paid for. With about 16,000 in one
	// flush, the engine and an output's worker block on each other's pipes for good.
	mostActive = 2048
	// quickAnswer is the time within which outputs must answer for the window to widen, unless
	// they never do: then it is half as long again as their fastest. At twice that it narrows.
	quickAnswer = time.Second
	// probeAfter is how many chunks must be delivered before the window tries a width at which one failed.
	probeAfter = 64
	// coldAfter is how long a window that is not used keeps its width.
	coldAfter = 10 * time.Second
	// retryWait is how long a chunk that is to be retried keeps its place. It is longer than the
	// host's first retry takes, and has an end so that one bad chunk does not hold up all the others.
	retryWait = 15 * time.Second
	// downAfter is the same during a stop, or where another output has taken the chunk.
	downAfter = 2 * time.Second
	// slowestLink, in bytes a second, gives the time that an output may take over a chunk without being called down.
	slowestLink = 16 << 10
)

// window is a route's congestion control.
type window struct {
	flights []*flight // the bursts that have a place in it
	active  int       // all flights that no output has failed
	// extra is its width less one, and refused the width at which a chunk failed, or 0.
	extra, refused, clean int
	cutAt, usedAt         time.Duration
	// fastest is the least time that a chunk has taken since the window was cold, or 0.
	fastest time.Duration
	// pausedUntil keeps a result that was given up from being offered again at once, and a burst to the route's rate.
	pausedUntil time.Duration
	// oneIsDown is true while some output takes nothing. The others then set the pace.
	oneIsDown bool
	// isRefusing is true from when all outputs have failed a chunk until they take one.
	isRefusing bool
	// everTook is true once it has delivered anything. failures counts the chunks in a row that it has not.
	everTook bool
	failures int
}

func transferTime(bytes int) time.Duration { return time.Duration(bytes) * time.Second / slowestLink }

// admits reports whether a burst's batch has a place, in a new chunk or in one that has a place already.
func (l *Log) admits(w *window, b *Batch) bool {
	if len(w.flights) == 0 && l.now-w.usedAt > coldAfter {
		w.extra, w.refused, w.fastest = 0, 0, 0
	}
	if l.now < w.pausedUntil {
		return false
	}
	if f := b.stream.flight; f != nil && f.burst && !f.flushed && f.outcome == 0 && f.period == l.period && f.bytes+len(b.Chunk()) <= largestBatch {
		return true
	}
	return len(w.flights) == 0 || len(w.flights) <= w.extra && w.bytes()+len(b.Chunk()) <= min(l.Window, l.MaxMemory/8)
}

func (w *window) bytes() (bytes int) {
	for _, f := range w.flights {
		bytes += f.bytes
	}
	return bytes
}

// review frees the places of the flights that are no longer worth waiting for.
func (l *Log) review(w *window) {
	bytes := w.bytes()
	w.flights = slices.DeleteFunc(w.flights, func(f *flight) bool {
		failed, partly := f.outcome&Retried != 0, f.outcome&Partly != 0
		waited, patience := l.now-f.since, downAfter
		switch {
		case !failed && !partly:
			return false
		case !failed:
			patience += transferTime(bytes)
		case !partly && !l.stop.begun:
			patience = retryWait
		}
		w.oneIsDown = w.oneIsDown || partly && waited >= patience
		f.burst = waited < patience && !(partly && w.oneIsDown)
		return !f.burst
	})
}

// hurry asks the host to flush what a blocked lane waits behind.
func (l *Log) hurry(w *window) {
	for _, f := range w.flights {
		if !f.flushed && f.outcome == 0 {
			f.flushed, f.since, l.wantsFlush = true, l.now, true
		}
	}
}

// widen takes the news that a chunk was taken. Only one that others waited behind says anything of the width.
func (w *window) widen(f *flight, now time.Duration) {
	if !f.flushed {
		return
	}
	took := now - f.since
	if w.fastest == 0 || took < w.fastest {
		w.fastest = max(1, took)
	}
	switch quick := max(quickAnswer, w.fastest*3/2); {
	case took > 2*quick:
		w.extra = max(0, w.extra-1)
	case took > quick || w.extra+1 == widestWindow:
	case w.refused == 0 || w.extra+2 < w.refused:
		w.extra++
	default:
		if w.clean++; w.clean >= probeAfter {
			w.refused, w.clean = w.refused+1, 0
		}
	}
}

// narrow halves the window, once for the chunks that were in flight together.
func (w *window) narrow(f *flight, now time.Duration) {
	if f.since < w.cutAt {
		return
	}
	w.refused = 0 // a chunk that fails alone tells of an outage, and not of a width
	if w.extra > 0 {
		w.refused = (w.extra+1)/2 + 1
	}
	w.extra, w.clean, w.cutAt = max(0, (w.extra+1)/2-1), 0, now+1
}
