package metrics

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// RotatedSuffix follows ".csv" in the name of a file's older rows.
const RotatedSuffix = ".1"

// longestTail is how far back the last whole row is looked for. A power cut can leave blocks of zeros after it.
const longestTail = 64 << 10

// csvFile is a file of "unix_seconds,integer" rows, locked against a second writer.
type csvFile struct {
	path string
	file *os.File
	size int64
	// refusedAt is the size at which rotating failed, or 0.
	refusedAt int64
	// The row that an earlier run wrote last, which this one may have to add to.
	inherited       bool
	lastSecond      int64
	lastValue       int64
	lastRowPosition int64
}

func openCSV(path string) (*csvFile, error) {
	f := &csvFile{path: path}
	if err := f.open(); err != nil {
		return nil, err
	}
	if err := f.readLastRow(); err != nil {
		return nil, errors.Join(err, f.file.Close())
	}
	return f, nil
}

func (f *csvFile) open() error {
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another instance writes %s; give each its own id", f.path)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	f.file, f.size, f.refusedAt, f.inherited = file, 0, 0, false
	return nil
}

// readLastRow also removes a row that a crash or a full disk cut short.
func (f *csvFile) readLastRow() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	tail := make([]byte, min(info.Size(), longestTail))
	tailAt := info.Size() - int64(len(tail))
	if _, err := f.file.ReadAt(tail, tailAt); err != nil {
		return err
	}
	tail = tail[:bytes.LastIndexAny(tail, "\r\n")+1]
	f.size = tailAt + int64(len(tail))
	if f.size != info.Size() {
		if err := f.file.Truncate(f.size); err != nil {
			return err
		}
	}
	rowAt := bytes.LastIndexByte(bytes.TrimSuffix(tail, []byte("\n")), '\n') + 1
	_, err = fmt.Sscanf(string(tail[rowAt:]), "%d,%d", &f.lastSecond, &f.lastValue)
	f.inherited, f.lastRowPosition = err == nil, tailAt+int64(rowAt)
	return nil
}

// earlier returns what an earlier run wrote for this same second.
func (f *csvFile) earlier(second int64) (value int64, found bool) {
	if !f.inherited || f.lastSecond != second {
		return 0, false
	}
	return f.lastValue, true
}

// write adds rows that begin with the given second, replacing an earlier run's row for it.
func (f *csvFile) write(second int64, rows []byte) error {
	if _, found := f.earlier(second); found {
		if err := f.file.Truncate(f.lastRowPosition); err != nil {
			return err
		}
		f.size = f.lastRowPosition
	}
	f.inherited = false
	if _, err := f.file.Write(rows); err != nil {
		err = errors.Join(err, f.readLastRow())
		f.inherited = false
		return err
	}
	f.size += int64(len(rows))
	return nil
}

// isFull gives a file that could not be rotated as much room again. Trying
// every second would replace the other files' older rows with that one second.
func (f *csvFile) isFull(maxSize int) bool { return f.size-f.refusedAt >= int64(maxSize) }

func (f *csvFile) rotate() error {
	f.refusedAt = f.size
	if err := os.Rename(f.path, f.path+RotatedSuffix); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	old := f.file
	if err := f.open(); err != nil {
		return err
	}
	return old.Close()
}

func appendRow(rows []byte, second, value int64) []byte {
	rows = append(strconv.AppendInt(rows, second, 10), ',')
	return append(strconv.AppendInt(rows, value, 10), '\n')
}
