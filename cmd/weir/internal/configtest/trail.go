package configtest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/config"
	"weir/pkg/record"
	"weir/pkg/tap"
)

// trails links what the taps see into the way of each record. Records carry no mark, which would change their size and their results.
type trails struct {
	places []*place
	// results are the first sightings of records that a step has made.
	results []*sighting
	// added is the fields that samplers add.
	added  []string
	serial int
}

// place is where a tap is.
type place struct {
	number int
	// step comes next, and previous is the place before the last one. Either may be nil.
	step     *step
	previous *place
	// leadsTo is where its records may be seen next.
	leadsTo []*place
	// isLast is true after the last filter, and output is set after an output's processors.
	isLast bool
	output *output

	// expected is the line that is being sent to an input.
	expected *sighting
	// latest is each tag's last chunk.
	latest map[string][]*sighting
	// awaited is the records that may come unchanged, and taken the last of each content that has.
	awaited map[uint64][]*sighting
	taken   map[uint64]*sighting
	// joins is true before a multiline filter, and joining is the lines that it has. joiners are such places whose records may come here.
	joins   bool
	joining []*sighting
	joiners []*place
	// arrived is what an output has got.
	arrived []*sighting
}

// sighting is a record at one place.
type sighting struct {
	record.Entry
	place  *place
	serial int
	next   []*sighting
	// reason is why a sampler has dropped it.
	reason string
}

func newTrails(steps []*step) *trails {
	t := &trails{added: []string{"repeats"}}
	for _, s := range steps {
		for _, key := range []string{"rate_key", "reason_key"} {
			if name := s.setting(key); s.isWeir && name != "" {
				t.added = append(t.added, name)
			}
		}
	}
	return t
}

// setting returns an option as Weir's plugins read it.
func (s *step) setting(key string) string {
	return config.Unquote(config.DropComment(s.options.value(key)))
}

func (t *trails) newPlace() *place {
	t.places = append(t.places, &place{
		number: len(t.places), latest: map[string][]*sighting{}, awaited: map[uint64][]*sighting{}, taken: map[uint64]*sighting{},
	})
	return t.places[len(t.places)-1]
}

// all yields the sighting and all that came of it.
func (s *sighting) all(yield func(*sighting) bool) { s.walk(yield) }

func (s *sighting) walk(yield func(*sighting) bool) bool {
	return s == nil || yield(s) && !slices.ContainsFunc(s.next, func(next *sighting) bool { return !next.walk(yield) })
}

// follow takes an event, and reports whether it was before the outputs.
func (t *trails) follow(e tap.Event) bool {
	entries := entriesOf(e.Tag, e.Chunk)
	if e.Kind == tap.Dropped {
		for _, entry := range entries {
			t.explain(&entry, e.Reason)
		}
		return false
	}
	at := t.places[e.Number]
	chunk := make([]*sighting, len(entries))
	for i, entry := range entries {
		t.serial++
		chunk[i] = &sighting{Entry: entry, place: at, serial: t.serial}
	}
	t.link(at, string(e.Tag), chunk)
	at.latest[string(e.Tag)] = chunk
	if at.output != nil {
		at.arrived = append(at.arrived, chunk...)
		return false
	}
	for _, next := range at.leadsTo {
		switch {
		case at.joins:
			if !slices.Contains(next.joiners, at) {
				next.joiners = append(next.joiners, at)
			}
		case !next.followsAtOnce():
			for _, s := range chunk {
				key := t.contentOf(&s.Entry)
				next.awaited[key] = append(next.awaited[key], s)
			}
		}
	}
	if at.joins {
		at.joining = append(at.unjoined(), chunk...)
	}
	return true
}

// followsAtOnce is true after a step that hands on its chunk as it gets it, though it may change or drop any record.
func (p *place) followsAtOnce() bool { return p.previous != nil && !p.previous.step.isWeir }

// link finds what each record of a chunk was before.
func (t *trails) link(at *place, tag string, chunk []*sighting) {
	var before []*sighting
	if at.followsAtOnce() {
		before = at.previous.latest[tag]
	}
	for i, s := range chunk {
		var parent *sighting
		switch {
		case at.expected != nil:
			parent = at.expected
		case len(before) > 0 && bytes.Equal(before[0].Raw, s.Raw):
			parent, before = before[0], before[1:]
		case len(at.awaited) > 0 && t.take(at, &s.Entry, false) != nil:
			parent = at.taken[t.contentOf(&s.Entry)]
		case at.join(s):
			continue
		case len(before) > 0:
			found := likeliest(before[:max(1, len(before)-(len(chunk)-1-i))], s)
			parent, before = before[found], before[min(found+1, len(before)-1):]
		default:
			parent = at.taken[t.contentOf(&s.Entry)] // it is a copy
		}
		if parent == nil {
			t.results = append(t.results, s)
		} else {
			parent.next = append(parent.next, s)
		}
	}
}

// likeliest returns which of the records that a step was given it has made another of.
func likeliest(candidates []*sighting, s *sighting) int {
	best, most := 0, -1
	for i, candidate := range candidates {
		shared := 0
		if candidate.Timestamp() == s.Timestamp() {
			shared++
		}
		for _, value := range candidate.Body().Pairs() {
			if bytes.Contains(s.Raw, value) {
				shared++
			}
		}
		if shared > most {
			best, most = i, shared
		}
	}
	return best
}

// contentOf is the same for a record before and after a sampler.
func (t *trails) contentOf(e *record.Entry) uint64 {
	content := binary.BigEndian.AppendUint64(nil, uint64(e.Timestamp()))
	for name, value := range e.Body().Pairs() {
		if !slices.ContainsFunc(t.added, name.Is) {
			content = append(append(content, name...), value...)
		}
	}
	return xxhash.Sum64(content)
}

// take returns the latest such record that a place awaits, if possible of the same tag. With peek, the place goes on awaiting it.
func (t *trails) take(at *place, e *record.Entry, peek bool) *sighting {
	key := t.contentOf(e)
	awaited := at.awaited[key]
	if len(awaited) == 0 {
		return nil
	}
	found := len(awaited) - 1
	for i, s := range slices.Backward(awaited) {
		if bytes.HasSuffix(e.Tag, s.Tag) || bytes.HasSuffix(s.Tag, e.Tag) { // a sampler may change a prefix
			found = i
			break
		}
	}
	s := awaited[found]
	if !peek {
		at.awaited[key], at.taken[key] = slices.Delete(awaited, found, found+1), s
	}
	return s
}

// explain gives the reason to the record that a sampler has.
func (t *trails) explain(e *record.Entry, reason string) {
	var latest *sighting
	for _, at := range t.places {
		if at.step != nil && at.step.name == "sampling" {
			if s := t.take(at.leadsTo[0], e, true); s != nil && (latest == nil || s.serial > latest.serial) {
				latest = s
			}
		}
	}
	if latest != nil {
		t.take(latest.place.leadsTo[0], e, false).reason = reason
	}
}

func (p *place) unjoined() []*sighting {
	p.joining = slices.DeleteFunc(p.joining, func(s *sighting) bool { return len(s.next) > 0 })
	return p.joining
}

// join links a record to the lines that a multiline filter has made it of, and reports whether there are any.
func (p *place) join(s *sighting) (joined bool) {
	for _, before := range p.joiners {
		key := cmp.Or(before.step.options.value("multiline.key_content"), "log")
		rest := []byte(textOf(s.Body().Member(key)))
		for _, part := range before.unjoined() {
			if !bytes.Equal(part.Tag, s.Tag) {
				continue
			}
			var found bool
			if _, rest, found = bytes.Cut(rest, []byte(textOf(part.Body().Member(key)))); !found {
				break
			}
			part.next, joined = append(part.next, s), true
		}
	}
	return joined
}
