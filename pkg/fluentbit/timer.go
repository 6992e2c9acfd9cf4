package fluentbit

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// shortestWait gathers the work of many small chunks into one tick.
const shortestWait = 5 * time.Millisecond

// timer is a timerfd in the engine's event loop. It is set for the next thing
// that is due, so an idle filter does not poll.
type timer struct {
	fd    int
	epoch time.Time

	mu    sync.Mutex    // a processor sets the timer from its input's thread
	setAt time.Duration // since epoch; 0 if it is not set
}

func newTimer() (*timer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	return &timer{fd: fd, epoch: time.Now()}, os.NewSyscallError("timerfd_create", err)
}

// fireWithin sets the timer, unless it is set to fire about that soon already.
func (t *timer) fireWithin(wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	wait = max(wait, shortestWait)
	if at := time.Since(t.epoch) + wait; t.setAt == 0 || at+shortestWait < t.setAt {
		// This fails only for a closed descriptor or an invalid time. It also clears an expiry.
		_ = unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(wait))}, nil)
		t.setAt = at
	}
}

// fired notes an expiry. The caller then sets the timer again, which is what makes it unreadable.
func (t *timer) fired() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.setAt = 0
}

func (t *timer) close() error { return os.NewSyscallError("close", unix.Close(t.fd)) }
