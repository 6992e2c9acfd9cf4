package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"weir/pkg/store"
	"weir/pkg/store/storetest"
)

// sample returns a file of a few frames, and its size after each.
func sample(t *testing.T) (r *run, data []byte, ends []int) {
	r = start(t, nil, map[int64][]string{}, func(*run, string) error { return nil })
	ends = []int{r.files.size()}
	for range 3 {
		r.commit()
		ends = append(ends, r.files.size())
	}
	return r, r.files.afterKill()[path], ends
}

func loadBytes(data []byte) (*store.Snapshot, error) {
	return store.Load(newMemFS(map[string][]byte{path: data}), path)
}

// stepBefore returns the last step whose frame ends by the offset, or -1.
func stepBefore(ends []int, offset int) int64 {
	after, _ := slices.BinarySearch(ends, offset+1)
	return int64(after - 1)
}

func TestACutCostsOnlyTheFrameThatItIsIn(t *testing.T) {
	r, data, ends := sample(t)
	for length := range len(data) {
		step := stepBefore(ends, length)
		if step >= 0 {
			r.want("a cut", map[string][]byte{path: data[:length]}, step)
		} else if _, err := loadBytes(data[:length]); !errors.Is(err, store.ErrUnreadable) {
			t.Fatalf("%d bytes: got %v", length, err)
		}
	}
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	r, data, ends := sample(t)
	for at := range len(data) {
		flipped := slices.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		snapshot, err := loadBytes(flipped)
		step := stepBefore(ends, at)
		switch {
		case step < 0 && errors.Is(err, store.ErrUnreadable):
		case err != nil || snapshot.Held != step || !slices.Contains(r.states[step], contents(snapshot)):
			t.Fatalf("byte %d: got %v, %+v; want step %d", at, err, snapshot, step)
		case int(step) < len(ends)-2 && snapshot.Damaged != int64(len(data)-ends[step]):
			t.Fatalf("byte %d: %d bytes are said to be damaged", at, snapshot.Damaged)
		}
	}
}

func TestTheLayoutIsTheDocumentedOne(t *testing.T) {
	in, files := newInstance(0), newMemFS(nil)
	e := in.table.Insert([]byte("k"), 4)
	in.table.Touch(e, 5)
	in.table.Append(e, []byte("d"))
	e.Value.Add(-1<<31, 2)
	in.step, in.queue = 256, []*queued{{Batch: store.Batch{Tag: []byte("t"), Chunk: []byte("c"), Records: 8}, serial: 9}}
	if err := store.New(store.Settings{Files: files, Path: path, Identity: identity, MaxBytes: maxBytes, Wake: func() {}}, in).Rewrite(); err != nil {
		t.Fatal(err)
	}
	data := files.afterKill()[path]
	for _, part := range []string{
		"WEIR\x00\x00\x00\x03", "\xa6plugin\xa1p", "\xadstate_version\x03", "\xa7options\x91\x92\xa1o\xa1v", "\xa2id\xa1i", "\xa5place\xa4here",
		"\xa4file", "\xa7follows\x00", "\xacfollows_size\x00",
		"\xff\x02\x03\xd1\x01\x00\x01\xc6",                                   // the progress, and the start of a state
		"\x02\x01k\x05\x01\x01\x01\x05\x01\x71\x40\x00\x06\x00\x00\x00\x01d", // an entry
		"\x00\x06\x01\x11\x01",                                               // the table's end, and the number 256
		"\x02\x09\x00\xc4\x01t\xc4\x01c\x08\xc2\x05",                         // a batch, and the file is complete
	} {
		if !bytes.Contains(data, []byte(part)) {
			t.Errorf("%q lacks %q", data, part)
		}
	}
}

// FuzzJournal reads any pair of files. They must give a snapshot or be called unreadable.
func FuzzJournal(f *testing.F) {
	in, files := newInstance(1), newMemFS(nil)
	journal := store.New(store.Settings{Files: files, Path: path, Identity: identity, MaxBytes: 2 << 10, Wake: func() {}}, in)
	journal.Prepare()
	for range 8 {
		in.change()
		journal.Commit()
		f.Add(files.afterKill()[path], files.afterKill()[path+".next"], true)
	}
	fixtures, _ := filepath.Glob("../runner/testdata/v*/*.store")
	for _, fixture := range fixtures {
		data, err := os.ReadFile(fixture)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data, []byte{}, true)
	}
	f.Fuzz(func(t *testing.T, first, next []byte, repair bool) {
		if repair {
			first, next = storetest.WithChecksums(first), storetest.WithChecksums(next)
		}
		snapshot, err := store.Load(newMemFS(map[string][]byte{path: first, path + ".next": next}), path)
		if (snapshot == nil) != errors.Is(err, store.ErrUnreadable) || snapshot != nil && (err != nil || snapshot.State == nil) {
			t.Fatalf("got %+v, %v", snapshot, err)
		}
	})
}
