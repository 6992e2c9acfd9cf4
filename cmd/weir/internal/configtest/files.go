package configtest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/pkg/record"
)

// logFile is one that an input of the configuration would read.
type logFile struct {
	path    string
	content []byte
}

// A case's records are kept in memory, at each place that they pass.
const mostLines, mostBytes = 100_000, 64 << 20

// room is what is left of those limits.
type room struct{ lines, bytes int }

func (r *room) take(content []byte) error {
	if r.lines, r.bytes = r.lines-bytes.Count(content, []byte("\n")), r.bytes-len(content); r.lines < 0 || r.bytes < 0 {
		return fmt.Errorf("a case may have %d lines and %d MB; use a smaller sample", mostLines, mostBytes>>20)
	}
	return nil
}

// start is when a case begins whose lines have no time. A whole hour makes each run meet the same calendar minutes.
var start = time.Now().UTC().Truncate(time.Hour)

// place makes a source's files, and finds the input that they stand for.
func (s *Suite) place(from *source, room *room) error {
	names := []string{""}
	if from.file != "" {
		if names, _ = filepath.Glob(s.beside(from.file)); len(names) == 0 {
			return fmt.Errorf("no file matches %s", s.beside(from.file))
		}
	}
	for _, name := range names {
		content, err := from.content(name, room)
		if err != nil {
			return err
		}
		file := logFile{from.path, content}
		base := strings.TrimSuffix(filepath.Base(cmp.Or(name, "lines.log")), ".gz")
		if from.path != "" && (len(names) > 1 || strings.HasSuffix(from.path, "/")) {
			file.path = path.Join(from.path, base)
		}
		in, err := s.config.inputFor(from, file.path)
		if err != nil {
			return err
		}
		if file.path == "" {
			file.path = base
		}
		if from.path == "" && from.tag == "" && in.takesTagFromPath() {
			if file.path = path.Join(path.Dir(in.paths[0]), base); name == "" || !in.reads(file.path) {
				return fmt.Errorf("the input %s makes its tag from a file's path; give path", in.label())
			}
		}
		if from.input != nil && (from.input != in || slices.ContainsFunc(from.files, func(f logFile) bool { return f.path == file.path })) {
			return fmt.Errorf("%s has the name of an earlier file, or goes to another input; give it an item of its own", name)
		}
		from.input, from.files = in, append(from.files, file)
	}
	return nil
}

// content returns the file with that name or, for "", the lines, as often as they repeat.
func (from *source) content(name string, room *room) (all []byte, err error) {
	once := []byte(from.lines)
	if name != "" {
		if once, err = readLog(name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	now := start.Add(from.after)
	for n := 1; n <= from.repeat; n++ {
		for line := range bytes.Lines(once) {
			if name == "" {
				line = bytes.ReplaceAll(line, []byte("{{n}}"), []byte(strconv.Itoa(n)))
				line = bytes.ReplaceAll(line, []byte("{{time}}"), []byte(now.Format("2006-01-02T15:04:05.000000000Z")))
				now = now.Add(from.every)
			}
			if err := room.take(line); err != nil {
				return nil, err
			}
			all = append(all, line...)
		}
	}
	return all, nil
}

func readLog(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		if reader, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	content, err := io.ReadAll(io.LimitReader(reader, mostBytes+1))
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		content = append(content, '\n') // tail waits for it
	}
	return content, err
}

// inputFor returns the one input that fits all that a source says.
func (c *configuration) inputFor(from *source, file string) (*input, error) {
	var all []string
	var found, tagged []*input
	for _, in := range c.inputs {
		all = append(all, in.String())
		if (from.inputName == "" || in.isCalled(from.inputName)) && (file == "" || in.reads(file)) && (from.tag == "" || in.mayGive(from.tag)) {
			if found = append(found, in); from.tag != "" && in.options.value("tag") != "" {
				tagged = append(tagged, in)
			}
		}
	}
	if len(tagged) > 0 {
		found = tagged
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("several inputs fit; choose one with path, tag or input: %s", strings.Join(all, "; "))
	case len(all) == 0:
		return nil, errors.New("the configuration has no input")
	}
	return nil, fmt.Errorf("no input would read %q; the inputs are %s", cmp.Or(file, from.tag, from.inputName), strings.Join(all, "; "))
}

func (in *input) String() string {
	described := in.label()
	for _, part := range [][2]string{{"tag", in.options.value("tag")}, {"path", strings.Join(in.paths, ",")}, {"exclude_path", strings.Join(in.excluded, ",")}} {
		if part[1] != "" {
			described += ", " + part[0] + " " + part[1]
		}
	}
	if in.unset != nil {
		described += fmt.Sprintf(" (%v)", in.unset)
	}
	return described
}

func (in *input) reads(file string) bool {
	fits := func(pattern, file string) bool {
		matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), file) // a wrong pattern fits nothing
		return matched && pattern != ""
	}
	// In exclude_path, a * also stands for slashes.
	flat := strings.NewReplacer("/", "\x00").Replace
	return slices.ContainsFunc(in.paths, func(pattern string) bool { return fits(path.Clean(pattern), path.Clean(file)) }) &&
		!slices.ContainsFunc(in.excluded, func(pattern string) bool { return fits(flat(pattern), flat(file)) })
}

var tagPart = regexp.MustCompile(`<[^>]*>`)

// mayGive is true of any tag for an input that names none, since its senders may choose.
func (in *input) mayGive(tag string) bool {
	own := in.options.value("tag")
	if own == "" {
		return in.name != "tail" || tag == in.instance
	}
	return record.TagMatches(tagPart.ReplaceAllString(own, "*"), tag)
}

func (in *input) hasFixedTag() bool { return !strings.ContainsAny(in.options.value("tag"), "*<") }

func (in *input) takesTagFromPath() bool { return in.name == "tail" && !in.hasFixedTag() }
