package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/store"
)

var sample = &store.Snapshot{
	Plugin: "p", Options: [][2]string{{"o", "v"}}, Monotonic: 1, Held: 2,
	State: &keyed.Image{Numbers: []int64{-3}, Tables: [][]keyed.EntryImage{{
		{Key: []byte("k"), Touched: 4, Born: 5, Serial: 6, Numbers: []int64{7}, Data: []byte("d")},
	}}},
	Queue: []store.Batch{{Tag: []byte("t"), Chunk: []byte("c"), Records: 8}},
}

func encoded(t *testing.T) []byte {
	var file bytes.Buffer
	if err := store.Encode(&file, sample); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestTheLayoutIsTheDocumentedOne(t *testing.T) {
	data := encoded(t)
	for _, part := range []string{
		"WEIR\x00\x00\x00\x01\x86", "\xa6plugin\xa1p", "\xa7options\x91\x92\xa1o\xa1v", "\xa6steady\x01", "\xa4held\x02",
		"\xa5state\x82\xa7numbers\x91\xfd\xa6tables\x91\x91\x96\xc4\x01k\x04\x05\x06\x91\x07\xc4\x01d",
		"\xa5queue\x91\x83", "\xa3tag\xc4\x01t", "\xa5chunk\xc4\x01c", "\xa7records\x08",
	} {
		if !bytes.Contains(data, []byte(part)) {
			t.Errorf("%q lacks %q", data, part)
		}
	}
}

func TestEveryCutAndEveryFlippedBitIsNoticed(t *testing.T) {
	data := encoded(t)
	for bit := range 8 * len(data) {
		flipped := slices.Clone(data)
		flipped[bit/8] ^= 1 << (bit % 8)
		for _, damaged := range [][]byte{flipped, data[:bit/8]} {
			if _, err := store.Decode(damaged); !errors.Is(err, store.ErrUnreadable) {
				t.Fatalf("%q: got %v", damaged, err)
			}
		}
	}
}

func TestASaveIsPrivateAndReplacesWhatACrashLeft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "state")
	file, err := store.Open(path, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if snapshot, err := file.Load(); snapshot != nil || err != nil {
		t.Fatalf("without a file: %v, %v", snapshot, err)
	}
	if err := errors.Join(os.WriteFile(path, nil, 0o644), os.WriteFile(path+".tmp", []byte("part"), 0o644), file.Save(sample)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	if names, _ := filepath.Glob(path + "*"); !slices.Equal(names, []string{path, path + ".lock"}) {
		t.Errorf("the folder has %q", names)
	}
	if loaded, err := file.Load(); err != nil || !reflect.DeepEqual(loaded, sample) {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
}

func TestALockedFileIsAwaitedAndThenRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	first, err := store.Open(path, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(path, 10*time.Millisecond, func() {}); err == nil || !strings.Contains(err.Error(), "give each its own file") {
		t.Errorf("while it stays locked: %v", err)
	}
	second, err := store.Open(path, 10*time.Second, func() { _ = first.Close() })
	if err != nil {
		t.Fatalf("after it is unlocked: %v", err)
	}
	if err := second.Close(); err != nil {
		t.Error(err)
	}
}
