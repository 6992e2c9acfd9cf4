package main

import (
	"errors"
	"flag"
	"io"
	"strings"

	"weir/pkg/config"
	"weir/pkg/runner"
)

const runUsage = `Usage: weir run -F PLUGIN [-p OPTION=VALUE]... [-F PLUGIN ...] [FILE]...

Reads JSON Lines from the files, or from stdin, and prints one record a line.

  -F, --filter PLUGIN       add a plugin to the chain
  -p, --prop OPTION=VALUE   set an option of the last plugin (weir help PLUGIN)
  -m, --match PATTERN       the tags that the last plugin takes (default: *)
  -t, --tag TAG             the tag of the input (default: log)
  -T, --with-tags           print {"tag":…,"time":…,"record":…}

The exit status is 1 if a line or a file could not be read, and 2 for wrong usage.
`

// runFlags is the command line of weir run.
type runFlags struct {
	filters  []filterFlags
	tag      string
	withTags bool
	files    []string
}

type filterFlags struct {
	request runner.Request
	match   string
}

func parseRunFlags(args []string) (*runFlags, error) {
	f := &runFlags{tag: "log"}
	set := flag.NewFlagSet("run", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	for names, handle := range map[[2]string]func(string) error{
		{"F", "filter"}: f.addFilter,
		{"p", "prop"}:   f.addProperty,
		{"m", "match"}:  func(pattern string) error { return f.addProperty("match=" + pattern) },
		{"t", "tag"}:    f.setTag,
	} {
		set.Func(names[0], "", handle)
		set.Func(names[1], "", handle)
	}
	set.BoolVar(&f.withTags, "T", false, "")
	set.BoolVar(&f.withTags, "with-tags", false, "")
	for len(args) > 0 { // files may stand between the flags
		if err := set.Parse(args); err != nil {
			return nil, err
		}
		args = set.Args()
		if len(args) > 0 {
			f.files, args = append(f.files, args[0]), args[1:]
		}
	}
	if len(f.filters) == 0 {
		return nil, errors.New("name at least one plugin with -F")
	}
	if len(f.files) == 0 {
		f.files = []string{stdinName}
	}
	return f, nil
}

func (f *runFlags) setTag(tag string) error {
	if tag == "" {
		return errors.New("a tag cannot be empty")
	}
	return config.Tag(&f.tag).Set([]string{tag})
}

func (f *runFlags) addFilter(name string) error {
	definition, err := findPlugin(name)
	request := runner.Request{Definition: definition, Form: runner.Offline}
	for _, earlier := range f.filters {
		if earlier.request.Definition.Name == definition.Name {
			request.Ordinal++
		}
	}
	f.filters = append(f.filters, filterFlags{request, "*"})
	return err
}

func (f *runFlags) addProperty(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok {
		return errors.New("write OPTION=VALUE")
	}
	if len(f.filters) == 0 {
		return errors.New("put it after the -F that it belongs to")
	}
	switch last := &f.filters[len(f.filters)-1]; config.Canonical(key) {
	case "match":
		last.match = value
	case "alias":
		last.request.Alias = value
	default:
		last.request.Properties = append(last.request.Properties, config.Property{Key: key, Value: value})
	}
	return nil
}
