package flbconfig

import (
	"fmt"
	"os"
	"strings"

	"weir/pkg/config"
)

func (f *File) readClassic(path string) error {
	text, err := f.load(path)
	if err != nil {
		return err
	}
	var section *Plugin
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		place := fmt.Sprintf("%s:%d", path, number)
		line = strings.TrimSpace(line)
		key, value := config.CutWord(line)
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section, err = f.startSection(line, place)
		case line[0] == '@':
			err = f.runCommand(key, value)
		case section == nil:
			err = fmt.Errorf("%.40q is outside any section; if this is YAML, the file's name must end in .yaml", line)
		case value == "":
			err = fmt.Errorf("%.40q has no value", key)
		default:
			section.Properties = append(section.Properties, config.Property{Key: key, Value: value})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
	}
	return nil
}

func (f *File) startSection(line, place string) (*Plugin, error) {
	name, _, closed := strings.Cut(line[1:], "]")
	if !closed {
		return nil, fmt.Errorf("%.40q lacks its ]", line)
	}
	section := &Plugin{Place: place}
	switch strings.ToLower(name) {
	case "service":
		return &f.service, nil
	case "parser":
		f.parsers = append(f.parsers, section)
	case "input":
		f.Inputs = append(f.Inputs, section)
	case "filter":
		f.Filters = append(f.Filters, section)
	case "output":
		f.Outputs = append(f.Outputs, section)
	}
	return section, nil
}

// runCommand runs @SET and @INCLUDE. Fluent Bit ignores any other.
func (f *File) runCommand(command, argument string) error {
	switch strings.ToUpper(command) {
	case "@SET":
		name, value, ok := strings.Cut(argument, "=")
		if !ok {
			return fmt.Errorf("write @SET NAME=VALUE, not %.40q", argument)
		}
		f.variables[name] = value
	case "@INCLUDE":
		folder := f.root // also for a file that is itself included
		_, err := os.Stat(argument)
		if err == nil {
			folder = "" // Fluent Bit looks in the working directory first
		}
		return f.include(argument, folder, f.readClassic)
	}
	return nil
}
