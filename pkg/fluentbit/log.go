package fluentbit

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

// logger collects an instance's lines until flush. The runner logs with its
// lock held and from goroutines, but Fluent Bit finds its log file only from
// one of its own threads.
type logger struct {
	prefix  string
	level   runner.Level // the least serious that is shown
	waiting atomic.Bool

	mu    sync.Mutex
	lines []logLine
}

type logLine struct {
	level runner.Level
	text  string
}

// newLogger names the instance as Fluent Bit's own plugins do. kind is filter or output.
func newLogger(kind, id string, level runner.Level) *logger {
	return &logger{prefix: fmt.Sprintf("[%s:%s:%s] ", kind, definition.Name, id), level: level}
}

func (l *logger) log(level runner.Level, message string) {
	if level > l.level {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, logLine{level, l.prefix + oneLine(message)})
	l.waiting.Store(true)
}

// oneLine keeps a path or a value from forging a log line.
func oneLine(message string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, message)
}

func (l *logger) flush() {
	if !l.waiting.Load() {
		return
	}
	l.mu.Lock()
	lines := l.lines
	l.lines = nil
	l.waiting.Store(false)
	l.mu.Unlock()
	for _, line := range lines {
		abi.Log(int(line.level), line.text)
	}
}

// flushAtExit gives Fluent Bit's log thread a moment, since it ends without writing what it has not read.
func (l *logger) flushAtExit() {
	if l.waiting.Load() {
		l.flush()
		time.Sleep(50 * time.Millisecond)
	}
}

// start starts an instance, and flushes meanwhile, since it may wait long for a locked store_file.
func (l *logger) start(plan *runner.Plan) (started *runner.Runner, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		started, err = plan.Start(l.log, timeNow)
	}()
	for finished := false; !finished; l.flush() {
		select {
		case <-done:
			finished = true
		case <-time.After(100 * time.Millisecond):
		}
	}
	return started, err
}

// refuse logs why an instance cannot start, whatever the log level.
func (l *logger) refuse(err error) {
	l.level = max(l.level, runner.Error)
	l.log(runner.Error, err.Error())
	l.flush()
}
