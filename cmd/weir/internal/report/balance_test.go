package report

import (
	"testing"

	"weir/pkg/metrics"
)

// holding is a second in which records are absorbed and held.
func holding(second, in, absorbed, held int64) moment {
	return moment{second, values{metrics.In: in, metrics.Absorbed: absorbed, metrics.Held: held}}
}

func (m moment) with(starts, restored int64) moment {
	m.values[metrics.Starts], m.values[metrics.Restored] = starts, restored
	return m
}

func TestBalance(t *testing.T) {
	opening := holding(0, 10, 3, 7).with(1, 0)
	failing := func(proved int64, e Equation) Balance {
		e.Second += newYear
		return Balance{Proved: proved, Failed: 1, FirstFailure: e}
	}
	for name, c := range map[string]struct {
		rotated, moments []moment
		want             Balance
	}{
		"every fate": {nil, []moment{opening, {1, values{metrics.In: 9, metrics.Passed: 1, metrics.Absorbed: 2, metrics.Dropped: 4, metrics.Held: 9}}},
			Balance{Proved: 2}},
		"a lost record": {nil, []moment{opening, holding(1, 5, 4, 7), holding(2, 0, 7, 0)},
			failing(2, Equation{Second: 1, In: 5, Absorbed: 4, Held: 7, HeldBefore: 7})},
		"held records vanish without a start": {nil, []moment{opening, holding(1, 0, 0, 0)},
			failing(1, Equation{Second: 1, HeldBefore: 7})},
		"a first start that restores": {nil, []moment{holding(0, 1, 5, 0).with(1, 4)}, Balance{Proved: 1}},
		"a first start that fails": {nil, []moment{holding(0, 1, 4, 0).with(1, 4)},
			failing(0, Equation{In: 1, Absorbed: 4, HeldBefore: 4})},
		"a reload":                      {nil, []moment{opening, holding(1, 5, 0, 12).with(1, 9)}, Balance{Proved: 2}},
		"a reload in the first second":  {nil, []moment{holding(0, 5, 0, 7).with(2, 6)}, Balance{Proved: 1}},
		"a stop with a store":           {nil, []moment{opening, holding(9, 1, 0, 8).with(1, 7)}, Balance{Proved: 2}},
		"a kill without a store":        {nil, []moment{opening, holding(9, 1, 0, 1).with(1, 0)}, Balance{Proved: 2, NotHandedOver: 7}},
		"a kill with a smaller store":   {nil, []moment{opening, holding(1, 1, 0, 6).with(1, 5)}, Balance{Proved: 2, NotHandedOver: 2}},
		"a kill with a larger store":    {nil, []moment{opening, holding(9, 0, 10, 0).with(1, 10)}, Balance{Proved: 2, Repeated: 3}},
		"a start excuses no other loss": {nil, []moment{opening, holding(9, 3, 0, 6).with(1, 5)}, failing(1, Equation{Second: 9, In: 3, Held: 6, HeldBefore: 5})},
		"rows lost to a full disk":      {nil, []moment{opening, holding(9, 1, 0, 2), holding(10, 0, 2, 0)}, Balance{Proved: 2, Unknown: 1}},
		"across a rotation":             {[]moment{opening}, []moment{holding(1, 0, 7, 0)}, Balance{Proved: 2}},
		"history rotated away":          {[]moment{holding(5, 1, 0, 8)}, []moment{holding(6, 0, 8, 0)}, Balance{Proved: 1, Unknown: 1}},
		"rotated away at a reload":      {[]moment{holding(5, 1, 0, 8).with(1, 8)}, nil, Balance{Unknown: 1}},
		"a clock set back":              {nil, []moment{opening, holding(1, 1, 0, 8), holding(0, 2, 0, 10), holding(1, 3, 0, 13)}, Balance{Proved: 4}},
		"sorted newest first":           {nil, []moment{holding(2, 2, 0, 10), holding(1, 1, 0, 8), opening}, Balance{Proved: 3}},
		"newest first, with a loss": {nil, []moment{holding(1, 2, 0, 8), opening},
			failing(1, Equation{Second: 1, In: 2, Held: 8, HeldBefore: 7})},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folderOf(t, c.moments...)
			if c.rotated != nil {
				writeFiles(t, dir, "a%s.csv"+metrics.RotatedSuffix, c.rotated...)
			}
			report := read(t, dir)
			if got := *report.Instances[0].Balance; got != c.want || report.Balances() != (c.want.Failed == 0) {
				t.Errorf("got %#v, want %#v", got, c.want)
			}
		})
	}
}

func TestTheFirstFailureAndTheLossAtAKillAreSpelledOut(t *testing.T) {
	report := read(t, folderOf(t, holding(0, 7, 0, 7).with(1, 0), holding(5, 0, 0, 0).with(1, 0), holding(6, 5, 3, 1), holding(7, 1, 0, 1)))
	wantText(t, report.Text(), "1; 7 held records not handed over", "FAILS in 2 seconds, first at 2026-01-01 00:00:06 UTC (1767225606): "+
		"IN is 5, but PASSED 0 + ABSORBED 3 + DROPPED 0 + HELD 1 - previous HELD 0 is 4")
}
