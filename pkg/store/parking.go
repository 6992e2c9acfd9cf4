package store

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"
)

// A compaction copies batches from memory. Those that the instance has no memory for, because the host has
// buffered them through a long outage, are written once to a parking file, and the journal only names them.

func parkingPath(path string, lot uint64) string {
	return fmt.Sprintf("%s%s%016x", path, parkedSuffix, lot)
}

func parkingFiles(files FS, path string) []string {
	return slices.DeleteFunc(files.Siblings(path), func(name string) bool { return !strings.HasPrefix(name, path+parkedSuffix) })
}

// Park moves a batch to this step's parking file, and returns the number of that file.
func (f *Frame) Park(serial uint64, b Batch) (lot uint64) {
	if f.parking == nil {
		f.parking, f.lot = new(Frame), rand.Uint64()|1
		f.parking.begin(Progress{})
	}
	f.parking.Queued(serial, 0, b)
	f.Parked(serial, f.lot)
	return f.lot
}

// Parked adds a batch that is in a parking file.
func (f *Frame) Parked(serial, lot uint64) {
	f.bytes = msgp.AppendUint64(msgp.AppendUint64(append(f.bytes, opParked), serial), lot)
}

// Unpark removes a parking file whose batches have all been delivered.
func (f *Frame) Unpark(lot uint64) { f.unparked = append(f.unparked, lot) }

func (j *Journal) writeParkingFile(f *Frame) error {
	start, err := encodeHeader(&header{Identity: j.Identity, File: f.lot})
	if err != nil {
		return err
	}
	name := parkingPath(j.Path, f.lot)
	if j.measure(0) < f.parking.Size() {
		return errNoRoom
	}
	file, err := j.Files.Create(name)
	if err != nil {
		return err
	}
	f.parking.seal()
	_, headerErr := file.Write(start)
	_, frameErr := file.Write(f.parking.bytes)
	return errors.Join(headerErr, frameErr, file.Sync(), file.Close(), j.Files.SyncFolder(name))
}

// unpark adds the parked batches to the queue. A file that has gone had only batches that were delivered, or could not be written.
func (p *replay) unpark(files FS, path string) error {
	lots := map[uint64]*replay{}
	for serial, lot := range p.parked {
		if lots[lot] == nil {
			lots[lot] = new(replay)
			err := lots[lot].applyNamed(files, parkingPath(path, lot))
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrUnreadable) {
				return err
			}
			p.Size, p.Damaged = p.Size+lots[lot].Size, p.Damaged+lots[lot].Damaged
		}
		if batch, found := lots[lot].queue[serial]; found {
			p.queue[serial] = batch
		}
	}
	return nil
}

func (p *replay) applyNamed(files FS, name string) error {
	r, err := openReader(files, name)
	if err != nil {
		return err
	}
	defer r.close()
	return p.applyFile(r)
}
