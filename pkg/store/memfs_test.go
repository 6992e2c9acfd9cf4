package store_test

import (
	"io/fs"
	"maps"
	"slices"
	"syscall"
	"testing/fstest"

	"weir/pkg/store"
)

// memFS is a file system that knows what a kill and a power cut would leave of it.
type memFS struct {
	names map[string]*memFile
	// durable is the names on the disk, and pending the changes to them since.
	durable map[string]*memFile
	pending []func(map[string]*memFile)

	// before is called ahead of each operation that changes something, and in the middle of each write. It may fail it.
	before func(operation string) error
	// duringSync is called between the instant that a sync covers and its return.
	duringSync     func()
	open, capacity int
}

type memFile struct {
	fs     *memFS
	data   []byte
	synced int
	closed bool
}

func newMemFS(contents map[string][]byte) *memFS {
	m := &memFS{names: map[string]*memFile{}, before: func(string) error { return nil }, duringSync: func() {}, capacity: 1 << 40}
	for name, data := range contents {
		m.names[name] = &memFile{fs: m, data: data, synced: len(data)}
	}
	m.durable = maps.Clone(m.names)
	return m
}

func (m *memFS) change(operation string, apply func(map[string]*memFile)) error {
	if err := m.before(operation); err != nil {
		return err
	}
	apply(m.names)
	m.pending = append(m.pending, apply)
	return nil
}

func (m *memFS) Open(name string) (fs.File, error) {
	if m.names[name] == nil {
		return nil, fs.ErrNotExist
	}
	return fstest.MapFS{name: {Data: m.names[name].data}}.Open(name)
}

func (m *memFS) Create(name string) (store.File, error) {
	file := &memFile{fs: m}
	if err := m.change("create "+name, func(names map[string]*memFile) { names[name] = file }); err != nil {
		return nil, err
	}
	m.open++
	return file, nil
}

func (m *memFS) Rename(from, to string) error {
	file := m.names[from]
	if file == nil {
		return fs.ErrNotExist
	}
	return m.change("rename "+from, func(names map[string]*memFile) {
		delete(names, from)
		names[to] = file
	})
}

func (m *memFS) Remove(name string) error {
	if m.names[name] == nil {
		return nil
	}
	return m.change("remove "+name, func(names map[string]*memFile) { delete(names, name) })
}

func (m *memFS) SyncFolder(string) error {
	if err := m.before("sync the folder"); err != nil {
		return err
	}
	m.durable, m.pending = maps.Clone(m.names), nil
	return nil
}

func (m *memFS) Siblings(string) []string { return slices.Sorted(maps.Keys(m.names)) }

func (m *memFS) Free(string) (int, error) { return m.capacity - m.size(), nil }

func (f *memFile) Write(data []byte) (int, error) {
	if f.closed {
		return 0, syscall.EBADF
	}
	last := len(data) - 1
	for _, part := range [][]byte{data[:min(5, last)], data[min(5, last):last], data[last:]} {
		if err := f.fs.before("write"); err != nil {
			return 0, err
		}
		f.data = append(f.data, part...)
	}
	return len(data), nil
}

func (f *memFile) Sync() error {
	if err := f.fs.before("sync"); err != nil {
		return err
	}
	f.synced = len(f.data)
	f.fs.duringSync()
	return nil
}

func (f *memFile) Close() error {
	if !f.closed {
		f.closed = true
		f.fs.open--
	}
	return nil
}

func (m *memFS) size() (bytes int) {
	for _, file := range m.names {
		bytes += len(file.data)
	}
	return bytes
}

// afterKill returns the files as they are.
func (m *memFS) afterKill() map[string][]byte {
	contents := map[string][]byte{}
	for name, file := range m.names {
		contents[name] = slices.Clip(file.data)
	}
	return contents
}

// afterPowerCuts returns what a power cut may leave: any of the changes to names that
// were not synced, and of each file what was synced, or all, or its size without its end.
func (m *memFS) afterPowerCuts() (outcomes []map[string][]byte) {
	for kept := range 1 << len(m.pending) {
		names := maps.Clone(m.durable)
		for i, apply := range m.pending {
			if kept>>i&1 == 1 {
				apply(names)
			}
		}
		these := []map[string][]byte{{}}
		for name, file := range names {
			these = withEach(these, name, file.remains())
		}
		outcomes = append(outcomes, these...)
	}
	return outcomes
}

func (f *memFile) remains() [][]byte {
	if f.synced == len(f.data) {
		return [][]byte{f.data}
	}
	half := (f.synced + len(f.data)) / 2
	return [][]byte{f.data[:f.synced], f.data, slices.Concat(f.data[:half], make([]byte, len(f.data)-half))}
}

func withEach(outcomes []map[string][]byte, name string, versions [][]byte) (more []map[string][]byte) {
	for _, outcome := range outcomes {
		for _, data := range versions {
			one := maps.Clone(outcome)
			one[name] = data
			more = append(more, one)
		}
	}
	return more
}
