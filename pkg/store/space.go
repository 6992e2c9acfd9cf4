package store

import (
	"errors"
	"math"
)

// The journal shares its volume with the host's own chunks, so it never takes the last of it.
const (
	// mostReserved is left free, or half of what the journal could have if that is less.
	mostReserved = 64 << 20
	// measureEvery is how much is written between two looks at the volume.
	measureEvery = 64 << 10
)

var errNoRoom = errors.New("its volume is nearly full, and the rest is left to Fluent Bit")

// space is how much of the volume the files may take, as measured when they had a certain size.
type space struct{ room, measuredAt int }

// measure returns the room for files that now have the given size.
func (j *Journal) measure(own int) int {
	free, err := j.Files.Free(j.Path)
	if err != nil {
		return math.MaxInt / 4
	}
	return free + own - min((free+own)/2, mostReserved)
}

// room returns what the files may take together, and an error if they have it all.
func (j *Journal) room(segments ...*segment) (int, error) {
	own := 0
	for _, s := range segments {
		if s != nil {
			own += int(s.size)
		}
	}
	s := &j.space
	if s.room <= own || own < s.measuredAt || own-s.measuredAt >= max(measureEvery, min((s.room-own)/16, mostReserved/16)) {
		s.room, s.measuredAt = j.measure(own), own
	}
	if own >= s.room {
		return 0, errNoRoom
	}
	return s.room, nil
}

// GiveWay removes files that no longer follow the instance, and reports whether it did. It does so when less than
// half their size is free, or when the host is about to write the wanted bytes and they stand in its way.
func (j *Journal) GiveWay(wanted int) bool {
	defer j.lockFiles()()
	own := j.space.measuredAt
	free, err := j.Files.Free(j.Path)
	if err != nil || j.Err() == nil || own == 0 || free >= own/2 && (free >= 2*wanted || free+own < wanted) {
		return false
	}
	j.abandon()
	j.space = space{}
	return Remove(j.Files, j.Path) == nil
}
