package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"weir/pkg/config"
	"weir/pkg/runner"
)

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

// bind declares the flags. Each -p and -m is applied as it is met, to the last -F.
func (f *runFlags) bind(cmd *cobra.Command) {
	set := cmd.Flags()
	set.SortFlags = false
	set.FuncP("filter", "F", "add a `PLUGIN` to the chain", f.addFilter)
	set.FuncP("prop", "p", "set `OPTION=VALUE` on the last plugin (see weir help PLUGIN)", f.addProperty)
	set.FuncP("match", "m", "the `PATTERN` of tags that the last plugin takes (default *)",
		func(pattern string) error { return f.addProperty("match=" + pattern) })
	set.FuncP("tag", "t", "the `TAG` of the input (default log)", f.setTag)
	set.BoolVarP(&f.withTags, "with-tags", "T", false, `print {"tag":…,"time":…,"record":…}`)

	completeFlag(cmd, "filter", cobra.FixedCompletions(pluginNames(), cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "prop", f.completeOption)
	completeFlag(cmd, "match", cobra.NoFileCompletions)
	completeFlag(cmd, "tag", cobra.NoFileCompletions)
}

func (f *runFlags) completeOption(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(f.filters) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	last := f.filters[len(f.filters)-1]
	return optionCompletions(last.request.Definition), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// takeArguments checks the command line as a whole.
func (f *runFlags) takeArguments(_ *cobra.Command, files []string) error {
	if len(f.filters) == 0 {
		return errors.New("name at least one plugin with -F")
	}
	f.files = files
	if len(files) == 0 {
		f.files = []string{stdinName}
	}
	return nil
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
