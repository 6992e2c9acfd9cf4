package sampling

import (
	"encoding/binary"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/expression/functions"
	"weir/pkg/keyed"
	"weir/pkg/record"
)

// kind is what a record says, apart from its values: its severity, and the patterns of its message and its error.
type kind struct {
	hash     uint64
	severity functions.Severity
}

// kindReader reads a record's kind, and its places.
type kindReader struct {
	lines  functions.LineReader
	kind   kind
	places []place
	words  int // among them
	// A line that was parsed into a map of its own, as by Merge_Log_Key, has its message there. rank is that of its name.
	message record.Value
	rank    int
}

func (k *kindReader) read(r *record.Record) kind {
	const topLevel = 100
	k.kind.severity, k.places, k.words, k.rank = k.lines.Severity(r), k.places[:0], 0, 0
	k.kind.hash = uint64(k.kind.severity)
	if _, k.message = functions.MessageField(r); k.message != nil {
		k.rank = topLevel
	}
	for _, member := range r.Members() {
		if string(member.Name) != "kubernetes" {
			k.addField(0, member.Name, member.Value, 1)
		}
	}
	if k.message == nil { // the whole record is its message
		k.places, k.words = k.places[:0], 0
	}
	text, isText := k.message.Text()
	if !isText {
		text = k.lines.Message(r)
	}
	k.addPattern(text)
	return k.kind
}

func (k *kindReader) addPattern(text []byte) {
	pattern, words := k.lines.Pattern(text)
	k.kind.hash = mix(k.kind.hash, xxhash.Sum64(pattern))
	for _, word := range words[:min(len(words), mostPlaces/2)] {
		k.places, k.words = append(k.places, place{name: uint32(k.words), isStatus: isStatus(word), value: quickHash(word)}), k.words+1
	}
}

// addField adds a field as a place, or else the fields inside it.
func (k *kindReader) addField(parent uint64, name []byte, value record.Value, depth int) {
	const deepest, isField = 4, 1 << 31
	const longestCode = 4 // as msgpack, in which the text "503" takes as much
	text, isText := value.Text()
	switch path := parent*31 + quickHash(name); {
	case k.message != nil && &value[0] == &k.message[0]:
	case isText && depth == 2 && functions.MessageRank(name) > k.rank:
		k.message, k.rank = value, functions.MessageRank(name)
	case isText && depth <= 2 && (string(name) == "error" || string(name) == "err"):
		k.addPattern(text)
	case value.Kind() == record.Map && depth < deepest:
		for key, inner := range value.Pairs() {
			name, _ := key.Text()
			k.addField(path, name, inner, depth+1)
		}
	case len(k.places) < mostPlaces/2:
		p := place{name: uint32(path) | isField, value: quickHash(value)}
		if len(value) <= longestCode {
			n, isNumber := value.Number()
			p.isCode, p.isStatus = isNumber, n.Float >= 100 && n.Float < 600
		}
		k.places = append(k.places, p)
	}
}

func isStatus(word []byte) bool {
	return len(word) == 3 && word[0]-'1' < 5 && word[1]-'0' <= 9 && word[2]-'0' <= 9
}

// quickHash spares a short text the call of XXH64. It is part of the store format.
func quickHash(b []byte) uint64 {
	var first, last uint64
	switch n := len(b); {
	case n > 16:
		return xxhash.Sum64(b)
	case n >= 8:
		first, last = binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[n-8:])
	case n >= 4:
		first, last = uint64(binary.LittleEndian.Uint32(b)), uint64(binary.LittleEndian.Uint32(b[n-4:]))
	case n > 0:
		first, last = uint64(b[0])<<8|uint64(b[n/2]), uint64(b[n-1])
	}
	return mix(first+uint64(len(b))<<32, last)
}

// kinds has a gate's state for each kind of each unit or tenant, and what it has learnt of their places.
type kinds[T any] struct {
	bounded[known[T]]
	s *sampler
	// neededFor is how long after its last line a kind is worth a warning if it must make room. The budget only takes it for new again.
	neededFor time.Duration
	key       [16]byte
	reader    kindReader
	// last is the kind of the last record, before its places were looked at. base is its entry, or nil.
	last kind
	base *keyed.Entry[known[T]]
}

// known is a kind. Its entry's Data is its places. The kinds that a place has split off have none.
type known[T any] struct {
	lines int
	own   T
}

func newKinds[T any](s *sampler, neededFor time.Duration) kinds[T] {
	return kinds[T]{bounded: newBounded[known[T]](s), s: s, neededFor: neededFor}
}

func (k *kinds[T]) state(codec *keyed.Codec, describe func(*T)) {
	k.State(codec, func(e *keyed.Entry[known[T]]) {
		keyed.Int(codec, &e.Value.lines)
		describe(&e.Value.own)
		if codec.Restoring() {
			codec.Require(len(e.Data)%slotSize == 0 && len(e.Key()) == len(k.key))
			k.data += cap(e.Data)
		}
	})
}

// keyOf returns a key that is valid until the next call.
func (k *kinds[T]) keyOf(owner, id uint64) []byte {
	binary.LittleEndian.PutUint64(k.key[:], owner)
	binary.LittleEndian.PutUint64(k.key[8:], id)
	return k.key[:]
}

// identify returns the record's kind, in which the values that stand out have a part. It
// learns the places of a kind that it knows, and with always also those of one that it does not.
func (k *kinds[T]) identify(owner uint64, r *record.Record, always bool) (id uint64) {
	k.last = k.reader.read(r)
	if k.base = k.Find(k.keyOf(owner, k.last.hash)); k.base == nil && always {
		k.base = k.insert(owner, k.last.hash)
	}
	if k.base == nil {
		return k.last.hash
	}
	k.Touch(k.base, k.s.now.Monotonic)
	return k.last.hash + k.learn(k.base)
}

// find returns the state of a kind, or nil.
func (k *kinds[T]) find(owner, id uint64) *T {
	e := k.base
	if e == nil || id != k.last.hash {
		if e = k.Find(k.keyOf(owner, id)); e == nil {
			return nil
		}
		k.Touch(e, k.s.now.Monotonic)
	}
	return &e.Value.own
}

// obtain is find, but adds a kind that is not known. Earlier states may then be invalid.
func (k *kinds[T]) obtain(owner, id uint64) *T {
	if found := k.find(owner, id); found != nil {
		return found
	}
	e := k.insert(owner, id)
	if id == k.last.hash {
		k.learn(e)
	}
	return &e.Value.own
}

func (k *kinds[T]) insert(owner, id uint64) *keyed.Entry[known[T]] {
	for k.base = nil; k.isFull(k.key[:]); k.forget() {
		if k.neededFor > 0 && k.QuietAt(k.neededFor) > k.s.now.Monotonic {
			k.s.out.Evicted()
		}
	}
	return k.Insert(k.keyOf(owner, id), k.s.now.Monotonic)
}
