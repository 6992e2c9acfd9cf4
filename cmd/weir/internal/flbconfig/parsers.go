package flbconfig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Parser returns the parser with a name, from the configuration itself or from a parsers_file.
func (f *File) Parser(name string) (*Plugin, error) {
	found := f.ownParser(name)
	unread := errors.New("the configuration does not define it")
	for _, property := range f.service.Properties {
		if found != nil || !strings.EqualFold(property.Key, "parsers_file") {
			continue
		}
		path, _ := f.Expand(property.Value) // reading reports a path that this leaves wrong
		_, err := os.Stat(path)
		if err != nil && !filepath.IsAbs(path) {
			path = filepath.Join(f.root, path)
		}
		parsers, err := Read(path)
		if err != nil {
			unread = fmt.Errorf("a parsers_file cannot be read: %w", err)
			continue
		}
		found = parsers.ownParser(name)
	}
	if found == nil {
		return nil, unread
	}
	return found, nil
}

func (f *File) ownParser(name string) *Plugin {
	for _, parser := range f.parsers {
		if parser.Value("name") == name {
			return parser
		}
	}
	return nil
}
