package sampling

import (
	"bytes"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// A record that nothing keeps goes through some gates in turn: the count, deduplicate, the limits and the
// budget. Those that are not configured are left out. A request goes through the hash and then the budget.

// gate is one way to decide.
type gate interface {
	// take may change the candidate's weight and reason.
	take(c *candidate) verdict
	state(*keyed.Codec)
	// forget gives up the least used of what the gate knows, and reports whether it had any.
	forget() bool
}

type verdict uint8

const (
	passes verdict = iota
	drops
	holds // the gate has a copy, which it will pass on or drop
)

// candidate is what a gate decides on: the current record, or records that were held.
type candidate struct {
	// r is the current record, or else the first of run if a gate needs it.
	r   *record.Record
	run []byte
	// size is the bytes of all, and weight how many records they stand for.
	records, size int
	weight        float64
	mark          mark
	interval      float64
	why           reason
	rule          *rule
	// exempt is true within the minimum rate. isContext is true after a record that met keep, where it passes in any case.
	exempt, isContext bool
	// byHash is true if each record's weight is still to be multiplied for the interval.
	byHash bool
	lacked bool  // it has been counted as lacking a key
	serial int64 // of a record that keep_before may want
}

type sampler struct {
	*settings
	env operator.Env
	// now and out are those of the present call.
	now     operator.Now
	out     operator.Emitter
	current candidate

	gates      []gate
	remainders []*remainders
	budgeter   *budgeter // or nil
	requests   requests
	context    context
	hasher     hasher
	outlet     outlet
	stats      stats

	kindReader kindReader
	badWeight  *record.Error
	draws      int64 // of random numbers
}

func (s *settings) Build(env operator.Env) operator.Operator {
	built := &sampler{settings: s, env: env, badWeight: record.WeightError(s.rateKey)}
	built.requests = requests{sampler: built, table: keyed.NewTable[request](env.Budget)}
	built.context, built.stats = newContext(built), newStats(s)
	built.gates = []gate{newCounter(built)}
	if s.deduplicate > 0 {
		built.gates = append(built.gates, newDeduplicator(built))
	}
	if s.limits() {
		built.gates = append(built.gates, newLimiter(built))
	}
	if s.budget > 0 {
		built.budgeter = newBudgeter(built)
		built.gates = append(built.gates, built.budgeter)
	}
	return built
}

func (s *sampler) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	if r.DeeperThan(record.HostMaxDepth) { // re-tagged or stamped, it would hide the records after it
		r.Note(operator.ErrTooDeepToWrap)
		return operator.Unused
	}
	if s.keepInput && bytes.Equal(s.tagFor(r.Tag), r.Tag) {
		return operator.Unused // a sample would only repeat the record
	}
	if s.keepInput && !s.dryRun {
		out.Keep()
	}
	s.now, s.out = now, out
	fate := s.decide(r)
	if s.worksOnCopies() {
		return operator.Passed
	}
	return fate
}

func (s *sampler) decide(r *record.Record) operator.Fate {
	c := &s.current
	*c = candidate{r: r, records: 1, size: len(r.Raw), interval: 1}
	c.weight = s.readWeight(c)
	metKeep := s.keep != nil && s.keep(r)
	if !metKeep {
		c.rule = s.rules.match(r, s.now.Wall)
	}
	s.stats.enter(c)
	id := s.requestID(c)
	if c.why = byKeep; r.OverLimit {
		c.why, c.rule = byLimit, nil
	}
	kept := metKeep || r.OverLimit || c.rule != nil && c.rule.keeps
	switch {
	case c.rule != nil && c.rule.drops:
		c.isContext = s.context.follows(c)
		return s.conclude(c, drops)
	case c.rule != nil && !kept:
		c.interval = c.rule.interval.of(r)
	case !kept:
		c.interval = s.interval.of(r)
	}
	if id != nil && s.hold > 0 {
		return s.requests.take(c, id, kept)
	}
	if metKeep {
		s.context.surround(r.Tag)
		return s.leave(c, passes)
	}
	c.isContext = s.context.follows(c)
	switch {
	case kept:
		return s.conclude(c, passes)
	case id != nil:
		return s.conclude(c, s.hashOne(c, id))
	}
	return s.conclude(c, s.through(c, 0))
}

// through takes a candidate through the gates from the given one on.
func (s *sampler) through(c *candidate, first int) verdict {
	for _, g := range s.gates[first:] {
		if v := g.take(c); v != passes {
			return v
		}
	}
	return passes
}

// conclude is leave for a current record that may be wanted around one that meets keep.
func (s *sampler) conclude(c *candidate, v verdict) operator.Fate {
	if v == drops && c.isContext && s.context.mayPass(c) {
		v = passes
	}
	s.context.note(c, v)
	return s.leave(c, v)
}

// random returns a number from 0 to 1. The same input draws the same numbers.
func (s *sampler) random() float64 {
	s.draws++
	return float64(mix(uint64(s.draws), 0)>>11) / (1 << 53)
}

// mix is a hash of two numbers, with the last step of SplitMix64.
func mix(a, b uint64) uint64 {
	x := (a+1)*0x9e3779b97f4a7c15 ^ b
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (s *sampler) Due(operator.Now) time.Duration {
	due := s.requests.table.TimeoutAt(s.hold)
	for _, m := range s.remainders {
		due = min(due, m.due())
	}
	return due
}

func (s *sampler) Expire(now operator.Now, out operator.Emitter) {
	s.now, s.out = now, out
	for _, m := range s.remainders {
		if m.due() <= now.Monotonic {
			m.release(m.first(), false)
			return
		}
	}
	s.requests.decide(s.requests.table.TimedOut())
}

// Evict begins with what costs nothing to lose. What the gates know comes last, since they keep that to half of the memory.
func (s *sampler) Evict(now operator.Now, out operator.Emitter) bool {
	s.now, s.out = now, out
	if s.env.Budget.Bytes > s.env.Budget.MaxBytes && s.context.forget() {
		return true
	}
	if e := s.requests.table.LeastUsed(); e != nil {
		s.requests.evict(e)
		out.Evicted()
		return true
	}
	if s.releaseEarly() {
		out.Evicted()
		return true
	}
	for _, g := range s.gates {
		if g.forget() {
			return true
		}
	}
	return false
}

// Drain leaves what the gates know, so records that come late are sampled as before.
func (s *sampler) Drain(now operator.Now, out operator.Emitter) bool {
	s.now, s.out = now, out
	if e := s.requests.table.Oldest(); e != nil {
		s.requests.giveUp(e)
		return true
	}
	return s.releaseEarly() || s.context.forget()
}

func (s *sampler) releaseEarly() bool {
	for _, m := range s.remainders {
		if e := m.first(); e != nil {
			m.release(e, true)
			return true
		}
	}
	return false
}

// Remembers is true if the next start would otherwise drop the rest of a failed request, or spend a minute's allowance again.
func (s *sampler) Remembers(now operator.Now) bool {
	dropsRequests := s.interval.fixed != 1 || s.rulesFile != ""
	return dropsRequests && now.Monotonic < s.requests.suspectUntil || s.budget > 0 || s.deduplicate > 0 || s.limits()
}

func (s *sampler) State(_ operator.Now, codec *keyed.Codec) {
	s.hasher.upstream.state(codec)
	keyed.Int(codec, &s.requests.suspectUntil)
	keyed.Int(codec, &s.draws)
	s.requests.table.State(codec, func(e *keyed.Entry[request]) { e.Value.state(codec) })
	for _, g := range s.gates {
		g.state(codec)
	}
}
