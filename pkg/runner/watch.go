package runner

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	// A watched file is read this often, and loaded once it has been the same for sameReads more times.
	watchEvery = time.Second
	sameReads  = 2
	// largestWatched is the size of a ConfigMap.
	largestWatched = 1 << 20
)

// readWatched opens the path anew each time, since a ConfigMap changes by swapping a link.
func readWatched(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, largestWatched+1))
	if err == nil && len(content) > largestWatched {
		err = fmt.Errorf("is larger than %d MB", largestWatched>>20)
	}
	return content, err
}

// loadWatched reads the operator's file for the start, if it has one.
func (p *Plan) loadWatched() (err error) {
	watched := p.traits.Watches
	if watched.Path == "" {
		return nil
	}
	var warnings []string
	p.fields.Option = watched.Option
	if p.watched, err = readWatched(watched.Path); err == nil {
		warnings, err = watched.Load(p.watched)
	}
	if err != nil {
		return p.Errorf(watched.Option, "%v", err)
	}
	for _, warning := range warnings {
		p.given.Warnings = append(p.given.Warnings, p.Errorf(watched.Option, "%s", warning).Error())
	}
	return nil
}

// watchFile loads each change to the operator's file, until the returned function is called.
func (r *Runner) watchFile(p *Plan) (stop func()) {
	if p.traits.Watches.Path == "" {
		return func() {}
	}
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		last, lastFailed, same := p.watched, false, sameReads
		for ticker := time.NewTicker(watchEvery); ; {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			content, err := readWatched(p.traits.Watches.Path)
			if same++; !bytes.Equal(content, last) || lastFailed != (err != nil) {
				last, lastFailed, same = content, err != nil, 0
			}
			if same == sameReads {
				r.reload(p, content, err)
			}
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}

func (r *Runner) reload(p *Plan, content []byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	option := p.traits.Watches.Option
	var warnings []string
	if err == nil {
		warnings, err = p.traits.Watches.Load(content)
	}
	if r.totals.FileFailed = err != nil; err != nil {
		r.totals.Errors++
		r.problems.log(Error, p.Errorf(option, "%v; the last good version stays in force", err).Error())
		return
	}
	for _, warning := range warnings {
		r.problems.log(Warning, p.Errorf(option, "%s", warning).Error())
	}
	r.adviser.Reloaded(option)
	r.problems.log(Info, option+" has changed, and is loaded")
}
