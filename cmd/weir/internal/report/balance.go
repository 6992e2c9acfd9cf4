package report

import (
	"fmt"
	"slices"

	"weir/cmd/weir/internal/figure"
	"weir/pkg/metrics"
)

// Balance is the outcome of testing, for each second, that
// IN = PASSED + ABSORBED + DROPPED + HELD - the HELD before it.
type Balance struct {
	// The seconds that balance, that do not, and that lack a row to tell.
	Proved, Failed, Unknown int64
	FirstFailure            Equation
	// NotHandedOver is the records that a run held in its last row and the next did not restore.
	NotHandedOver int64
	// Repeated is the records restored beyond those, from a store_file older than that row.
	Repeated int64
}

// Equation is the two sides of one second's balance.
type Equation struct {
	Second, In                                  int64
	Passed, Absorbed, Dropped, Held, HeldBefore int64
}

// base returns the HELD before the second that would make it balance.
func (e Equation) base() int64 { return e.Passed + e.Absorbed + e.Dropped + e.Held - e.In }

func (e Equation) String() string {
	return fmt.Sprintf("%s UTC (%d): IN is %d, but PASSED %d + ABSORBED %d + DROPPED %d + HELD %d - previous HELD %d is %d",
		figure.Timestamp(e.Second), e.Second, e.In, e.Passed, e.Absorbed, e.Dropped, e.Held, e.HeldBefore, e.In+e.base()-e.HeldBefore)
}

// checkBalance follows the seconds in order of time. If the clock was set back,
// only the order in which they were written can balance.
func checkBalance(t *table) *Balance {
	balance := followLines(t, t.linesOf(t.keys))
	if written := t.columns[metrics.Held].keys; !slices.IsSorted(written) {
		if other := followLines(t, t.linesOf(written)); other.Proved > balance.Proved {
			other.Unknown = balance.Proved + balance.Failed + balance.Unknown - other.Proved - other.Failed
			return other
		}
	}
	return balance
}

func followLines(t *table, lines []int) *Balance {
	terms := [...]*column{
		t.columns[metrics.In], t.columns[metrics.Passed], t.columns[metrics.Absorbed], t.columns[metrics.Dropped],
		t.columns[metrics.Held], t.columns[metrics.Starts], t.columns[metrics.Restored],
	}
	b := new(Balance)
	var heldBefore, heldAt int64 = 0, absent
	for _, line := range lines {
		second, mayBeCut := t.keys[line].second(), false
		var row [len(terms)]int64
		for i, term := range terms {
			row[i], mayBeCut = term.values[line], mayBeCut || slices.Contains(term.unended, second)
		}
		if slices.Max(row[:]) == absent {
			continue // only other files have this second
		}
		e, starts, restored := Equation{second, row[0], row[1], row[2], row[3], row[4], heldBefore}, row[5], row[6]
		isFirst, base := heldAt == absent, e.base()
		// Of several starts in a second, only the sum of what they restored is known.
		fromStore := starts > 0 && base == restored || starts > 1 && base >= 0 && base < restored
		baseIsKnown := !isFirst && second <= heldAt+1 || starts > 0 && !(isFirst && terms[0].rotated)
		switch {
		case slices.Contains(row[:], absent):
			b.Unknown++
		case !isFirst && base == heldBefore, isFirst && fromStore:
			b.Proved++
		case fromStore:
			b.Proved++
			b.NotHandedOver += max(heldBefore-base, 0)
			b.Repeated += max(base-heldBefore, 0)
		case mayBeCut || !baseIsKnown:
			b.Unknown++
		default:
			if starts > 0 && (isFirst || second > heldAt+1) {
				e.HeldBefore = restored
			}
			b.Failed++
			if b.Failed == 1 {
				b.FirstFailure = e
			}
		}
		if e.Held != absent {
			heldBefore, heldAt = e.Held, second
		}
	}
	return b
}

func (b *Balance) String() string {
	text := "holds in " + figure.Counted(b.Proved, "second")
	if b.Failed > 0 {
		text = fmt.Sprintf("FAILS in %s, first at %v", figure.Counted(b.Failed, "second"), b.FirstFailure)
	} else if b.Proved == 0 {
		text = "not known"
	}
	if b.Unknown > 0 {
		text += fmt.Sprintf("; %s not checked, for want of a whole row or of the row before", figure.Counted(b.Unknown, "second"))
	}
	return text
}
