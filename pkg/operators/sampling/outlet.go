package sampling

import (
	"math"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// reason is why a record passed or was dropped.
type reason uint8

const (
	byKeep reason = iota
	byContext
	byCount
	byHash
	byRepeat
	byRate
	byBudget
	byLimit
)

var (
	reasonNames = [...]string{"keep", "context", "count", "hash", "repeat", "rate", "budget", "limit"}
	statisticOf = [...]operator.Reason{
		operator.PassedByKeep, operator.PassedByKeep, operator.PassedByCount, operator.PassedByHash,
		operator.PassedByCount, operator.PassedByCount, operator.PassedByCount, operator.PassedByLimit,
	}
)

// reason names the rule in place of the step that it has taken.
func (c *candidate) reason() string {
	if c.rule != nil && (c.why == byKeep || c.why == byCount || c.why == byHash) {
		return c.rule.reason
	}
	return reasonNames[c.why]
}

// mark is kept with a held record, in place of its event time, so that the record need not be read again.
// It has the hashes of its group and its rule in the statistics, and whether it lacks rate_key.
type mark int64

const lacksWeight mark = 1

func markOf(group, rule uint32) mark { return mark(group>>1)<<32 | mark(rule&^1) }
func (m mark) group() uint32         { return uint32(m>>32) << 1 }
func (m mark) rule() uint32          { return uint32(m) &^ 1 }

// outlet is scratch for what leaves.
type outlet struct{ tag, weighed, explained, text []byte }

// worksOnCopies is true if every record has gone on already, so that what is decided is no record's fate.
func (s *settings) worksOnCopies() bool { return s.keepInput || s.dryRun }

// readWeight also marks a record that has none. To find that a field is missing takes a search of all the metadata, so it is done once.
func (s *sampler) readWeight(c *candidate) float64 {
	if s.rateKey != nil && c.r.Lacks(s.rateKey) && c.r.Get(s.rateKey) == nil {
		c.mark = lacksWeight
		return 1
	}
	return c.r.Weight(s.rateKey, s.badWeight)
}

// weightOf returns what a held record stands for by itself.
func (s *sampler) weightOf(held *keyed.Held, c *candidate) float64 {
	weight := 1.0
	if s.rateKey != nil && mark(held.EventTime)&lacksWeight == 0 {
		weight, _ = s.fields.Open(&held.Entry).Get(s.rateKey).Weight()
	}
	if c.byHash {
		return s.hasher.upstream.weigh(weight, c.interval)
	}
	return weight
}

// leave sends a candidate where its verdict says, and returns the fate that this is for a current record.
func (s *sampler) leave(c *candidate, v verdict) operator.Fate {
	fate := [...]operator.Fate{passes: operator.Passed, drops: operator.Dropped, holds: operator.Held}[v]
	switch {
	case v == holds:
		return fate
	case v == passes && !s.dryRun:
		s.out.Count(statisticOf[c.why], c.records)
	}
	if c.run == nil {
		s.stats.leave(c.mark, c.size, v)
		if tag, entry := s.dress(&c.r.Entry, c.mark, c.weight, c, v); entry != nil && s.dryRun {
			s.out.EmitUntested(tag, c.r.Group, entry)
		} else if entry != nil && (v == drops || s.rateKey != nil || s.reasonKey != "" || s.retags()) {
			s.out.Replace(tag, entry)
		}
		return fate
	}
	s.emit(c, v)
	if !s.worksOnCopies() {
		s.out.Settle(fate, c.records)
	}
	return fate
}

// emit sends held records. What they stand for beyond their own weights is spread over them, in whole numbers where it can be.
func (s *sampler) emit(c *candidate, v verdict) {
	extra, left := c.weight, float64(c.records)
	if v == passes && s.rateKey != nil && c.records > 1 {
		extra -= s.weightOfRun(c)
	}
	for held := range keyed.HeldIn(c.run) {
		weight := extra
		if v == passes && s.rateKey != nil && c.records > 1 {
			part := extra / left
			if extra == math.Trunc(extra) {
				part = math.Ceil(part)
			}
			weight, extra, left = s.weightOf(&held, c)+part, extra-part, left-1
		}
		s.stats.leave(mark(held.EventTime), len(held.Raw), v)
		if tag, entry := s.dress(&held.Entry, mark(held.EventTime), weight, c, v); entry != nil {
			s.out.Origin(held.Tag)
			s.out.EmitUntested(tag, held.Group, entry)
		}
	}
}

func (s *sampler) weightOfRun(c *candidate) (weight float64) {
	for held := range keyed.HeldIn(c.run) {
		weight += s.weightOf(&held, c)
	}
	return weight
}

// dress returns a record as it is to leave, or nil if it is not to. It is valid until the next call.
func (s *sampler) dress(e *record.Entry, m mark, weight float64, c *candidate, v verdict) (tag, entry []byte) {
	if v == drops && s.env.Dropped != nil && !s.dryRun {
		escaping := *e
		s.env.Dropped(&escaping, c.reason())
	}
	o, dressed := &s.outlet, *e
	switch {
	case v == drops && s.droppedTag.IsSet():
		o.tag = s.droppedTag.Append(o.tag[:0], e.Tag)
		tag = o.tag
	case v == drops || s.dryRun:
		return nil, nil
	default:
		tag = s.tagFor(e.Tag)
	}
	if v == passes && s.rateKey != nil {
		var room [9]byte
		if number := record.AppendCount(room[:0], weight); m&lacksWeight != 0 {
			o.weighed = e.AppendWithNewField(record.Reuse(o.weighed), s.rateKey.Name(), number)
		} else {
			o.weighed = e.AppendWithField(record.Reuse(o.weighed), s.rateKey.Name(), number)
		}
		dressed.Raw = o.weighed
	}
	if s.reasonKey == "" {
		return tag, dressed.Raw
	}
	o.text = msgp.AppendString(o.text[:0], c.reason())
	o.explained = dressed.AppendWithField(record.Reuse(o.explained), s.reasonKey, o.text)
	return tag, o.explained
}

func (s *sampler) tagFor(tag []byte) []byte {
	if !s.retags() {
		return tag
	}
	s.outlet.tag = record.AppendPrefixedTag(s.outlet.tag[:0], s.addPrefix, record.TrimTagPrefix(tag, s.removePrefix))
	return s.outlet.tag
}
