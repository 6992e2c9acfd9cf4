package main

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dlclark/regexp2/v2"

	"weir/cmd/weir/internal/logfile"
	"weir/pkg/record"
)

// source is the input that the files stand for. It names and tags them as the tail input does.
type source struct {
	layout logfile.Layout
	// tag has a * for the file's path or, with tagRegex, a <name> for each of its groups.
	tag      string
	tagRegex *regexp2.Regexp
	// paths and excluded are the patterns of path and exclude_path.
	paths, excluded []string
	// reached is the filters that the records are meant for.
	reached []*filter
}

var tagDots = regexp.MustCompile(`[./\\:]+`)

func (s *source) files(input *logfile.Input, names []string) (files []*logfile.File) {
	for _, name := range input.Expand(names) {
		file := &logfile.File{Name: name, Path: s.pathOf(name), Layout: &s.layout}
		tag, fits := s.tagOf(file)
		switch file.Tag = []byte(tag); {
		case name != logfile.Stdin && slices.ContainsFunc(s.excluded, func(pattern string) bool { return excludes(pattern, file.Path) }):
			input.Console.Printf("%s: skipped, since the input's exclude_path has it", name)
		case !fits:
			input.Failf("%s: skipped, since the input's tag_regex does not fit %q; name it as the input's files are named, or give a tag with -t", name, file.Path)
		default:
			files = append(files, file)
		}
	}
	return files
}

// excludes lets a * stand for slashes too, as Fluent Bit does.
func excludes(pattern, path string) bool {
	fits, _ := filepath.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(path, "/", "\x00"))
	return fits
}

// pathOf returns the path at which the input would have read a file. A copy, or a file that has been rotated
// since, is put back: the pattern says the folders up to its first wildcard, and the file's own name the rest.
func (s *source) pathOf(name string) string {
	if name == logfile.Stdin {
		return "stdin"
	}
	var moved []string
	for _, candidate := range []string{name, logfile.LiveName(name)} {
		absolute, _ := filepath.Abs(candidate) // without it, the path is only shorter
		own := strings.Split(absolute, "/")
		for _, pattern := range s.paths {
			parts := strings.Split(pattern, "/")
			wild := slices.IndexFunc(parts, func(part string) bool { return strings.ContainsAny(part, "*?[") })
			if wild < 0 {
				wild = len(parts) - 1
			}
			path := strings.Join(slices.Concat(parts[:wild], own[max(1, len(own)-len(parts)+wild):]), "/")
			if fits, _ := filepath.Match(pattern, path); fits {
				return path
			}
			moved = append(moved, path)
		}
	}
	if len(moved) == 0 {
		return name
	}
	return moved[0]
}

func (s *source) tagOf(file *logfile.File) (tag string, fits bool) {
	tag = cmp.Or(s.tag, defaultTag)
	if s.tagRegex != nil {
		groups := logfile.Captures(s.tagRegex, file.Path)
		return logfile.Fill(tag, groups), groups != nil || file.Name == logfile.Stdin
	}
	if !strings.Contains(tag, "*") {
		return tag, true
	}
	withPath := func(tag string) string {
		tag = strings.ReplaceAll(strings.Replace(tag, "*", file.Path, 1), "*", "")
		return strings.Trim(tagDots.ReplaceAllString(tag, "."), ".")
	}
	if logfile.IsContainerLog(file.Path) || slices.ContainsFunc(s.reached, func(f *filter) bool { return f.takes(withPath(tag)) }) {
		return withPath(tag), true
	}
	// A sample with a name of its own is meant for the filter, although that takes only some of the input's files.
	for _, f := range s.reached {
		if f.match != "" && record.TagMatches(tag, f.match) {
			return strings.ReplaceAll(f.match, "*", withPath("*")), true
		}
	}
	return withPath(tag), true
}
