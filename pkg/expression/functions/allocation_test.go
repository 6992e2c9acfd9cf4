// Under the race detector, the pools of regexp drop what they are given.
//go:build !race

package functions

import (
	"strings"
	"testing"
)

func TestNothingIsAllocated(t *testing.T) {
	var lines LineReader
	buffer := make([]byte, 0, 1<<16)
	line, long := []byte(benchmarkLines["logfmt"]), []byte(strings.Repeat("word 1 ", 10_000))
	duration, list, address, none := []byte("1m30.5s"), []byte("5.004, 0.008 : -"), []byte("[2001:db8::1]:80"), []byte("-")
	for name, call := range map[string]func(){
		"pattern":      func() { lines.AppendPattern(buffer, line) },
		"long pattern": func() { lines.AppendPattern(buffer, long) },
		"seconds":      func() { Seconds(duration) },
		"numbers": func() {
			for range Numbers(list) {
			}
		},
		"network":    func() { AppendNetwork(buffer, address, 24, 64) },
		"no network": func() { AppendNetwork(buffer, none, 24, 64) },
	} {
		if allocations := testing.AllocsPerRun(10, call); allocations != 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}
