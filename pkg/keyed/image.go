package keyed

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"
)

// Image is a copy of an operator's state that shares no memory with it, so it
// can be written while the operator goes on. Its fields are the store_file format.
type Image struct {
	Numbers []int64        `codec:"numbers"`
	Tables  [][]EntryImage `codec:"tables"`

	arena   []byte
	numbers []int64
	entries []EntryImage
}

// EntryImage is one entry of an Image. Entries are in order of use.
type EntryImage struct {
	//lint:ignore U1000 The tag makes the codec write an array, without field names.
	_struct struct{} `codec:",toarray"`

	Key     []byte
	Touched time.Duration
	Born    time.Duration
	Serial  int64
	Numbers []int64
	Data    []byte
	// Bins has a list for each Bins of the entry's Value.
	Bins [][]Bin `codec:"-"`
}

// Reserve empties the image and readies memory for the next copy. It writes to
// new memory, so that the page faults are taken here and not under the lock.
func (im *Image) Reserve(room Extent) {
	im.Numbers, im.Tables = nil, im.Tables[:0]
	im.arena = reserve(im.arena, room.Bytes, 1)
	im.numbers = reserve(im.numbers, room.Numbers, 1)
	im.entries = reserve(im.entries, room.Entries, EntryImage{Serial: 1})
}

func reserve[T any](old []T, n int, filler T) []T {
	if n+n/32 <= cap(old) && cap(old) <= 4*n { // with room for what comes before the copy
		return old[:0]
	}
	fresh := make([]T, n+n/16)
	for i := range fresh {
		fresh[i] = filler
	}
	return fresh[:0]
}

// Copy returns a copy of data that lives as long as the image's contents.
func (im *Image) Copy(data []byte) []byte {
	if len(data) > cap(im.arena)-len(im.arena) {
		return slices.Clone(data)
	}
	start := len(im.arena)
	im.arena = append(im.arena, data...)
	return im.arena[start:]
}

// ErrImage is the error for an image that its operator could not have made.
var ErrImage = errors.New("the saved state does not fit the plugin")

// Codec copies state into an Image or out of it. An operator describes its
// state once, and so cannot save it one way and restore it another.
type Codec struct {
	image     *Image
	restoring bool
	unread    []int64
	table     int
	failed    bool
	// bins is an entry's lists: those saved so far, or those still to be restored.
	bins [][]Bin
	// changes is set while the journal is being written, in place of an image.
	changes *Changes
}

// Save fills the image with what describe shows.
func (im *Image) Save(describe func(*Codec)) {
	describe(&Codec{image: im})
}

// Restore sets what describe shows from the image.
func (im *Image) Restore(describe func(*Codec)) error {
	c := &Codec{image: im, restoring: true, unread: im.Numbers}
	describe(c)
	if c.failed || len(c.unread) > 0 || c.table != len(im.Tables) {
		return ErrImage
	}
	return nil
}

// Restoring reports whether state is being set, not saved.
func (c *Codec) Restoring() bool { return c.restoring }

// Require fails the restore unless ok.
func (c *Codec) Require(ok bool) { c.failed = c.failed || !ok }

// next returns the next saved number.
func (c *Codec) next() (number int64) {
	if len(c.unread) == 0 {
		c.failed = true
		return 0
	}
	number, c.unread = c.unread[0], c.unread[1:]
	return number
}

// Int encodes or decodes an integer. It and Float are small enough to be inlined, which a save of millions needs.
func Int[I ~int | ~int64](c *Codec, i *I) {
	if c.restoring {
		*i = I(c.next())
	} else {
		c.image.Numbers = append(c.image.Numbers, int64(*i))
	}
}

// Float encodes or decodes a float.
func Float(c *Codec, f *float64) {
	if c.restoring {
		*f = math.Float64frombits(uint64(c.next()))
	} else {
		c.image.Numbers = append(c.image.Numbers, int64(math.Float64bits(*f)))
	}
}

// Bool encodes or decodes a boolean.
func Bool(c *Codec, b *bool) {
	bit := 0
	if *b {
		bit = 1
	}
	Int(c, &bit)
	if c.restoring {
		*b = bit != 0
	}
}

// Length encodes or decodes the length of a slice, whose items the caller then describes.
func Length[T any](c *Codec, items *[]T) {
	length := len(*items)
	Int(c, &length)
	if c.restoring {
		c.Require(length >= 0 && length <= len(c.unread))
		if !c.failed {
			*items = make([]T, length)
		}
	}
}

// State encodes or decodes the table, calling describe for each entry's Value.
func (t *Table[T]) State(c *Codec, describe func(*Entry[T])) {
	switch {
	case c.restoring:
		t.restore(c, describe)
	case c.changes != nil:
		t.writeChanges(c.changes, describe)
	default:
		t.save(c, describe)
	}
}

func (t *Table[T]) save(c *Codec, describe func(*Entry[T])) {
	im := c.image
	own, first := im.Numbers, len(im.entries)
	im.Numbers = im.numbers
	for e := t.oldest[byUse]; e != nil; e = e.links[byUse].newer {
		start := len(im.Numbers)
		c.bins = nil
		describe(e)
		im.entries = append(im.entries, EntryImage{
			Key: im.Copy(e.key), Touched: e.Touched, Born: e.Born, Serial: e.serial,
			Numbers: im.Numbers[start:], Data: im.Copy(e.Data), Bins: c.bins,
		})
	}
	im.Tables = append(im.Tables, im.entries[first:])
	im.numbers, im.Numbers = im.Numbers, own
}

func (t *Table[T]) restore(c *Codec, describe func(*Entry[T])) {
	c.Require(c.table < len(c.image.Tables))
	if c.failed {
		return
	}
	own := c.unread
	var restored []*Entry[T]
	for _, saved := range c.image.Tables[c.table] {
		c.Require(t.Find(saved.Key) == nil)
		if c.failed {
			return
		}
		e := t.Insert(saved.Key, saved.Touched)
		t.Append(e, saved.Data)
		e.Born, e.serial = saved.Born, saved.Serial
		c.unread, c.bins = saved.Numbers, saved.Bins
		describe(e)
		c.Require(len(c.unread) == 0 && len(c.bins) == 0)
		restored = append(restored, e)
	}
	slices.SortFunc(restored, func(a, b *Entry[T]) int { return cmp.Compare(a.serial, b.serial) })
	for _, e := range restored {
		t.Renew(e, e.Born)
	}
	c.table, c.unread = c.table+1, own
}
