package sampling

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	ot "weir/pkg/operator/operatortest"
)

func TestExactlyOneOfEachNPassesAtAVaryingPlace(t *testing.T) {
	for _, n := range []int{2, 10, 20} {
		var runs [2][]string
		for run, chunk := range []int{1, 700} {
			in := ot.Start(t, Definition, fmt.Sprintf("interval %d; rate_key w", n))
			for bodies := range slices.Chunk(numbered(0, 1000*n-1), chunk) {
				in.Feed("a", bodies...)
			}
			got, places := in.Take(), make([]int, n)
			for i, o := range got {
				number := int(o.Fields()["n"].(float64))
				if places[number%n]++; number/n != i || o.Fields()["w"] != float64(n) || i == 0 && number != n-1 {
					t.Fatalf("interval %d: record %d is %v", n, i, o)
				}
			}
			if even := 1000 / float64(n); len(got) != 1000 || float64(slices.Max(places)-slices.Min(places)) > 7*math.Sqrt(even) {
				t.Errorf("interval %d: the places were chosen %v times", n, places)
			}
			runs[run] = ot.Lines(got)
		}
		if !slices.Equal(runs[0], runs[1]) {
			t.Errorf("interval %d: the same input gave two samples", n)
		}
	}
}

func TestWeightIsTheRecordsOwnTimesN(t *testing.T) {
	in := ot.Start(t, Definition, "interval 4; rate_key w")
	in.Feed("a", slices.Repeat([]string{`{"a":1,"w":1}`, `{"a":100,"w":100}`}, 50)...)
	for _, o := range in.Take() {
		if fields := o.Fields(); fields["w"] != 4*fields["a"].(float64) {
			t.Fatal(o)
		}
	}
}

func TestIntervalMayBeAFractionOrAField(t *testing.T) {
	in := ot.Start(t, Definition, "interval $every; sample_unit all; rate_key w")
	want := map[string]int{`1.25`: 800, `"10"`: 100, `2.5`: 400, `null`: 1000, `"often"`: 1000, `0`: 1000}
	for range 1000 {
		for every := range want {
			in.Feed(every, `{"every":`+every+`}`)
		}
	}
	lines, weights := map[string]int{}, map[string]float64{}
	for _, o := range in.Take() {
		lines[o.Tag], weights[o.Tag] = lines[o.Tag]+1, weights[o.Tag]+o.Fields()["w"].(float64)
	}
	for every, passed := range want {
		if lines[every] != passed || weights[every] != 1000 {
			t.Errorf("at %s, %d passed, with the weight %v", every, lines[every], weights[every])
		}
	}
	if in.Totals().Errors != 2000 || !strings.Contains(in.Problems(), "is not a number of 1 or more") {
		t.Errorf("%d errors: %q", in.Totals().Errors, in.Problems())
	}
}
