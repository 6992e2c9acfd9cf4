package sink

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// deadLetters keeps each record that the receiver refused in a file, as the PackedForward message
// [tag, entries]. It offers them again on a connection of its own, also after a restart.
// So a record that was blamed for an outage is late, and not lost.
type deadLetters struct {
	options    Options
	connection connection
	// taken counts the sink's messages that the receiver has acknowledged.
	taken atomic.Int64

	mu      sync.Mutex
	letters []*letter // the oldest first

	stop context.CancelFunc
	done chan struct{}
}

type letter struct {
	path string
	size int64
	// hopeless is set once the fault is known to be the record's. No other letter is ever deleted to make room.
	hopeless    bool
	takenBefore int64
	due         time.Time
	wait        time.Duration
}

const (
	mostLetters     = 1000
	mostLetterBytes = 64 << 20
	firstWait       = time.Second
	longestWait     = 10 * time.Minute

	letterSuffix   = ".msgpack"
	tooLargeSuffix = "-too-large" + letterSuffix
)

func longerWait(wait time.Duration) time.Duration { return min(max(2*wait, firstWait), longestWait) }

func openDeadLetters(to connection, options Options) *deadLetters {
	ctx, stop := context.WithCancel(context.Background())
	d := &deadLetters{options: options, connection: to, stop: stop, done: make(chan struct{})}
	err := d.load()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		options.Problem("the results that were set aside cannot be read", err)
	}
	if len(d.letters) > 0 {
		options.Notice(fmt.Sprintf("%d results that were set aside in %s will be sent again", len(d.letters), options.DeadLetterDir))
	}
	go d.run(ctx)
	return d
}

func (d *deadLetters) load() error {
	if err := d.checkOwner(); err != nil {
		return err
	}
	files, err := os.ReadDir(d.options.DeadLetterDir)
	for _, file := range files {
		info, err := file.Info()
		if err == nil && info.Mode().IsRegular() && strings.HasSuffix(file.Name(), letterSuffix) {
			path := filepath.Join(d.options.DeadLetterDir, file.Name())
			d.letters = append(d.letters, &letter{path: path, size: info.Size(), hopeless: strings.HasSuffix(path, tooLargeSuffix)})
		}
	}
	return err
}

// checkOwner keeps another user from reading or planting records, since the folder may be in /tmp.
func (d *deadLetters) checkOwner() error {
	info, err := os.Lstat(d.options.DeadLetterDir)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a folder that this user owns", d.options.DeadLetterDir)
	}
	return nil
}

// add returns once the record is on the disk.
func (d *deadLetters) add(entry record.Entry, tooLarge bool) (path string, err error) {
	var chunk record.Writer
	chunk.Write(entry.Group, entry.Raw)
	chunk.Enter(nil)
	content := msgp.AppendBytes(msgp.AppendStringFromBytes(msgp.AppendArrayHeader(nil, 2), entry.Tag), chunk.Bytes())
	suffix := letterSuffix
	if tooLarge {
		suffix = tooLargeSuffix
	}
	path = filepath.Join(d.options.DeadLetterDir, time.Now().UTC().Format("20060102T150405.000000000Z")+suffix)

	d.mu.Lock()
	defer d.mu.Unlock()
	if err := os.MkdirAll(d.options.DeadLetterDir, 0o700); err != nil {
		return "", err
	}
	if err := d.checkOwner(); err != nil {
		return "", err
	}
	if err := d.makeRoom(int64(len(content))); err != nil {
		return "", err
	}
	if err := writeNew(path, content); err != nil {
		return "", err
	}
	d.letters = append(d.letters, &letter{path: path, size: int64(len(content)), hopeless: tooLarge,
		takenBefore: d.taken.Load(), due: time.Now().Add(firstWait), wait: firstWait})
	return path, nil
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (d *deadLetters) makeRoom(size int64) error {
	for _, l := range d.letters {
		size += l.size
	}
	for len(d.letters) >= mostLetters || len(d.letters) > 0 && size > mostLetterBytes {
		oldest := slices.IndexFunc(d.letters, func(l *letter) bool { return l.hopeless })
		if oldest < 0 {
			return fmt.Errorf("%s is full", d.options.DeadLetterDir)
		}
		l := d.letters[oldest]
		if err := d.remove(l); err != nil {
			return err
		}
		size -= l.size
		d.options.Problem("the dead letter folder is full, so the oldest result that the receiver refuses is deleted", l.path)
	}
	return nil
}

func (d *deadLetters) remove(l *letter) error {
	d.letters = slices.DeleteFunc(d.letters, func(other *letter) bool { return other == l })
	err := os.Remove(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d *deadLetters) run(ctx context.Context) {
	defer close(d.done)
	for {
		d.offerWhatIsDue(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(firstWait):
		}
	}
}

func (d *deadLetters) offerWhatIsDue(ctx context.Context) {
	d.mu.Lock()
	letters := slices.Clone(d.letters)
	d.mu.Unlock()
	for _, l := range letters {
		if time.Now().After(l.due) && !d.offer(ctx, l) {
			break
		}
	}
	_ = d.connection.close() // all that it sent has been answered
}

// offer sends a letter again, and reports whether the receiver is up.
func (d *deadLetters) offer(ctx context.Context, l *letter) (up bool) {
	l.wait = longerWait(l.wait)
	l.due = time.Now().Add(l.wait)
	othersTaken := d.taken.Load() > l.takenBefore
	tag, entries, err := readLetter(l.path)
	if err == nil {
		var m message
		m.pack(tag, entries, d.options.Metadata)
		err = d.connection.exchange(ctx, &m)
		if err != nil && d.connection.probe(ctx, tag, 0) != nil {
			return false
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		d.options.Problem("a result that was set aside cannot be read", err)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		d.options.Notice("the receiver has now taken the result that was set aside in " + l.path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		l.hopeless = l.hopeless || othersTaken
		return true
	}
	if err := d.remove(l); err != nil {
		d.options.Problem("a result that was delivered stays in the dead letter folder", err)
	}
	return true
}

func readLetter(path string) (tag []byte, entries []record.Entry, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	_, content, headerErr := msgp.ReadArrayHeaderBytes(content)
	tag, content, tagErr := msgp.ReadStringZC(content)
	chunk, _, chunkErr := msgp.ReadBytesZC(content)
	entries = appendEntries(nil, record.NewReader(nil), tag, chunk)
	if errors.Join(headerErr, tagErr, chunkErr) != nil || len(entries) == 0 {
		return nil, nil, fmt.Errorf("%s is damaged; delete it", path)
	}
	return tag, entries, nil
}

func (d *deadLetters) close() error {
	d.stop()
	<-d.done
	if len(d.letters) > 0 {
		d.options.Problem("results stay set aside until the next start", fmt.Sprintf("%d in %s", len(d.letters), d.options.DeadLetterDir))
	}
	return d.connection.close()
}
