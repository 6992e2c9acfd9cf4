package keyed

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// Replica rebuilds an operator's state from what Changes wrote. It needs none of the operator's logic.
type Replica struct {
	numbers []int64
	tables  []map[string]*replicated
}

type replicated struct {
	EntryImage
	used int64
	// unseen is the bytes after Data that an older file had. They come in pieces, unless the entry is removed first.
	unseen int
}

// Apply applies what one call of Changes.Append wrote, and borrows none of it.
// After an error the replica is of no more use.
func (p *Replica) Apply(changes []byte) error {
	r := &wire{rest: changes}
	for table := 0; !r.failed; {
		op := r.byte()
		if op == numbersSet {
			p.numbers = readNumbers(r, p.numbers)
			r.require(len(r.rest) == 0)
			break
		}
		if table == len(p.tables) {
			p.tables = append(p.tables, map[string]*replicated{})
		}
		switch entries := p.tables[table]; op {
		case tableEnd:
			table++
		case entryRemoved:
			delete(entries, string(r.bytes()))
		case entrySet:
			p.setEntry(r, entries)
		case entryPiece:
			setPiece(r, entries)
		default:
			r.require(false)
		}
	}
	if r.failed {
		return ErrImage
	}
	return nil
}

func (p *Replica) setEntry(r *wire, entries map[string]*replicated) {
	key := r.bytes()
	e := entries[string(key)]
	known := e != nil
	if !known {
		e = &replicated{EntryImage: EntryImage{Key: slices.Clone(key)}}
		entries[string(key)] = e
	}
	e.Touched = time.Duration(r.int())
	e.Born = e.Touched - time.Duration(r.int())
	e.Serial = r.int()
	e.used = r.int()
	lists := 0
	op := r.byte()
	for ; op == binsChanged || op == binsReplaced; op = r.byte() {
		if lists == len(e.Bins) {
			e.Bins = append(e.Bins, nil)
		}
		if op == binsReplaced {
			e.Bins[lists] = e.Bins[lists][:0]
		}
		e.Bins[lists] = readBins(r, e.Bins[lists])
		lists++
	}
	e.Bins = e.Bins[:lists]
	r.require(op == numbersSet)
	e.Numbers = readNumbers(r, e.Numbers)
	dropped := r.size()
	kept := r.size()
	r.require(!known || kept == 0 || dropped+kept <= len(e.Data)+e.unseen)
	e.Data = e.Data[min(dropped, len(e.Data)):min(dropped+kept, len(e.Data))]
	e.unseen = kept - len(e.Data)
	if added := r.bytes(); e.unseen > 0 {
		e.unseen += len(added)
	} else {
		e.Data = append(e.Data, added...)
	}
}

func setPiece(r *wire, entries map[string]*replicated) {
	e := entries[string(r.bytes())]
	offset := r.size()
	piece := r.bytes()
	if r.require(e != nil && offset <= len(e.Data) && offset+len(piece) <= len(e.Data)+e.unseen) {
		added := piece[min(len(e.Data)-offset, len(piece)):]
		e.Data = append(e.Data, added...)
		e.unseen -= len(added)
	}
}

func readNumbers(r *wire, old []int64) []int64 {
	count := r.size()
	if !r.require(count <= len(r.rest)) {
		return nil
	}
	numbers := slices.Grow(old[:0], count)
	for range count {
		numbers = append(numbers, r.number())
	}
	return numbers
}

func readBins(r *wire, bins []Bin) []Bin {
	index := math.MinInt32 - 1
	for step := r.size(); step > 0 && r.require(index+step <= math.MaxInt32); step = r.size() {
		index += step
		at, found := findBin(bins, int32(index))
		if !found {
			bins = slices.Insert(bins, at, Bin{Index: int32(index)})
		}
		bins[at].Weight = math.Float64frombits(uint64(r.number()))
	}
	return bins
}

// Image returns the state, or nil if part of it is missing. It shares the replica's memory, and so lasts until the next Apply.
func (p *Replica) Image() *Image {
	image := &Image{Numbers: p.numbers}
	for _, entries := range p.tables {
		inOrder := slices.SortedFunc(maps.Values(entries), func(a, b *replicated) int { return cmp.Compare(a.used, b.used) })
		table := make([]EntryImage, len(inOrder))
		for i, e := range inOrder {
			if e.unseen > 0 {
				return nil
			}
			table[i] = e.EntryImage
		}
		image.Tables = append(image.Tables, table)
	}
	return image
}
