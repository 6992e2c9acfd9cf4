package keyed

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"
)

// Image is an operator's state as plain numbers and bytes, which is how it is
// read from a file and migrated. Its tags are version 1 of the store format.
type Image struct {
	Numbers []int64        `codec:"numbers"`
	Tables  [][]EntryImage `codec:"tables"`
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

// ErrImage is the error for an image that its operator could not have made.
var ErrImage = errors.New("the saved state does not fit the plugin")

// Codec copies state into a journal or an Image, or out of an Image. An operator describes its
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
	*im = Image{}
	describe(&Codec{image: im})
}

// Restore sets what describe shows from the image, and uses up the image's entries.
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
	im, own := c.image, c.image.Numbers
	var entries []EntryImage
	for e := t.oldest[byUse]; e != nil; e = e.links[byUse].newer {
		im.Numbers, c.bins = nil, nil
		describe(e)
		entries = append(entries, EntryImage{
			Key: slices.Clone(e.key), Touched: e.Touched, Born: e.Born, Serial: e.serial,
			Numbers: im.Numbers, Data: slices.Clone(e.Data), Bins: c.bins,
		})
	}
	im.Numbers, im.Tables = own, append(im.Tables, entries)
}

func (t *Table[T]) restore(c *Codec, describe func(*Entry[T])) {
	c.Require(c.table < len(c.image.Tables))
	if c.failed {
		return
	}
	own := c.unread
	var restored []*Entry[T]
	entries := c.image.Tables[c.table]
	for i, saved := range entries {
		entries[i] = EntryImage{} // so that the state is never in memory twice over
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
