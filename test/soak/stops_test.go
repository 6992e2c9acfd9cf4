package soak

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "weir/test/flbtest"
)

// variant configures a lane: with and without store_file, and a threaded input.
func variant(t *testing.T, lane int, l *ledger) *Pipeline {
	folder := []string{"", "state"}[lane%2]
	input := ForwardInput + fmt.Sprint("threaded ", lane%4 >= 2)
	return New(t).Classic(Service+QuickRetries, input, chain("300ms", folder), NewCollector(t, l.Take).Output())
}

// sleepUntilInstant sleeps until a random moment or, every other time, one at
// which the engine's check for the end of a stop is about to come or has just come.
func sleepUntilInstant(t *testing.T, random *rand.Rand) {
	aim := time.Duration(random.IntN(1e9))
	if random.IntN(2) == 0 {
		edge := []time.Duration{time.Second, 600 * time.Millisecond}[random.IntN(2)]
		aim = edge - 4*time.Millisecond + time.Duration(random.IntN(5e6))
	}
	time.Sleep(50 * time.Millisecond) // so that something is held
	var now unix.Timespec
	Must(t, unix.ClockGettime(unix.CLOCK_MONOTONIC, &now))
	time.Sleep((aim - time.Duration(now.Nsec) + time.Second) % time.Second)
}

func TestStops(t *testing.T) {
	lanes(t, scale(4, 20), func(t *testing.T, lane int) balance {
		l, random := new(ledger), rand.New(rand.NewPCG(1, uint64(lane)))
		p := variant(t, lane, l)
		for range scale(3, 25) {
			flb := p.Start()
			stopFeeding := l.feedWhileItKeepsUp(p.Port, 5*time.Millisecond)
			sleepUntilInstant(t, random)
			flb.Stop()
			stopFeeding()
		}
		return l.settle(t, p.Start())
	})
}

func TestReloads(t *testing.T) {
	lanes(t, 4, func(t *testing.T, lane int) balance {
		l, random := new(ledger), rand.New(rand.NewPCG(2, uint64(lane)))
		p := variant(t, lane, l)
		flb := p.Start()
		stopFeeding := l.feedWhileItKeepsUp(p.Port, 5*time.Millisecond)
		for range scale(3, 25) {
			sleepUntilInstant(t, random)
			flb.Reload()
		}
		stopFeeding()
		return l.settle(t, flb)
	})
}
