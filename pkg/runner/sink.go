package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/sink"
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
	to, err := p.Sink.Open(sink.Options{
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
	return filepath.Join(os.TempDir(), fmt.Sprintf("weir-dead-letters-%s-%d-%08x", p.ID, os.Geteuid(), uint32(xxhash.Sum64String(p.Sink.Address))))
}

type loggedSink struct {
	sink.Sink
	problems *limitedLog
}

func (s loggedSink) Close() error {
	defer s.problems.close()
	return s.Sink.Close()
}
