package soak

import (
	"fmt"
	"slices"
	"strings"

	. "weir/test/flbtest"
)

// account is what has become of each record of a run, and the rules by which a missing one is Fluent Bit's own loss or a fault.
type account struct {
	matrixCase
	withWeir bool
	// taken is what the output has. copies is what it has under the tag of transaction_copy.
	taken, copies Ledger
	refused       Ledger
	// entered is how often the doorman has seen each record.
	entered [records]int
	// unseen records had been sent, and had not entered, when the input was paused. doubtful ones were the last to enter before a kill.
	unseen, doubtful [records]bool
	// disturbed is the end of the records that were sent during the outage, which begin at calmRecords.
	disturbed int
	wasPaused bool
}

func (a *account) take(tag string, chunk []byte) {
	if strings.HasPrefix(tag, "copy.") {
		a.copies.Take(tag, chunk)
	} else {
		a.taken.Take(tag, chunk)
	}
}

func (a *account) uses(values ...string) bool { return a.withWeir && a.has(values...) }

// holds reports whether Weir takes the record and keeps it beyond its chunk.
func (a *account) holds(n int) bool {
	return a.uses("hold", "transaction", "transaction_tag", "window") && !isLastLine(n)
}

// passes reports whether the record is to go on at once.
func (a *account) passes(n int) bool { return !a.holds(n) && !a.uses("counter_only") }

// used returns how often Weir has counted or copied a record, and whether it is meant to.
func (a *account) used(n int) (times int, meant bool) {
	if a.uses("transaction_copy") {
		return a.copies.Entry(n).Arrived, n%copyEvery == 0 && !isLastLine(n)
	}
	return a.taken.Entry(n).Counted, a.uses("counter", "counter_only")
}

// inputMayLose reports whether Fluent Bit itself may lose a record before the filters. A paused
// input drops what a sender without acknowledgements writes, and its thread's queue when it ends.
func (a *account) inputMayLose(n int) bool {
	return a.unseen[n] && !a.has("up") && (!a.input().Acknowledges || a.has("threaded") && !a.has("run_on"))
}

// hostMayLose reports whether Fluent Bit itself may lose a record that has passed the filters.
func (a *account) hostMayLose(n int) bool {
	if n < calmRecords || a.has("up") {
		return false
	}
	if a.has("processor") && a.wasPaused { // processors run before the input asks whether it is paused
		return true
	}
	return n < a.disturbed && a.has("down") && (a.has("one_retry") || a.has("stop", "kill") && !a.has("filesystem"))
}

// sure reports whether the input has taken the record, and its filters have had the time to finish.
func (a *account) sure(n int) bool {
	if a.has("processor") && a.has("plain") && a.inputMayLose(n) {
		return false
	}
	return a.entered[n] > 0 && !(a.doubtful[n] && (a.has("threaded") || !a.input().Acknowledges))
}

func (a *account) find(fits func(n int) bool) Numbers {
	return a.taken.Find(records, func(n int, _ Entry) bool { return fits(n) })
}

// The faults. Each reports whether a record has it, as things stand.

func (a *account) neverEntered(n int) bool { return a.entered[n] == 0 && !a.inputMayLose(n) }

func (a *account) lostInPassing(n int) bool {
	return a.sure(n) && a.passes(n) && a.taken.Entry(n).Arrived == 0 && !a.hostMayLose(n)
}

func (a *account) lostByWeir(n int) bool {
	times, meant := a.used(n)
	return a.sure(n) && (a.holds(n) && a.taken.Entry(n).Arrived == 0 || meant && times == 0) && !a.givenUp(n)
}

// givenUp reports whether an output that gives up has refused a held record, of which Weir had no room for a copy.
// That is no fault only if Weir has logged it, and if the outage has cost no more records than came during it.
func (a *account) givenUp(n int) bool {
	return a.has("one_retry") && !a.has("roomy") && a.holds(n) && a.taken.Entry(n).Arrived == 0 && a.refused.Entry(n).Arrived >= 2
}

func (a *account) countedTwice(n int) bool {
	return !a.has("kill") && a.taken.Entry(n).Counted > a.entered[n]
}

// What one output has not taken by a stop or a reload goes to both again.
func (a *account) mayRepeat() bool { return a.has("kill") || a.has("one_down") && !a.has("run_on") }

func (a *account) arrivedTwice(n int) bool {
	return !a.mayRepeat() && max(a.taken.Entry(n).Arrived, a.copies.Entry(n).Arrived) > a.entered[n]+a.doubts(a.refused.Entry(n).Arrived)
}

// doubts is 1 for a result that was retried as the outage ended. If the output gave up on another chunk just then, Weir cannot tell on which.
func (a *account) doubts(refusals int) int {
	if a.withWeir && a.has("down") && a.has("one_retry") && refusals > 0 {
		return 1
	}
	return 0
}

func (a *account) faults() (faults []string) {
	for fault, has := range map[string]func(int) bool{
		"never got past the input":           a.neverEntered,
		"passed the filters and were lost":   a.lostInPassing,
		"were taken by Weir and lost":        a.lostByWeir,
		"were counted twice without a crash": a.countedTwice,
		"arrived twice":                      a.arrivedTwice,
	} {
		if found := a.find(has); len(found) > 0 {
			faults = append(faults, fmt.Sprintf("%v %s (the output refused the first of them %d times)", found, fault, a.refused.Entry(found[0]).Arrived))
		}
	}
	_, refusals := a.refused.MostCopies()
	if _, copies := a.taken.MostCopies(); copies > 1+a.doubts(refusals) && !a.mayRepeat() {
		faults = append(faults, fmt.Sprintf("a report arrived %d times", copies))
	}
	slices.Sort(faults)
	return faults
}

// missing reports whether the output lacks a record, by anyone's doing.
func (a *account) missing(n int) bool {
	if a.uses("counter_only") {
		return a.taken.Entry(n).Counted == 0
	}
	return a.taken.Entry(n).Arrived == 0
}
