// Package configtest runs the cases of weir test in a real Fluent Bit.
//
// A case takes several runs. Fluent Bit's tail input turns the lines into records. A run without the filters
// that drop shows each record's time and the fields that it would get. The last run has the whole pipeline, and
// gets one record at a time, by a clock that jumps to whatever is next. Taps between the filters show where each one went.
package configtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"weir/pkg/config/yamltext"
)

// Suite is a test file, and the configuration that it names.
type Suite struct {
	Cases []*Case

	path       string
	configPath string
	env, paths map[string]string
	allowed    []string
	config     *configuration
}

// Case is one run of the configuration from an empty state.
type Case struct {
	// Place is the file and line where it begins.
	Name, Place string

	suite   *Suite
	sources []*source
	expects []*expectation
	wait    time.Duration
	allowed []string
}

// source is one item of a case's inputs.
type source struct {
	inputName, path, tag string
	lines, file          string
	repeat               int
	every, after         time.Duration
	pod, namespace       metadata

	input *input
	files []logFile
}

// Load reads a test file, and checks it against its configuration.
func Load(path string) (*Suite, error) {
	s := &Suite{path: path}
	err := s.load()
	if at := new(lineError); errors.As(err, at) {
		return nil, fmt.Errorf("%s:%d: %w", path, at.line, at.error)
	}
	return s, err
}

func (s *Suite) load() error {
	top, err := readDocument(s.path)
	if err != nil {
		return err
	}
	var cases []*yaml.Node
	err = keys{
		"config": text(&s.configPath), "env": dictionary(&s.env), "paths": dictionary(&s.paths), "allow_warnings": texts(&s.allowed),
		"cases": items(&cases),
	}.read(top, "config", "cases")
	if err != nil {
		return err
	}
	if s.config, err = s.readConfiguration(); err != nil {
		return err
	}
	for _, node := range cases {
		c, err := s.readCase(node)
		if err != nil {
			return err
		}
		s.Cases = append(s.Cases, c)
	}
	return nil
}

func readDocument(path string) (*yaml.Node, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	err = decoder.Decode(&document)
	switch {
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s is empty", path)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err = decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !isNull(second.Content[0])) {
		return nil, fmt.Errorf("%s has a second YAML document; put all cases in one list", path)
	}
	if tagged := yamltext.FindTag(&document, content); tagged != nil {
		return nil, at(tagged, yamltext.ErrTag)
	}
	return document.Content[0], nil
}

// beside returns where a path in the test file leads.
func (s *Suite) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(s.path), path)
}

func (s *Suite) readCase(node *yaml.Node) (*Case, error) {
	c := &Case{suite: s, Place: fmt.Sprintf("%s:%d", s.path, node.Line), wait: time.Hour}
	var inputs, expects []*yaml.Node
	err := keys{
		"name": text(&c.Name), "inputs": items(&inputs), "expect": items(&expects), "wait": duration(&c.wait), "allow_warnings": texts(&c.allowed),
	}.read(node, "name", "inputs", "expect")
	if err != nil {
		return nil, err
	}
	room := room{mostLines, mostBytes}
	for _, node := range inputs {
		from, err := s.readSource(node, &room)
		if err != nil {
			return nil, at(node, err)
		}
		c.sources = append(c.sources, from)
	}
	for _, node := range expects {
		e, err := s.readExpectation(node)
		if err != nil {
			return nil, at(node, err)
		}
		c.expects = append(c.expects, e)
	}
	return c, nil
}

func (s *Suite) readSource(node *yaml.Node, room *room) (*source, error) {
	from := &source{repeat: 1, every: time.Millisecond}
	err := keys{
		"input": text(&from.inputName), "path": text(&from.path), "tag": text(&from.tag), "lines": lines(&from.lines), "file": text(&from.file),
		"repeat": parsed(&from.repeat, parseRepeat), "every": duration(&from.every), "after": duration(&from.after),
		"labels": dictionary(&from.pod.Labels), "annotations": dictionary(&from.pod.Annotations),
		"namespace_labels": dictionary(&from.namespace.Labels), "namespace_annotations": dictionary(&from.namespace.Annotations),
	}.read(node)
	if err != nil {
		return nil, err
	}
	if (strings.TrimSpace(from.lines) == "") == (from.file == "") {
		return nil, errors.New("an input needs either lines or file")
	}
	// The kubernetes filter knows a container's log by an id of 64 digits.
	id := strings.NewReplacer("{{id}}", strings.Repeat("0123456789abcdef", 4))
	from.path, from.tag = id.Replace(from.path), id.Replace(from.tag)
	return from, s.place(from, room)
}

func parseRepeat(text string) (int, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil || n < 1 || n > mostLines {
		return 0, fmt.Errorf("must be a whole number from 1 to %d", mostLines)
	}
	return n, nil
}

// lines takes text, or a list in which a map stands for a line of JSON.
func lines(target *string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		for _, item := range itemsOf(node) {
			line := []byte(item.Value)
			if item.Kind != yaml.ScalarNode {
				var fields map[string]any
				err := item.Decode(&fields)
				if err == nil {
					line, err = json.Marshal(fields)
				}
				if err != nil {
					return at(item, errors.New("a line must be text or a map of fields; put quotes around text that begins with [ or {{"))
				}
			}
			*target += strings.TrimSuffix(string(line), "\n") + "\n"
		}
		return nil
	}
}

func (s *Suite) readExpectation(node *yaml.Node) (*expectation, error) {
	e := &expectation{line: node.Line}
	var output, all, none, count, where string
	err := keys{"output": text(&output), "all": text(&all), "none": text(&none), "count": text(&count), "where": text(&where)}.read(node)
	if err != nil {
		return nil, err
	}
	switch {
	case all != "" && none+count+where == "":
		e.kind = allOf
	case none != "" && all+count+where == "":
		e.kind = noneOf
	case count != "" && all+none == "":
		e.kind, e.count = countOf, count
		if e.least, e.most, err = parseCount(count); err != nil {
			return nil, err
		}
	default:
		return nil, errors.New("an expectation has exactly one of all, none and count, and where goes only with count")
	}
	if e.output, err = s.config.outputNamed(output); err != nil {
		return nil, err
	}
	return e, e.compile(cmp.Or(all, none, where, "true"))
}

var countRange = regexp.MustCompile(`^(\d{1,9})? *(\.\.)? *(\d{1,9})?$`)

func parseCount(text string) (least, most int, err error) {
	parts := countRange.FindStringSubmatch(text)
	if parts != nil {
		least, _ = strconv.Atoi(parts[1]) // an open end is 0
		most, _ = strconv.Atoi(cmp.Or(parts[3], strconv.Itoa(math.MaxInt)))
	}
	switch {
	case parts == nil, parts[2] == "" && parts[3] != "", least > most, parts[2] != "" && least == 0 && parts[3] == "":
		return 0, 0, fmt.Errorf("count %.40q must be a number or a range, such as 3, 5..15, 1.. or ..10", text)
	case parts[2] == "":
		most = least
	}
	return least, most, nil
}
