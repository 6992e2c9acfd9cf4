package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/sink"
	"weir/pkg/store"
)

// OpenSink opens the output form's sink, which logs each kind of problem at a limited rate.
func (p *Plan) OpenSink(log Log) (sink.Sink, error) {
	if !p.Sink.IsForward() {
		p.given.Unused("without a Forward sink", "sink_metadata", "sink_dead_letter_dir")
	}
	if p.deadLetterDir != "" {
		if err := checkWritable(p.deadLetterDir); err != nil {
			return nil, p.Errorf("sink_dead_letter_dir", "%v; choose a folder that this user can write", err)
		}
	}
	problems, opened := &limitedLog{log: log, kinds: map[string]*problem{}}, time.Now()
	var stripped func()
	if !p.given.Has("sink_metadata") {
		stripped = sync.OnceFunc(func() {
			log(Warning, "records have metadata or an OpenTelemetry resource, which the sink leaves out because Fluentd would drop them; "+
				"set sink_metadata to true if the receiver is Fluent Bit, or else to false")
		})
	}
	to, err := p.Sink.Open(sink.Options{
		Stripped:      stripped,
		Timeout:       p.SinkTimeout,
		Metadata:      p.sinkMetadata,
		DeadLetterDir: p.ownDeadLetterDir(),
		Problem:       func(kind string, detail any) { problems.report(time.Since(opened), Error, kind, detail) },
		Notice:        func(message string) { log(Info, message) },
	})
	if err != nil {
		return nil, p.Errorf("sink", "%v; choose a file that this user can write", err)
	}
	return loggedSink{to, problems}, nil
}

// ownDeadLetterDir is a folder that no other instance has, since what is in it is sent to this one's receiver.
func (p *Plan) ownDeadLetterDir() string {
	switch {
	case p.deadLetterDir != "":
		return filepath.Join(p.deadLetterDir, p.ID)
	case p.StoreFile != "":
		return p.StoreFile + ".dead-letters"
	}
	name := fmt.Sprintf("weir-dead-letters-%s-%d-%08x", p.ID, os.Geteuid(), uint32(xxhash.Sum64String(p.Sink.Address)))
	temporary := filepath.Join(os.TempDir(), name)
	if waiting, _ := os.ReadDir(temporary); p.StoragePath == "" || len(waiting) > 0 { // those of an earlier run are sent first
		return temporary
	}
	return filepath.Join(store.JournalFolder(p.StoragePath), name)
}

type loggedSink struct {
	sink.Sink
	problems *limitedLog
}

func (s loggedSink) Close() error {
	defer s.problems.close()
	return s.Sink.Close()
}
