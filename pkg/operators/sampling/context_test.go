package sampling

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

const around = "keep bad; keep_before 2; keep_after 1; rate_key w; reason_key why; "

func TestLinesAroundAnErrorPassOnce(t *testing.T) {
	in := ot.Start(t, Definition, around+"interval 4; pick last")
	in.Feed("a", numbered(1, 5)...)
	in.Feed("b", numbered(1, 1)...)
	in.Feed("a", `{"bad":true}`, `{"n":6}`, `{"n":7}`, `{"bad":true}`, `{"n":8}`, `{"n":9}`)
	in.Stop()
	in.Expect(`a {"n":4,"w":4,"why":"count"}`, `a {"n":5,"w":0,"why":"context"}`, `a {"bad":true,"w":1,"why":"keep"}`, `a {"n":6,"w":0,"why":"context"}`,
		`a {"n":7,"w":0,"why":"context"}`, `a {"bad":true,"w":1,"why":"keep"}`, `a {"n":8,"w":4,"why":"count"}`)
}

func TestDroppedLineGoesToItsTagAtOnceAndItsCopyPasses(t *testing.T) {
	in := ot.Start(t, Definition, around+"interval 100; dropped_tag cheap.$TAG")
	in.Feed("a", `{"n":1}`)
	in.Expect(`cheap.a {"n":1,"why":"count"}`)
	in.Feed("a", `{"bad":true}`)
	in.Expect(`a {"n":1,"w":0,"why":"context"}`, `a {"bad":true,"w":1,"why":"keep"}`)
}

func TestLineThatCarriesARemainderLeavesOnceAsContext(t *testing.T) {
	in := ot.Start(t, Definition, around+"deduplicate 1m")
	in.Feed("a", ot.Numbered(`{"log":"step %d"}`, 1, 5)...)
	in.Feed("a", `{"bad":true}`)
	in.Wait(time.Hour)
	in.Expect(`a {"log":"step 1","w":1,"why":"repeat"}`, `a {"log":"step 4","w":0,"why":"context"}`, `a {"log":"step 5","w":4,"why":"context"}`, `a {"bad":true,"w":1,"why":"keep"}`)
}

func TestContextIsChargedToItsTenant(t *testing.T) {
	var l load
	for n := range 90_000 {
		at, text := time.Duration(n)*2*time.Millisecond, "DEBUG step"
		if n%10 == 9 {
			text = "ERROR failed"
		}
		if l.add(at, "loud", "loud", text, text); n%250 == 0 {
			l.add(at, "quiet", "quiet", "", "served")
		}
	}
	l.runLive(t, `; keep severity() >= "error"; keep_before 5; keep_after 3`)
	l.checkWhole(t, "quiet")
	l.checkWeights(t)
	slices.DeleteFunc(l, func(l *line) bool { return strings.HasPrefix(l.about, "ERROR") }).checkCeiling(t, smallBudget)
}

func TestRingsStayWithinTheLimits(t *testing.T) {
	in := ot.Start(t, Definition, "interval 1000000; keep bad; keep_before 10000; max_memory 64K")
	for n := range 2000 {
		if in.Feed(fmt.Sprint("tag", n%7), numbered(1, 20)...); in.Totals().HeldBytes > 64<<10 {
			t.Fatalf("got %+v", in.Totals())
		}
	}
	if in.Stop(); len(in.Take()) != 0 {
		t.Error("a limit or a stop passed lines that were given up")
	}
}

func TestContextThatIsSmallPassesInAStorm(t *testing.T) {
	var l load
	for n := range 18_000 {
		text := map[bool]string{false: "DEBUG step", true: "ERROR failed"}[n%2000 == 1500]
		l.add(time.Duration(n)*10*time.Millisecond, "a", "a", text, text)
	}
	l.runLive(t, `; keep severity() >= "error"; keep_before 3; keep_after 3`)
	l.checkWeights(t)
	for n := 1500; n < len(l); n += 2000 {
		l[n-3 : n+4].checkWhole(t)
	}
}
