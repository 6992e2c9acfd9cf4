package flbtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Status returns a number from /proc/PID/status, such as Threads, or VmRSS and VmHWM in kB.
func (p *Process) Status(field string) int {
	p.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	Must(p.t, err)
	_, after, _ := strings.Cut(string(status), "\n"+field+":")
	number, err := strconv.Atoi(strings.Fields(after)[0])
	Must(p.t, err)
	return number
}

// PeakMemory returns the most bytes that the process has had resident so far, or 0 once it has exited.
func (p *Process) PeakMemory() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	_, after, _ := strings.Cut(string(status), "\nVmHWM:")
	number, _, _ := strings.Cut(after, "kB")
	kilobytes, _ := strconv.Atoi(strings.TrimSpace(number))
	return kilobytes << 10
}

// Descriptors returns how many files the process has open, but for pipes:
// Fluent Bit 3.2 leaks some of its own at every reload, and Weir opens none.
func (p *Process) Descriptors() (count int) {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.PID()))
	for _, link := range open {
		if target, err := os.Readlink(link); err == nil && !strings.HasPrefix(target, "pipe:") {
			count++
		}
	}
	return count
}

// CPU returns the time that all the process's threads have run, to the nanosecond.
func (p *Process) CPU() time.Duration {
	p.t.Helper()
	const schedulerClock = 2 // as clock_getcpuclockid makes the id
	var used unix.Timespec
	Must(p.t, unix.ClockGettime(int32(^p.PID()<<3|schedulerClock), &used))
	return time.Duration(used.Nano())
}
