package runner

import (
	"fmt"
	"sync"
	"time"
)

// Level is how serious a log line is.
type Level uint8

// The levels, numbered as Fluent Bit's are.
const (
	Error Level = iota + 1
	Warning
	Info
)

// Log takes an instance's log lines. It is called from any goroutine, also with the runner's lock held.
type Log func(level Level, message string)

// repeatAfter is how often one kind of problem is logged.
const repeatAfter = time.Minute

// limitedLog logs each kind of problem at a limited rate, and counts the rest.
type limitedLog struct {
	log   Log
	mu    sync.Mutex
	kinds map[string]*problem
}

type problem struct {
	level    Level
	loggedAt time.Duration
	silenced int
}

// report logs a problem. kind is constant for it, and detail may vary or be nil.
func (l *limitedLog) report(now time.Duration, level Level, kind string, detail any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.kinds[kind]
	if p != nil && now-p.loggedAt < repeatAfter {
		p.silenced++
		return
	}
	message := kind
	if detail != nil {
		message = fmt.Sprintf("%s: %v", kind, detail)
	}
	if p != nil && p.silenced > 0 {
		message += fmt.Sprintf(" (and %d more times since it was last logged)", p.silenced)
	}
	l.kinds[kind] = &problem{level: level, loggedAt: now}
	l.log(level, message)
}

// close logs how often each problem came after its last line.
func (l *limitedLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for kind, p := range l.kinds {
		if p.silenced > 0 {
			l.log(p.level, fmt.Sprintf("%s (%d more times since it was last logged)", kind, p.silenced))
		}
	}
}
