package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	progressEvery = 200 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

// console writes messages to stderr from any goroutine, and a line of progress below them.
type console struct {
	mu            sync.Mutex
	out           io.Writer
	showsProgress bool
	shown         time.Time
	onScreen      bool
}

func newConsole(stderr io.Writer) *console {
	return &console{out: stderr, showsProgress: isTerminal(stderr), shown: time.Now()}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Printf writes one message.
func (c *console) Printf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprintf(c.out, "weir: "+format+"\n", args...)
}

// Progress shows how far some work has come, once it has taken a moment. done and total are bytes.
func (c *console) Progress(activity string, done, total int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.showsProgress && total > 0 && time.Since(c.shown) >= progressEvery {
		fmt.Fprintf(c.out, "%s%s: %d%% of %d MB", eraseLine, activity, min(100, 100*done/total), total>>20)
		c.shown, c.onScreen = time.Now(), true
	}
}

// endProgress erases the progress line for good.
func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.showsProgress = false
}

func (c *console) erase() {
	if c.onScreen {
		fmt.Fprint(c.out, eraseLine)
		c.onScreen = false
	}
}

// clearOf returns stdout such that, on a terminal, results never run into the progress line.
func (c *console) clearOf(stdout io.Writer) io.Writer {
	if !isTerminal(stdout) {
		return stdout
	}
	return screen{c, stdout}
}

type screen struct {
	*console
	stdout io.Writer
}

func (s screen) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.shown = time.Now() // results that flow are progress enough
	return s.stdout.Write(lines)
}

// write writes text that is no message, such as a table.
func (c *console) write(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprint(c.out, text)
}
