package report

import (
	"fmt"
	"slices"

	"weir/pkg/metrics"
)

// key orders rows by their second, and then by how often the file has had that
// second already, as it does after the clock is set back.
type key int64

const repeatBits = 24

func (k key) second() int64  { return int64(k >> repeatBits) }
func (k key) isRepeat() bool { return k&(1<<repeatBits-1) != 0 }

// absent stands where a file has no row. Like an idle second, it has no value.
const absent = metrics.Idle

// table is an instance's files side by side. It has a line only for the seconds
// that some file has, so its size does not depend on how far apart they are.
type table struct {
	keys    []key
	columns map[string]*column
}

type column struct {
	*rows       // after align, values has one for each of the table's keys
	keys  []key // in the order written
}

func (t *table) add(suffix string, read *rows) {
	c := &column{rows: read, keys: keysOf(read.seconds)}
	t.columns[suffix], read.seconds = c, nil
	if slices.Equal(c.keys, t.keys) {
		c.keys = t.keys // nearly always, so one copy serves all the files
		return
	}
	t.keys = slices.Concat(t.keys, c.keys)
	slices.Sort(t.keys)
	t.keys = slices.Compact(t.keys)
}

func keysOf(seconds []int64) []key {
	keys := make([]key, len(seconds))
	rising := true
	for i, second := range seconds {
		keys[i] = key(second << repeatBits)
		rising = rising && (i == 0 || second > seconds[i-1])
	}
	if !rising {
		seen := map[int64]key{}
		for i, second := range seconds {
			keys[i] += seen[second]
			seen[second]++
		}
	}
	return keys
}

func (t *table) align() {
	for _, c := range t.columns {
		if slices.Equal(c.keys, t.keys) {
			continue
		}
		aligned := slices.Repeat([]int64{absent}, len(t.keys))
		for i, line := range t.linesOf(c.keys) {
			aligned[line] = c.values[i]
		}
		c.values = aligned
	}
}

// linesOf returns where each of some keys stands in the table.
func (t *table) linesOf(keys []key) []int {
	lines := make([]int, len(keys))
	next := 0
	for i, k := range keys {
		if next == len(t.keys) || t.keys[next] != k {
			next, _ = slices.BinarySearch(t.keys, k)
		}
		lines[i] = next
		next++
	}
	return lines
}

// notes names the first standard file that has a second twice, and the first whose seconds are not those of IN.
func (t *table) notes() (notes []string) {
	in := t.columns[metrics.In]
	if in == nil {
		return nil
	}
	for _, series := range metrics.Standard {
		c := t.columns[series.Suffix]
		if at := slices.IndexFunc(c.keys, key.isRepeat); at >= 0 {
			notes = append(notes, fmt.Sprintf("%s has the second %d more than once, as after a clock is set back; every row is counted",
				c.path, c.keys[at].second()))
			break
		}
	}
	inKeys := slices.Sorted(slices.Values(in.keys))
	for _, series := range metrics.Standard {
		c := t.columns[series.Suffix]
		if slices.Equal(c.keys, in.keys) {
			continue
		}
		keys := slices.Sorted(slices.Values(c.keys))
		same := 0
		for same < min(len(keys), len(inKeys)) && keys[same] == inKeys[same] {
			same++
		}
		const lacks = "%s has no row for the second %d, which %s has"
		if same < len(keys) && (same == len(inKeys) || keys[same] < inKeys[same]) {
			return append(notes, fmt.Sprintf(lacks, in.path, keys[same].second(), c.path))
		} else if same < len(inKeys) {
			return append(notes, fmt.Sprintf(lacks, c.path, inKeys[same].second(), in.path))
		}
	}
	return notes
}
