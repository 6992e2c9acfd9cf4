package sample

import (
	"fmt"
	"time"
)

// syslog writes a line as rsyslog does by default, and lets a moment pass.
func (s *scene) syslog(host, program string, pid int, format string, args ...any) {
	s.write("", func(at time.Time) string {
		return fmt.Sprintf("%s %s %s[%d]: %s", at.Format("2006-01-02T15:04:05.000000-07:00"), host, program, pid, fmt.Sprintf(format, args...))
	})
	s.waitAround(5 * time.Millisecond)
}

// pid returns the first of four process ids that are the episode's own.
func (s *scene) pid() int { return 2000 + 4*s.number }
