package fluentbit

import "time"

// pressure decides when results have to wait, and when the inputs have to pause.
//
// A backlog over the limit is not enough: at a high rate a healthy output has
// one before every flush, and pausing a forward input closes its connections.
// The sign of trouble is a backlog that is still there some flushes later.
type pressure struct {
	limit    int
	patience time.Duration
	observed time.Time

	backlog   int
	overSince time.Time // when the backlog that is being watched was measured
	undrained int       // how much of it is left
	choked    bool

	pausedByHost bool      // a later rewrite_tag or Weir filter has paused the private input
	stuckSince   time.Time // since when results have waited in the runner
}

func newPressure(limit int, flush time.Duration) pressure {
	return pressure{limit: limit, patience: 2*flush + time.Second}
}

// longestTickGap is the most that one tick uses up of the patience. In a longer
// gap the engine was frozen or busy, and gave the outputs nothing to take.
const longestTickGap = 5 * pressureTick

// observe takes the backlog before a tick delivers.
func (p *pressure) observe(now time.Time, backlog int) {
	lost := max(0, now.Sub(p.observed)-longestTickGap)
	for _, since := range [...]*time.Time{&p.overSince, &p.stuckSince} {
		if !since.IsZero() {
			*since = since.Add(lost)
		}
	}
	p.observed = now
	p.undrained -= max(0, p.backlog-backlog)
	p.backlog = backlog
	switch {
	case backlog <= p.limit:
		if p.choked {
			// Our pause may have come back to us through rewrite_tag, and only our resume would end it.
			p.stuckSince = time.Time{}
		}
		p.overSince, p.choked = time.Time{}, false
	case p.overSince.IsZero() || p.undrained <= 0:
		p.overSince, p.undrained = now, backlog
	case now.Sub(p.overSince) >= p.patience:
		p.choked = true
	}
}

// delivered takes the backlog after it, and whether results are left that could not go.
func (p *pressure) delivered(now time.Time, backlog int, stuck bool) {
	p.backlog = backlog
	if !stuck {
		p.stuckSince = time.Time{}
	} else if p.stuckSince.IsZero() {
		p.stuckSince = now
	}
}

func (p *pressure) blocked() bool { return p.choked || p.pausedByHost }

func (p *pressure) pausesInputs(now time.Time) bool {
	return p.choked || !p.stuckSince.IsZero() && now.Sub(p.stuckSince) >= p.patience
}

func (p *pressure) needsWatching() bool { return p.backlog > p.limit || !p.stuckSince.IsZero() }
