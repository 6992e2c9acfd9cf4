package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"weir/cmd/weir/internal/logfile"
	"weir/pkg/config"
)

// runFlags is the command line of weir run.
type runFlags struct {
	configFile            string
	filters               []*filter
	tag                   string
	format                logfile.Format
	time                  logfile.TimeField
	withTags, resultsOnly bool
	summary               bool
	files                 []string
}

// bind declares the flags. Each -p and -m is applied as it is met, to the last -F.
func (f *runFlags) bind(cmd *cobra.Command) {
	set := cmd.Flags()
	set.SortFlags = false
	set.FuncP("config", "c", "run the Weir filters of a Fluent Bit configuration `FILE`", f.setConfig)
	set.FuncP("filter", "F", "add a `PLUGIN` to the chain", f.addFilter)
	set.FuncP("prop", "p", "set `OPTION=VALUE` on the last plugin (see weir help PLUGIN)", f.addProperty)
	set.FuncP("match", "m", "the `PATTERN` of tags that the last plugin takes (default *)",
		func(pattern string) error { return f.addProperty("match=" + pattern) })
	set.FuncP("tag", "t", "the `TAG` of the input (default log, or the configuration's)", f.setTag)
	set.Func("format", "the input's `FORMAT`: jsonl (the default), text, cri or docker", formatFlag(&f.format))
	set.StringVar(&f.time.Name, "time-field", "", "the `FIELD` that says when a record was written")
	set.StringVar(&f.time.Format, "time-format", "", "the strptime `FORMAT` of --time-field (default RFC 3339 or epoch)")
	set.BoolVarP(&f.withTags, "with-tags", "T", false, `print {"tag":…,"time":…,"record":…}`)
	set.BoolVar(&f.resultsOnly, "results-only", false, "leave out the input records that only pass through")
	set.BoolVar(&f.summary, "summary", false, "end with a table for each plugin (default on a terminal)")

	completeFlag(cmd, "config", cobra.FixedCompletions([]string{"conf", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt))
	completeFlag(cmd, "filter", cobra.FixedCompletions(pluginNames(), cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "format", cobra.FixedCompletions(logfile.Formats, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "prop", f.completeOption)
	for _, flag := range []string{"match", "tag", "time-field", "time-format"} {
		completeFlag(cmd, flag, cobra.NoFileCompletions)
	}
}

func (f *runFlags) completeOption(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(f.filters) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	last := f.filters[len(f.filters)-1]
	return optionCompletions(last.definition), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// takeArguments checks the command line as a whole.
func (f *runFlags) takeArguments(cmd *cobra.Command, files []string) error {
	if len(f.filters) == 0 && f.configFile == "" {
		return errors.New("name at least one plugin with -F, or a configuration with -c")
	}
	if f.time.Format != "" && f.time.Name == "" {
		return errors.New("--time-format needs --time-field")
	}
	if !cmd.Flags().Changed("summary") {
		f.summary = isTerminal(cmd.ErrOrStderr())
	}
	f.files = files
	if len(files) == 0 {
		f.files = []string{logfile.Stdin}
	}
	return nil
}

func (f *runFlags) setConfig(path string) error {
	if path == "" || f.configFile != "" {
		return errors.New("name one configuration")
	}
	f.configFile = path
	return nil
}

func (f *runFlags) setTag(tag string) error {
	if tag == "" {
		return errors.New("a tag cannot be empty")
	}
	return config.Tag(&f.tag).Set([]string{tag})
}

func formatFlag(format *logfile.Format) func(string) error {
	return func(name string) error {
		name = strings.ToLower(name)
		if !slices.Contains(logfile.Formats, name) {
			return fmt.Errorf("the formats are %s", strings.Join(logfile.Formats, ", "))
		}
		*format = logfile.Format(name)
		return nil
	}
}

func (f *runFlags) addFilter(name string) error {
	definition, err := findPlugin(name)
	f.filters = append(f.filters, &filter{definition: definition})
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
	return f.filters[len(f.filters)-1].set(key, value)
}
