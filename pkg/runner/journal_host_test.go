package runner_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/operator/operatortest"
	"weir/pkg/runner"
	"weir/pkg/store"
)

// service is a host with a storage.path, whose process can be killed.
type service struct {
	t       operatortest.T
	storage string
	now     time.Duration
	running []*runner.Runner
	stored  delivered // what the host has in its own chunks

	logging sync.Mutex
	logged  []string
}

// instance is one instance's place in a service's configuration.
type instance struct {
	definition   operator.Definition
	options      string
	alias, place string
	form         runner.Form
}

func newService(t operatortest.T) *service {
	s := &service{t: t, storage: filepath.Dir(string(newStoreFile(t)))}
	t.Cleanup(s.close)
	return s
}

func (s *service) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

func (s *service) plan(in instance, ordinal int) *runner.Plan {
	request := runner.Request{Definition: in.definition, Form: in.form, Alias: in.alias, Ordinal: ordinal}
	if in.form == (runner.Form{}) {
		request.Form = runner.Filter
	}
	for option := range strings.SplitSeq(in.options, ";") {
		name, value := config.CutWord(strings.TrimSpace(option))
		request.Properties = append(request.Properties, config.Property{Key: name, Value: value})
	}
	plan, err := runner.Configure(request)
	s.must(err)
	plan.StoragePath, plan.Place = s.storage, in.place
	return plan
}

// start starts the instances in order, and returns the first.
func (s *service) start(instances ...instance) *runner.Runner {
	for ordinal, in := range instances {
		r, err := s.plan(in, ordinal).Start(s.note, func() time.Time { return operatortest.Epoch.Add(s.now) })
		s.must(err)
		s.running = append(s.running, r)
	}
	return s.running[0]
}

func (s *service) note(_ runner.Level, message string) {
	s.logging.Lock()
	defer s.logging.Unlock()
	s.logged = append(s.logged, message)
}

func (s *service) log() string {
	s.logging.Lock()
	defer s.logging.Unlock()
	return strings.Join(s.logged, "\n")
}

// filter returns what goes on in the chunk's place, which the host has yet to store.
func filter(r *runner.Runner, chunk string) string {
	if ready := operatortest.Process(r, []byte("app"), []byte(chunk)); ready.Changed {
		return string(ready.Inline)
	}
	return chunk
}

func (s *service) tick() {
	for _, r := range s.running {
		_, err := r.Tick(s.stored.send)
		s.must(err)
	}
}

func (s *service) stop() {
	for _, r := range s.running {
		_, err := r.Stop(s.stored.send)
		s.must(err)
	}
	s.close()
}

func (s *service) close() {
	for _, r := range s.running {
		r.Close()
	}
	s.running = nil
}

func (s *service) files() (paths []string) {
	s.must(filepath.WalkDir(s.storage, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// disk returns the files as they are. Each PATH is read after its PATH.next, which may be taking its name.
func (s *service) disk() map[string][]byte {
	contents := map[string][]byte{}
	for _, listed := range s.files() {
		path := store.PathOf(listed)
		for _, name := range []string{path + ".next", path} {
			if _, done := contents[path]; done {
				break
			}
			if data, err := os.ReadFile(name); !errors.Is(err, fs.ErrNotExist) {
				s.must(err)
				contents[name] = data
			}
		}
	}
	return contents
}

// kill ends the instances, and leaves their files as they were at the instant before.
func (s *service) kill() { s.killAt(s.disk()) }

func (s *service) killAt(disk map[string][]byte) {
	s.logging.Lock()
	logged := slices.Clone(s.logged)
	s.logging.Unlock()
	s.close()
	s.logged = logged
	s.must(os.RemoveAll(s.storage))
	for path, data := range disk {
		s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)))
	}
}
