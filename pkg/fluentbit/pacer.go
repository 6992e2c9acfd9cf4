package fluentbit

import "time"

const (
	// mostChunks is how many chunks a burst may have outstanding. With about 16,000 in one flush,
	// the engine and an output's worker block on each other's pipes for good.
	mostChunks = 1024
	// mostInFlight is the same bound for outputs that take nothing and fail nothing, which is no reason to go past it.
	mostInFlight = 4096
	// mostChunksOnDisk keeps a burst within the 128 chunks that Fluent Bit maps by default.
	mostChunksOnDisk = 48
	// patience is how long outputs may take nothing before a burst stops waiting for them.
	patience = time.Second
	// stopPatience replaces it during a stop, once an output has failed.
	stopPatience = 100 * time.Millisecond
)

// pacer spreads a burst of results over the time that the outputs need for it, so that it neither
// fills the host's memory nor pauses its input. It is no back-pressure: input that arrives pushes out as
// much as it brings, and when one output takes nothing, the burst goes on for the others, a window at a time.
type pacer struct {
	window, chunkWindow int
	// limit is the input's Mem_Buf_Limit, or 0.
	limit    int
	stopping bool

	backlog, outstanding amount    // the input's, and the part of it that a burst has added
	inFlight             int       // chunks that outputs are working on, or will be at the next flush
	takenAt              time.Time // when the backlog was last seen to fall
	waitingSince         time.Time
	stalled              bool
}

type amount struct{ bytes, chunks int }

// observe takes the input's backlog, before a round of appends.
func (p *pacer) observe(now time.Time, backlog amount, inFlight, retrying int) {
	taken := amount{max(0, p.backlog.bytes-backlog.bytes), max(0, p.backlog.chunks-backlog.chunks)}
	p.outstanding.bytes = max(0, min(p.outstanding.bytes-taken.bytes, backlog.bytes))
	p.outstanding.chunks = max(0, min(p.outstanding.chunks-taken.chunks, backlog.chunks))
	p.backlog, p.inFlight = backlog, inFlight
	if taken.bytes > 0 {
		p.takenAt = now
	}
	waited := now.Sub(p.waitingSince)
	switch {
	case p.waitingSince.IsZero():
		p.stalled = p.stalled && taken.bytes == 0
	case taken.bytes > 0:
		p.waitingSince, p.stalled = now, false
	case waited >= patience, p.stopping && retrying > 0 && waited >= stopPatience:
		p.stopWaiting()
	}
}

// stopWaiting opens one more window, whatever the outputs have taken.
func (p *pacer) stopWaiting() {
	p.outstanding, p.waitingSince, p.stalled = amount{}, time.Time{}, true
}

// admits reports whether a batch may be appended now. An urgent one stands for input that the host
// would have had anyway, so only the number of chunks can keep it back.
func (p *pacer) admits(now time.Time, size int, urgent bool) bool {
	chunkWindow := p.chunkWindow
	if p.stalled || urgent {
		chunkWindow = mostChunks
	}
	hasChunks := p.outstanding.chunks < chunkWindow && p.inFlight < mostInFlight
	if hasChunks && (urgent || p.outstanding.bytes < p.window && p.staysUnderLimit(size)) {
		p.waitingSince = time.Time{}
		return true
	}
	if p.waitingSince.IsZero() {
		p.waitingSince = now
	}
	return false
}

// staysUnderLimit leaves room for the input's own records: half of the limit while waiting helps, and then an eighth.
func (p *pacer) staysUnderLimit(size int) bool {
	room := p.limit / 2
	if p.stalled {
		room = p.limit - p.limit/8
	}
	return p.limit == 0 || p.backlog.bytes == 0 || p.backlog.bytes+size <= room
}

// sent notes an append, which may have begun a chunk.
func (p *pacer) sent(bytes int, urgent bool) {
	p.backlog.bytes += bytes
	p.backlog.chunks++
	p.outstanding.chunks++
	p.inFlight++
	if !urgent {
		p.outstanding.bytes += bytes
	}
}
