package runner

import "slices"

// Source is an input that feeds an instance. Its results go back to it, so that they count against its limits.
type Source struct {
	// Limit is how much the input buffers before the host pauses it, or 0.
	Limit int
	// Durable is true if it buffers on disk.
	Durable bool
	// PrefersBatches sends results to the outbox even if they could go in the chunk. Fluent Bit
	// decodes all that a filter returns in order to count it, but is told a batch's count.
	PrefersBatches bool
	// Spill takes batches during ProcessFrom, when they cannot wait for a tick. It may be nil.
	// It must not call the runner.
	Spill Send
	// Receipt gives one for the results that go back in a chunk, or nil if those are safe. It may be nil.
	Receipt func(tag []byte) Receipt
	// Owner is the host's own.
	Owner any

	paused bool
	used   bool // the operator has had a use for one of its records
}

// wantsBatch reports whether a result is to go to the outbox, where in the chunk it would add this much.
// From there it leaves as the outputs make room, and so does not take the input to its limit.
func (s *Source) wantsBatch(growth int) bool { return s.PrefersBatches || s.Limit > 0 && growth > 0 }

// mostKnownTags bounds the memory of sources. Past it, a result may count against another input.
const mostKnownTags = 1 << 16

// sources remembers which input feeds each tag.
type sources struct {
	all    []*Source
	latest *Source
	others map[string]*Source // the tags that do not come from all[0]
}

func (s *sources) saw(source *Source, tag []byte) {
	if source != s.latest && !slices.Contains(s.all, source) {
		s.all = append(s.all, source)
	}
	s.latest = source
	switch {
	case len(s.all) <= 1 || s.of(tag) == source:
	case source == s.all[0]:
		delete(s.others, string(tag))
	case s.others == nil || len(s.others) >= mostKnownTags:
		s.others = map[string]*Source{string(tag): source}
	default:
		s.others[string(tag)] = source
	}
}

// of returns the input that fed a tag last, or nil if none has fed anything.
func (s *sources) of(tag []byte) *Source {
	if source, found := s.others[string(tag)]; found || len(s.all) == 0 {
		return source
	}
	return s.all[0]
}

// safest returns the input for results that belong to none, such as a count over all tags.
func (s *sources) safest() *Source {
	best := s.latest
	for _, source := range s.all {
		if source.rank() > best.rank() {
			best = source
		}
	}
	return best
}

func (s *Source) rank() int {
	switch {
	case s == nil || s.paused:
		return 0
	case s.Durable:
		return 2
	}
	return 1
}

// anyPaused reports whether an input is paused that may have more records for an open group.
func (s *sources) anyPaused() bool {
	return slices.ContainsFunc(s.all, func(source *Source) bool { return source != nil && source.paused && source.used })
}

// SetPaused tells the runner whether the host has paused an input. Timeouts stand still meanwhile.
func (r *Runner) SetPaused(source *Source, paused bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readClock()
	source.paused = paused
	r.clocks.paused = r.sources.anyPaused()
}
