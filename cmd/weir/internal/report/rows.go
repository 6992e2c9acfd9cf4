package report

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weir/pkg/metrics"
)

const (
	latestSecond = 253402300799 // the end of the year 9999
	// largestSum leaves room to add several files' values together.
	largestSum = 1 << 60

	rowForm = "a row is like 1767225600,42, in plain digits without thousands separators"
)

// rows is what a file and its rotated part hold, in the order written.
type rows struct {
	path            string
	seconds, values []int64
	sum             int64
	rotated         bool
	// unended is the seconds whose row had no line end, and so may have lost digits.
	unended []int64
	notes   []string
}

func readRows(path string, kind metrics.Kind) (*rows, error) {
	r := &rows{path: path}
	err := r.readFile(path+metrics.RotatedSuffix, kind)
	r.rotated = !errors.Is(err, fs.ErrNotExist)
	if r.rotated && err != nil {
		return nil, err
	}
	// A run may be killed between renaming a file and creating the next.
	err = r.readFile(path, kind)
	if r.rotated && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return r, err
}

func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func (r *rows) readFile(path string, kind metrics.Kind) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	lines := bytes.Count(text, []byte("\n"))
	r.seconds, r.values = slices.Grow(r.seconds, lines), slices.Grow(r.values, lines)
	rowsBefore := len(r.seconds)
	var heading error // why the first line is no row, in case no row follows it
	for number := 1; len(text) > 0; number++ {
		var line []byte
		var ended bool
		line, text, ended = cutLine(text)
		second, value := cutCells(line)
		if len(second)+len(value) == 0 {
			continue
		}
		switch err := r.add(second, value, kind); {
		case err == nil && ended:
		case err == nil:
			r.unended = append(r.unended, r.seconds[len(r.seconds)-1])
			r.notes = append(r.notes, fmt.Sprintf("%s:%d: the last row has no line end; it is counted, but may be cut short", path, number))
		case !ended && isCutRow(second, value):
			r.notes = append(r.notes, fmt.Sprintf("%s:%d: the last row, %.60q, is cut short and left out", path, number, line))
		case len(r.seconds) > rowsBefore || !isHeading(second, value):
			return fmt.Errorf("%s:%d: %.60q: %w", path, number, line, err)
		case heading == nil:
			heading = fmt.Errorf("%s:%d: %.60q: %w", path, number, line, err)
		}
	}
	if len(r.seconds) == rowsBefore {
		return heading
	}
	return nil
}

func (r *rows) add(secondCell, valueCell []byte, kind metrics.Kind) error {
	second, err := parseWhole(secondCell)
	if err != nil || second < 0 || second > latestSecond {
		return errors.New("the first cell is not a time in Unix seconds; " + rowForm)
	}
	value, err := parseWhole(valueCell)
	switch {
	case err != nil:
		return errors.New("it is not two whole numbers; " + rowForm)
	case value < 0 && (kind != metrics.Mean || value != metrics.Idle):
		return fmt.Errorf("%d is negative; only an EXEC file has %d, for an idle second", value, metrics.Idle)
	case value > largestSum-r.sum:
		return fmt.Errorf("%d is too large to be added up", value)
	}
	r.seconds, r.values, r.sum = append(r.seconds, second), append(r.values, value), r.sum+max(value, 0)
	return nil
}

// parseWhole allows the decimals that a number format adds, but not ".000", which may be a thousand.
func parseWhole(cell []byte) (int64, error) {
	if whole, decimals, _ := bytes.Cut(cell, []byte(".")); string(decimals) == "0" || string(decimals) == "00" {
		cell = whole
	}
	return strconv.ParseInt(string(cell), 10, 64)
}

// cutLine splits at LF, CRLF or CR.
func cutLine(text []byte) (line, rest []byte, ended bool) {
	for i, c := range text {
		if c == '\n' {
			return text[:i], text[i+1:], true
		} else if c == '\r' {
			return text[:i], bytes.TrimPrefix(text[i+1:], []byte("\n")), true
		}
	}
	return text, nil, false
}

// cutCells returns a line's first cell and all the rest, without quotes and empty cells at either end.
func cutCells(line []byte) (first, rest []byte) {
	line = trimCell(line)
	for i, c := range line {
		if isSeparator(c) {
			return trimCell(line[:i]), trimCell(line[i+1:])
		}
	}
	return line, nil
}

func isSeparator(c byte) bool { return c == ',' || c == ';' || c == '\t' }

func trimCell(cell []byte) []byte {
	isPadding := func(c byte) bool { return c == ' ' || c == '"' || isSeparator(c) }
	for len(cell) > 0 && isPadding(cell[0]) {
		cell = cell[1:]
	}
	for len(cell) > 0 && isPadding(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
	}
	return cell
}

func isDigits(cell []byte) bool { return len(cell) > 0 && len(bytes.Trim(cell, "0123456789")) == 0 }

// isHeading tells a title or the columns' names from a damaged row, which still has a number in it.
func isHeading(first, rest []byte) bool {
	startsWithDigit := len(first) > 0 && isDigits(first[:1])
	return !startsWithDigit && !isDigits(bytes.TrimPrefix(rest, []byte("-")))
}

func isCutRow(first, rest []byte) bool {
	return isDigits(first) && (len(rest) == 0 || string(rest) == "-")
}
