package sampling

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	traceparent = "00-" + traceID + "-00f067aa0ba902b7-01"
)

// largestInterval is the largest N at which each value passes: 2^56 ÷ (2^56 − R),
// rounded down. Each XXH64 came from the reference C library, libxxhash.
var largestInterval = map[string]int{
	"a": 1, "abc": 3, "7": 1, "007": 2, "çé": 2,
	"req-1": 1, "req-3": 6, "req-4": 2, "req-5": 7, "req-19": 100, "req-21": 19, "req-28": 15,

	// Trace ids, whose R is their last 14 digits.
	"4bf92f3577b34da6a3ce929d0e0e4736": 5,
	"4BF92F3577B34DA6A3CE929D0E0E4736": 5,
	"ffffffffffffffffff00000000000000": 1,
	"1000000000000000007fffffffffffff": 1,
	"10000000000000000080000000000000": 2,
	"100000000000000000aaaaaaaaaaaaaa": 2,
	"100000000000000000aaaaaaaaaaaaab": 3,
	"100000000000000000e6666666666666": 9,
	"100000000000000000e6666666666667": 10,

	// A traceparent is its trace id.
	traceparent: 5,
	"00-4BF92F3577B34DA6A3CE929D0E0E4736-B7AD6B7169203331-00":        5,
	"cc-4bf92f3577b34da6a3ce929d0e0e4736-b7ad6b7169203331-01-future": 5,

	// Other spellings.
	"4bf92f35-77b3-4da6-a3ce-929d0e0e4736": 5,
	"4BF92F35-77B3-7DA6-A3CE-929D0E0E4736": 5,
	"bf92f3577b34da6a3ce929d0e0e4736":      5,

	// An id of 64 bits is hashed, also when it is padded.
	"00f067aa0ba902b7":                 5,
	"00F067AA0BA902B7":                 5,
	"000000000000000000f067aa0ba902b7": 5,
	"00000000000000000f067aa0ba902b7":  5,
	"0000000000000000a3ce929d0e0e4736": 1,

	// Nearly trace ids, which are hashed.
	"4bf92f3577b34da6a3ce929d0e0e47":       9,
	"4bf92f3577b34da6a3ce929d0e0e473g":     1,
	"4bf92f35-77b3-1da6-a3ce-929d0e0e4736": 6,
}

func TestHashAgreesWithValuesComputedElsewhere(t *testing.T) {
	for id, largest := range largestInterval {
		for interval, want := range map[int]int{1: 1, largest: 1, largest + 1: 0} {
			in := ot.Start(t, Definition, fmt.Sprint("hash_key id; interval ", interval))
			in.Feed("a", fmt.Sprintf(`{"id":%q}`, id))
			if len(in.Take()) != want {
				t.Errorf("%q at interval %d: want %d passed", id, interval, want)
			}
		}
	}
}

func TestHashPassesOneInNAndNestsAcrossIntervals(t *testing.T) {
	requests := ot.Numbered(`{"id":%d}`, 1, 50000)
	tenth, hundredth := ot.Start(t, Definition, "hash_key id; interval 10"), ot.Start(t, Definition, "hash_key id; interval 100")
	tenth.Feed("a", requests...)
	hundredth.Feed("a", requests...)
	passed := map[string]bool{}
	for _, o := range tenth.Take() {
		passed[o.JSON] = true
	}
	if len(passed) < 4750 || len(passed) > 5250 {
		t.Errorf("%d of 50000 passed at interval 10", len(passed))
	}
	for _, o := range hundredth.Take() {
		if !passed[o.JSON] {
			t.Errorf("%s passes at interval 100 but not at 10", o.JSON)
		}
	}
}

func TestIDsThatNameNoRequestAreSampledByCount(t *testing.T) {
	zeros := strings.Repeat("0", 32)
	for _, id := range []string{`""`, `"-"`, `"0"`, `0`, `"` + zeros + `"`, `"` + zeros[:16] + `"`,
		`"00000000-0000-0000-0000-000000000000"`, `"00-` + zeros + `-0000000000000000-00"`} {
		in := ot.Start(t, Definition, "interval 2; hash_key t")
		in.Feed("a", slices.Repeat([]string{`{"t":` + id + `}`}, 1000)...)
		if passed := len(in.Take()); passed != 500 || in.Totals().MissingKey != 1000 {
			t.Errorf("%s: %d passed, with %+v", id, passed, in.Totals())
		}
	}
}

func TestHashKeyThatIsNotRandomIsWarnedOf(t *testing.T) {
	var longRequests []string
	for _, line := range ot.Numbered(`{"id":"req-%d"}`, 1, 200) {
		longRequests = append(longRequests, slices.Repeat([]string{line}, 50)...)
	}
	for name, c := range map[string]struct {
		records []string
		want    string
	}{
		"a counter in 32 digits":   {ot.Numbered(`{"id":"1%031x"}`, 1, 300), "far less often than one in 10"},
		"a 64-bit id, then zeros":  {ot.Numbered(`{"id":"%016x0000000000000000"}`, 1, 300), "far less often than one in 10"},
		"a counter near the top":   {ot.Numbered(`{"id":"ffffffffffffffffffffffff%08x"}`, 1, 300), "far more often than one in 10"},
		"a level":                  {slices.Repeat([]string{`{"id":"a"}`, `{"id":"abc"}`}, 1000), "too few different values"},
		"a 64-bit counter, padded": {ot.Numbered(`{"id":"%032x"}`, 1, 5000), ""},
		"a counter as a number":    {ot.Numbered(`{"id":%d}`, 1, 5000), ""},
		"long requests":            {longRequests, ""},
		"a few requests":           {ot.Numbered(`{"id":"%032x"}`, 1, 20), ""},
	} {
		for _, options := range []string{"", "; keep id == 'x'; hold 1s"} {
			in := ot.Start(t, Definition, "interval 10; hash_key id"+options)
			in.Feed("a", c.records...)
			in.Wait(2 * time.Second)
			in.Stop()
			if got := in.Problems(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("%s%s: got %q", name, options, got)
			}
		}
	}
}
