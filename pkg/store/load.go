package store

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/keyed"
)

// Load returns the state that the files of a path have, or nil if there are none.
// An error in their contents is an ErrUnreadable.
func Load(files FS, path string) (*Snapshot, error) {
	first, err := openReader(files, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer first.close()
	if first.format == 1 {
		data := make([]byte, first.size)
		if _, err := io.ReadFull(first.buffered, data); err != nil {
			return nil, err
		}
		return decodeVersion1(data)
	}
	alone := new(replay)
	follows := func(next *header) bool { return next.Follows == first.header.File }
	if err := alone.applyNext(files, path, follows); err != nil {
		return nil, err
	}
	if alone.complete {
		return alone.snapshot(files, path)
	}
	both := new(replay)
	if err := both.applyFile(first); err != nil {
		return nil, err
	}
	if !both.complete {
		return nil, errChecksum
	}
	err = both.applyNext(files, path, func(next *header) bool { return follows(next) && next.FollowsSize == first.offset })
	if err != nil {
		return nil, err
	}
	return both.snapshot(files, path)
}

// ReadIdentity returns whose state a file has, and reads no more of it. Version 1 gives an empty Identity.
func ReadIdentity(files FS, path string) (Identity, error) {
	r, err := openReader(files, path)
	if err != nil {
		return Identity{}, err
	}
	defer r.close()
	return r.header.Identity, nil
}

// replay applies frames.
type replay struct {
	Snapshot
	state       keyed.Replica
	queue       map[uint64]Batch
	parked      map[uint64]uint64 // the parking file of each batch that is in one
	unconfirmed []Batch
	complete    bool
}

// applyNext applies PATH.next, if there is one that counts.
func (p *replay) applyNext(files FS, path string, counts func(*header) bool) error {
	next, err := openReader(files, path+nextSuffix)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrUnreadable) { // a crash may leave one without a header
		return nil
	}
	if err != nil {
		return err
	}
	defer next.close()
	if next.format == 1 || !counts(&next.header) {
		return nil
	}
	return p.applyFile(next)
}

func (p *replay) applyFile(r *reader) error {
	if p.queue == nil {
		p.Identity, p.Format = r.header.Identity, r.format
		p.queue, p.parked = map[uint64]Batch{}, map[uint64]uint64{}
	}
	for {
		body, err := r.next()
		if errors.Is(err, io.EOF) {
			p.Size += r.size
			p.Damaged += r.damaged
			return nil
		}
		if err != nil {
			return err
		}
		if !p.applyFrame(&fields{rest: body}) {
			return errStructure
		}
	}
}

func (p *replay) applyFrame(f *fields) (ok bool) {
	p.Wall = read(f, msgp.ReadInt64Bytes)
	p.Monotonic = time.Duration(read(f, msgp.ReadInt64Bytes))
	p.Uptime = time.Duration(read(f, msgp.ReadInt64Bytes))
	p.Held = read(f, msgp.ReadInt64Bytes)
	p.unconfirmed = nil
	for len(f.rest) > 0 && f.err == nil {
		switch read(f, msgp.ReadIntBytes) {
		case opState:
			f.err = p.state.Apply(read(f, msgp.ReadBytesZC))
		case opQueued:
			p.extendBatch(f)
		case opDelivered:
			serial := read(f, msgp.ReadUint64Bytes)
			delete(p.queue, serial)
			delete(p.parked, serial)
		case opParked:
			serial := read(f, msgp.ReadUint64Bytes)
			delete(p.queue, serial)
			p.parked[serial] = read(f, msgp.ReadUint64Bytes)
		case opUnconfirmed:
			p.unconfirmed = append(p.unconfirmed, readBatch(f, nil))
		case opComplete:
			p.complete = true
		default:
			return false
		}
	}
	return f.err == nil
}

func (p *replay) extendBatch(f *fields) {
	serial := read(f, msgp.ReadUint64Bytes)
	offset := read(f, msgp.ReadIntBytes)
	start := p.queue[serial].Chunk
	if offset == 0 {
		start = nil
	}
	batch := readBatch(f, start)
	if offset == len(start) { // else an older file has its start, and this one gets all of it later
		p.queue[serial] = batch
	}
}

func readBatch(f *fields, start []byte) (b Batch) {
	b.Tag = slices.Clone(read(f, msgp.ReadBytesZC))
	b.Chunk = append(start, read(f, msgp.ReadBytesZC)...)
	b.Records = read(f, msgp.ReadIntBytes)
	b.InGroup = read(f, msgp.ReadBoolBytes)
	return b
}

func (p *replay) snapshot(files FS, path string) (*Snapshot, error) {
	if err := p.unpark(files, path); err != nil {
		return nil, err
	}
	snapshot := p.Snapshot
	snapshot.State, snapshot.Queue = p.state.Image(), p.unconfirmed
	if snapshot.State == nil {
		return nil, errStructure
	}
	for _, serial := range slices.Sorted(maps.Keys(p.queue)) {
		snapshot.Queue = append(snapshot.Queue, p.queue[serial])
	}
	return &snapshot, nil
}

// fields is msgpack values that are being read. After an error they are all zero.
type fields struct {
	rest []byte
	err  error
}

func read[T any](f *fields, next func([]byte) (T, []byte, error)) (value T) {
	if f.err == nil {
		value, f.rest, f.err = next(f.rest)
	}
	return value
}
