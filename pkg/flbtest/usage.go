package flbtest

import (
	"fmt"
	"os"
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

// Descriptors returns how many files the process has open.
func (p *Process) Descriptors() int {
	p.t.Helper()
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.PID()))
	Must(p.t, err)
	return len(open)
}

// CPU returns the time that all the process's threads have run, to the nanosecond.
func (p *Process) CPU() time.Duration {
	p.t.Helper()
	const schedulerClock = 2 // as clock_getcpuclockid makes the id
	var used unix.Timespec
	Must(p.t, unix.ClockGettime(int32(^p.PID()<<3|schedulerClock), &used))
	return time.Duration(used.Nano())
}
