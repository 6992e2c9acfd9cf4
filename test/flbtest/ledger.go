package flbtest

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"weir/pkg/record"
)

// Ledger counts, for each number in the field n, how often its record has arrived and has been counted.
type Ledger struct {
	mu      sync.Mutex
	entries []Entry
	total   int
	reports map[string]int // how often each has arrived, by its bytes
}

// Entry is what a Ledger knows of one record. A report that arrives again, byte for byte, does not count it again.
type Entry struct{ Arrived, Counted int }

// CountEach is a numeric_counter whose reports tell a Ledger how often each record was counted.
// Ten records share a group, and each adds one to its own hexadecimal digit of the group's sum.
var CountEach = Plugin("numeric_counter", "field1 ten int(n / 10)", "field2 digit 16 ** (n % 10)",
	"group_by ten", "count_key digit", "summary true", "aggregate all", "count_interval 1s")

// Take enters the reports of CountEach, and the records in other results, however deep they lie.
func (l *Ledger) Take(tag string, chunk []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	record.NewReader(nil).Records([]byte(tag), chunk, func(r *record.Record) {
		if r.BodyAt == 0 {
			return
		}
		ten, isReport := numberIn(r.Body(), "ten")
		if !isReport {
			l.arrive(r.Body())
		} else if sum, _ := numberIn(r.Body(), "sum"); sum > 0 {
			l.count(string(r.Raw), 10*ten, sum)
		}
	})
}

func numberIn(body record.Value, key string) (int, bool) {
	number, ok := record.Path{record.KeyStep(key)}.Lookup(body).Number()
	return int(number.Float), ok
}

func (l *Ledger) arrive(value record.Value) {
	if n, ok := numberIn(value, "n"); ok {
		l.entry(n).Arrived++
		l.total++
		return
	}
	for item := range value.Items() {
		l.arrive(item)
	}
	for _, field := range value.Pairs() {
		l.arrive(field)
	}
}

func (l *Ledger) count(report string, first, digits int) {
	if l.reports == nil {
		l.reports = map[string]int{}
	}
	l.reports[report]++
	for n := first; digits > 0 && l.reports[report] == 1; n, digits = n+1, digits/16 {
		l.entry(n).Counted += digits % 16
		l.total += digits % 16
	}
}

func (l *Ledger) entry(n int) *Entry {
	for len(l.entries) <= n {
		l.entries = append(l.entries, Entry{})
	}
	return &l.entries[n]
}

// Entry returns what is known of a record.
func (l *Ledger) Entry(n int) Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return *l.entry(n)
}

// Total returns the sum of all entries, which grows as long as anything arrives or is counted.
func (l *Ledger) Total() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total
}

// Find returns the numbers below end whose entries fit.
func (l *Ledger) Find(end int, fits func(n int, e Entry) bool) (found Numbers) {
	for n := range end {
		if fits(n, l.Entry(n)) {
			found = append(found, n)
		}
	}
	return found
}

// Missing returns the numbers below end that have not arrived.
func (l *Ledger) Missing(end int) Numbers {
	return l.Find(end, func(_ int, e Entry) bool { return e.Arrived == 0 })
}

// Uncounted returns the numbers below end that no report has counted.
func (l *Ledger) Uncounted(end int) Numbers {
	return l.Find(end, func(_ int, e Entry) bool { return e.Counted == 0 })
}

// MostCopies returns how often the record and the report that arrived most often did so.
func (l *Ledger) MostCopies() (ofRecord, ofReport int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		ofRecord = max(ofRecord, e.Arrived)
	}
	for _, copies := range l.reports {
		ofReport = max(ofReport, copies)
	}
	return ofRecord, ofReport
}

// Numbers is the numbers of some records, in order.
type Numbers []int

// String gives their count and their first runs, as in "5 records (1-4 9)".
func (ns Numbers) String() string {
	var runs []string
	for i := 0; i < len(ns); i++ {
		run := fmt.Sprint(ns[i])
		for first := i; i+1 < len(ns) && ns[i+1] == ns[i]+1; i++ {
			run = fmt.Sprint(ns[first], "-", ns[i+1])
		}
		runs = append(runs, run)
	}
	if len(runs) > 8 {
		runs = slices.Concat(runs[:7], []string{"...", runs[len(runs)-1]})
	}
	return fmt.Sprintf("%d records (%s)", len(ns), strings.Join(runs, " "))
}
