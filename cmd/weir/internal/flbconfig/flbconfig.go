// Package flbconfig reads the pipeline of a Fluent Bit configuration, classic or YAML.
package flbconfig

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"weir/pkg/config"
)

// File is a configuration with everything that it includes.
type File struct {
	Inputs, Filters, Outputs []*Plugin
	// Lists has the items of the YAML sections that are lists, such as parsers, as they are written.
	Lists map[string][]*yaml.Node
	Host

	service Plugin
	parsers []*Plugin
	// root is the folder of the main file.
	root      string
	variables map[string]string
	read      []os.FileInfo
}

// Host stands for the machine on which a configuration is meant to run. The zero value is this one.
type Host struct {
	// Env is looked in before the real environment.
	Env map[string]string
	// Locate returns where a path of that machine is on this one.
	Locate func(path string) string
}

// Service returns the service section.
func (f *File) Service() *Plugin { return &f.service }

// Plugin is one input, filter, processor, parser or output. Its values still have their variables.
type Plugin struct {
	// Place is the file and line where it begins.
	Place      string
	Properties []config.Property
	// Blocks names the keys whose value is a YAML mapping, such as a processor's condition.
	Blocks []string
	// Processors are those for logs.
	Processors []*Plugin
	// Node is all of it as it is written, or nil in the classic format.
	Node *yaml.Node
}

// Value returns the last value of a key, or "".
func (p *Plugin) Value(key string) string {
	for _, property := range slices.Backward(p.Properties) {
		if strings.EqualFold(property.Key, key) {
			return property.Value
		}
	}
	return ""
}

// Read reads a configuration. As in Fluent Bit, the name's ending decides the format.
func Read(path string) (*File, error) { return Host{}.Read(path) }

// Read reads a configuration as the host would.
func (h Host) Read(path string) (*File, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path // reading it reports the error
	}
	f := &File{root: filepath.Dir(target), variables: map[string]string{}, Lists: map[string][]*yaml.Node{}, Host: h}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml":
		return f, f.readYAML(path)
	}
	return f, f.readClassic(path)
}

// load returns a file's text. Fluent Bit refuses to read a file twice, which also ends any loop of includes.
func (f *File) load(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(f.read, func(earlier os.FileInfo) bool { return os.SameFile(earlier, info) }) {
		return nil, fmt.Errorf("%s is included twice", path)
	}
	f.read = append(f.read, info)
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// include reads each file that a pattern names. A relative pattern starts at the folder.
func (f *File) include(pattern, folder string, read func(path string) error) error {
	if f.Locate != nil {
		pattern = f.Locate(pattern)
	}
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(folder, pattern)
	}
	if !strings.Contains(pattern, "*") {
		return read(pattern)
	}
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		return fmt.Errorf("no file matches %s", pattern)
	}
	for _, path := range paths {
		err := read(path)
		if err != nil {
			return err
		}
	}
	return nil
}
