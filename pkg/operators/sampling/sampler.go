package sampling

import (
	"bytes"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

type sampler struct {
	*settings
	env      operator.Env
	units    *keyed.Table[unit]
	shared   unit // for the units that do not fit
	requests *keyed.Table[request]
	spares   *keyed.Table[spare]

	maxUnits, maxUnitBytes int

	upstream upstream
	audit    hashAudit
	// suspectUntil is how long the rest of a failed request may come, after a limit made the instance forget it.
	suspectUntil time.Duration

	key, tag, text, stamped []byte
	badWeight               *record.Error
	mark                    int64 // of the current record: unweighed, or 0
}

func (s *settings) Build(env operator.Env) operator.Operator {
	built := &sampler{
		settings: s, env: env,
		units:     keyed.NewTable[unit](env.Budget),
		requests:  keyed.NewTable[request](env.Budget),
		spares:    keyed.NewTable[spare](env.Budget),
		badWeight: record.WeightError(s.rateKey),
	}
	built.limitUnits()
	return built
}

func (s *sampler) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	if r.DeeperThan(record.HostMaxDepth) { // re-tagged or stamped, it would hide the records after it
		r.Note(operator.ErrTooDeepToWrap)
		return operator.Unused
	}
	if !s.keepInput {
		return s.decide(now, r, out)
	}
	if bytes.Equal(s.tagFor(r.Tag), r.Tag) {
		return operator.Unused // a sample would only repeat the record
	}
	out.Keep()
	s.decide(now, r, out)
	return operator.Passed
}

func (s *sampler) decide(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	weight := s.readWeight(r)
	kept := s.keep != nil && s.keep(r)
	id := s.requestID(r)
	if id == nil && s.hashKey != nil {
		out.Count(operator.MissingKey, 1)
	}
	switch {
	case id != nil && s.hold > 0:
		return s.holdBack(now, r, id, kept, weight, out)
	case kept:
		return s.pass(r, weight, operator.PassedByKeep, out)
	case id == nil:
		return s.count(now, r, weight, out)
	}
	passes := s.hashPasses(id)
	s.auditID(id)
	s.audit.decided(1, passes)
	s.upstream.observe(id, weight, s.interval)
	if !passes {
		return operator.Dropped
	}
	return s.pass(r, s.upstream.weigh(weight, s.interval), operator.PassedByHash, out)
}

// pass sends on the current record, which stands for weight records.
func (s *sampler) pass(r *record.Record, weight float64, why operator.Reason, out operator.Emitter) operator.Fate {
	out.Count(why, 1)
	if s.rateKey != nil || s.retags() {
		out.Replace(s.tagFor(r.Tag), s.stamp(&r.Entry, s.mark, weight))
	}
	return operator.Passed
}

// unweighed stands in place of the event time of a held record that lacks rate_key, which then need not be read again.
const unweighed = -1

// readWeight also sets s.mark. To find that a field is missing takes a search of all the metadata, so it is done once.
func (s *sampler) readWeight(r *record.Record) float64 {
	s.mark = 0
	if s.rateKey != nil && r.Lacks(s.rateKey) && r.Get(s.rateKey) == nil {
		s.mark = unweighed
		return 1
	}
	return r.Weight(s.rateKey, s.badWeight)
}

func (s *sampler) weightOf(held *keyed.Held) float64 {
	if s.rateKey == nil || held.EventTime == unweighed {
		return 1
	}
	weight, _ := s.fields.Open(&held.Entry).Get(s.rateKey).Weight()
	return weight
}

func (s *sampler) emit(held *keyed.Held, weight float64, out operator.Emitter) {
	out.Origin(held.Tag)
	out.Emit(s.tagFor(held.Tag), held.Group, s.stamp(&held.Entry, held.EventTime, weight))
}

// stamp returns the entry with its weight under rate_key. It is valid until the next call.
func (s *sampler) stamp(e *record.Entry, mark int64, weight float64) []byte {
	if s.rateKey == nil {
		return e.Raw
	}
	var room [9]byte
	if number := record.AppendCount(room[:0], weight); mark == unweighed {
		s.stamped = e.AppendWithNewField(record.Reuse(s.stamped), s.rateKey.Name(), number)
	} else {
		s.stamped = e.AppendWithField(record.Reuse(s.stamped), s.rateKey.Name(), number)
	}
	return s.stamped
}

func (s *sampler) tagFor(tag []byte) []byte {
	s.tag = record.AppendPrefixedTag(s.tag[:0], s.addPrefix, record.TrimTagPrefix(tag, s.removePrefix))
	return s.tag
}

// settle gives the fate of held records. Under keep_input they were copies, which have none.
func (s *sampler) settle(fate operator.Fate, records int, out operator.Emitter) {
	if !s.keepInput {
		out.Settle(fate, records)
	}
}

// Requests and spares are never held together, since hash_key excludes a budget.

func (s *sampler) Due(operator.Now) time.Duration {
	return min(s.requests.QuietAt(s.hold), s.spares.QuietAt(s.spareWait()))
}

func (s *sampler) Expire(_ operator.Now, out operator.Emitter) {
	if e := s.requests.LeastUsed(); e != nil {
		s.decideByHash(e, out)
	} else {
		s.passSpare(s.spares.LeastUsed(), operator.PassedByCount, out)
	}
}

func (s *sampler) Evict(_ operator.Now, out operator.Emitter) bool {
	if e := s.requests.LeastUsed(); e != nil {
		s.giveUp(e, out)
	} else if e := s.spares.LeastUsed(); e != nil {
		s.passSpare(e, operator.PassedByLimit, out)
	} else {
		return false
	}
	out.Evicted()
	return true
}

// Drain leaves the units' counts, so records that come late are sampled as before.
func (s *sampler) Drain(_ operator.Now, out operator.Emitter) bool {
	if e := s.requests.Oldest(); e != nil {
		s.giveUp(e, out)
	} else if e := s.spares.Oldest(); e != nil {
		s.passSpare(e, operator.PassedByLimit, out)
	} else {
		return false
	}
	return true
}

func (s *sampler) State(_ operator.Now, codec *keyed.Codec) {
	s.shared.state(codec)
	s.upstream.state(codec)
	keyed.Int(codec, &s.suspectUntil)
	s.units.State(codec, func(e *keyed.Entry[unit]) { e.Value.state(codec) })
	s.requests.State(codec, func(e *keyed.Entry[request]) { e.Value.state(codec) })
	s.spares.State(codec, func(e *keyed.Entry[spare]) { e.Value.state(codec) })
}
