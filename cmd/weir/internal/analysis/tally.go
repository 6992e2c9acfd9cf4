package analysis

import (
	"hash/maphash"

	"weir/cmd/weir/internal/logfile"
	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// tally is what came into a policy, or what left it. In a sample, each record counts with its minute's weight.
type tally struct {
	bytes, lines, errors float64
	// bySource has the lines, and kinds is a set.
	bySource map[*Source]float64
	kinds    map[*kind]bool
	byMinute map[int64]float64
}

func newTally() tally {
	return tally{bySource: map[*Source]float64{}, kinds: map[*kind]bool{}, byMinute: map[int64]float64{}}
}

// kind is a severity and the patterns of a message and its error, in one tenant.
type kind struct {
	source       *Source // where it was first seen
	severity     functions.Severity
	pattern      string
	bytes, lines float64
}

type kindKey struct {
	tenant *Tenant
	hash   uint64
}

// These bound the memory. A source's further kinds are not told apart.
const mostKinds, mostOfSource, longestPattern = 200_000, 20_000, 200

// kindReader reads a record's kind.
type kindReader struct {
	fields record.Fields
	entry  record.Entry
	lines  functions.LineReader
	text   []byte
}

var kindSeed = maphash.MakeSeed()

// read returns a pattern that is valid until the next call.
func (k *kindReader) read(raw []byte) (functions.Severity, []byte) {
	k.entry = record.Entry{Raw: raw, BodyAt: logfile.HeaderSize}
	r := k.fields.Open(&k.entry)
	k.text = k.lines.AppendPattern(record.Reuse(k.text), k.lines.Message(r))
	for key, value := range r.Body().Pairs() {
		if text, isText := value.Text(); isText && (key.Is("error") || key.Is("err")) {
			k.text = k.lines.AppendPattern(append(k.text, ": "...), text)
		}
	}
	return k.lines.Severity(r), k.text
}

// see counts a record. The kinds are learnt from those that come in.
func (a *analyzer) see(t *tally, source *Source, raw []byte, weight float64) {
	severity, pattern := a.reader.read(raw)
	key := kindKey{source.tenant, maphash.Bytes(kindSeed, pattern) + uint64(severity)}
	k, bytes := a.kinds[key], weight*float64(len(raw))
	if t == &a.seen {
		if source.sampled++; k == nil {
			source.newKinds++
		}
		if k == nil && len(a.kinds) < mostKinds && source.newKinds <= mostOfSource {
			k = &kind{source: source, severity: severity, pattern: string(pattern[:min(len(pattern), longestPattern)])}
			a.kinds[key] = k
		}
		if k != nil {
			k.bytes, k.lines = k.bytes+bytes, k.lines+weight
		}
	}
	if t.bytes, t.lines = t.bytes+bytes, t.lines+weight; severity >= functions.Error {
		t.errors += weight
	}
	if t.bySource[source] += weight; k != nil {
		t.kinds[k] = true
	}
}

// isFlood reports whether a source's lines have words that are values, so that most are of a kind of their own.
func (s *Source) isFlood() bool { return s.newKinds >= 1000 && 2*s.newKinds > s.sampled }

func (t *tally) kindCount() (count int) {
	for k := range t.kinds {
		if !k.source.isFlood() {
			count++
		}
	}
	return count
}
