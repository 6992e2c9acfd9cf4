package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weir/cmd/weir/internal/flbconfig"
	"weir/cmd/weir/internal/logfile"
	"weir/pkg/config"
	"weir/pkg/operators"
	"weir/pkg/record"
)

// productionOptions start the names of the options that are left out of a trial. They name the
// files of a running service, or have no meaning without those files or without Fluent Bit.
var productionOptions = []string{"store_", "journal", "stats_", "emitter_", "sink"}

// hostOptions are Fluent Bit's own, and never reach a plugin.
var hostOptions = []string{"name", "active", "log_level", "log_suppress_interval"}

// trial is the part of a Fluent Bit configuration that weir run can run on one input's records.
type trial struct {
	filters []*filter
	// tag is the input's. As in the tail input, a * in it stands for the file's path.
	tag    string
	layout logfile.Layout
	time   eventTime
	notes  []string

	file    *flbconfig.File
	leftOut []string
}

// readTrial reads a configuration. The files stand for the input with the given tag or, without one,
// for the first input that feeds a Weir plugin.
func readTrial(path, tag string, format logfile.Format) (*trial, error) {
	file, err := flbconfig.Read(path)
	if err != nil {
		return nil, err
	}
	t := &trial{file: file, layout: logfile.Layout{Format: format}}
	var pipeline []*filter
	for _, plugin := range file.Filters {
		added, err := t.convert("filter", plugin)
		if err != nil {
			return nil, err
		}
		pipeline = append(pipeline, added...)
	}
	filterNotes := t.notes
	t.notes = nil
	input := t.chooseInput(tag, pipeline)
	err = t.useInput(input)
	if err != nil {
		return nil, err
	}
	t.filters = append(t.filters, pipeline...)
	t.notes = append(t.notes, filterNotes...)
	t.noteOutputs()
	if len(t.leftOut) > 0 {
		slices.Sort(t.leftOut)
		t.note("", "left out, so that no file of the running service is touched: %s", strings.Join(slices.Compact(t.leftOut), ", "))
	}
	return t, nil
}

func (t *trial) note(place, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if place != "" {
		message = place + ": " + message
	}
	if !slices.Contains(t.notes, message) {
		t.notes = append(t.notes, message)
	}
}

func (t *trial) expand(plugin *flbconfig.Plugin, text string) string {
	expanded, err := t.file.Expand(text)
	if err != nil {
		t.note(plugin.Place, "%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return expanded
}

func (t *trial) value(plugin *flbconfig.Plugin, key string) string {
	return t.expand(plugin, plugin.Value(key))
}

func (t *trial) isWeir(plugin *flbconfig.Plugin) bool {
	_, found := operators.Find(strings.ToLower(t.value(plugin, "name")))
	return found
}

// convert returns a filter or a processor as a link of the chain, or notes why it is skipped.
func (t *trial) convert(kind string, plugin *flbconfig.Plugin) ([]*filter, error) {
	name := t.value(plugin, "name")
	definition, found := operators.Find(strings.ToLower(name))
	why := ""
	active := strings.ToLower(t.value(plugin, "active"))
	switch {
	case name == "":
		return nil, fmt.Errorf("%s: this %s has no name", plugin.Place, kind)
	case !found:
		why = "is not Weir's"
	case active == "false" || active == "0":
		why = "is not active"
	case kind == "filter" && plugin.Value("match") == "" && plugin.Value("match_regex") == "":
		why = "has no match, so Fluent Bit does not load it either"
	case kind == "processor" && plugin.Value("condition") != "":
		return nil, fmt.Errorf("%s: under processors:, condition is Fluent Bit's own key, and it refuses an expression; "+
			"write its condition block, or move the plugin to filters", plugin.Place)
	case len(plugin.Blocks) > 0:
		return nil, fmt.Errorf("%s: %s is a nested block, which weir run cannot apply", plugin.Place, plugin.Blocks[0])
	}
	if why != "" {
		t.note(plugin.Place, "skipped the %s %q, which %s", kind, name, why)
		return nil, nil
	}
	converted := &filter{definition: definition, place: plugin.Place}
	for _, property := range plugin.Properties {
		key := config.Canonical(property.Key)
		switch {
		case slices.Contains(hostOptions, key):
		case kind == "processor" && strings.HasPrefix(key, "match"): // Fluent Bit gives a processor every tag
		case slices.ContainsFunc(productionOptions, func(start string) bool { return strings.HasPrefix(key, start) }):
			t.leftOut = append(t.leftOut, key)
		default:
			err := converted.set(property.Key, t.expand(plugin, property.Value))
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", plugin.Place, key, err)
			}
		}
	}
	return []*filter{converted}, nil
}

// chooseInput sets the tag, and returns the input that has it, or nil.
func (t *trial) chooseInput(tag string, pipeline []*filter) *flbconfig.Plugin {
	t.tag = tag
	counts := map[string]int{}
	for _, input := range t.file.Inputs {
		name := strings.ToLower(t.value(input, "name"))
		own := cmp.Or(t.value(input, "tag"), fmt.Sprintf("%s.%d", name, counts[name]))
		counts[name]++
		feeds, fitting := tagToReach(pipeline, own)
		feeds = feeds || slices.ContainsFunc(input.Processors, t.isWeir)
		if tag == "" && feeds || tag != "" && record.TagMatches(own, tag) {
			t.tag = cmp.Or(tag, fitting)
			t.note(input.Place, "the files take the place of the input %q, with the tag %q", name, t.tag)
			return input
		}
	}
	if t.tag == "" && len(pipeline) > 0 && len(t.file.Inputs) > 0 && !t.tagsMayChange() {
		first := t.file.Inputs[0]
		t.tag = cmp.Or(t.value(first, "tag"), strings.ToLower(t.value(first, "name"))+".0")
		t.note(first.Place, "no Weir filter's match fits an input's tag, such as %q here, so in Fluent Bit they would get no records", t.tag)
		return first
	}
	if t.tag == "" && len(pipeline) > 0 && pipeline[0].match != "" && !pipeline[0].takes(defaultTag) {
		t.tag = strings.ReplaceAll(pipeline[0].match, "*", defaultTag)
		t.note("", "the files get the tag %q, which the first Weir filter takes; choose another with -t", t.tag)
	}
	if len(t.file.Inputs) == 1 {
		return t.file.Inputs[0]
	}
	return nil
}

// fixedTagInputs give each record the tag in their configuration. Others, such as forward, may take it from the sender.
var fixedTagInputs = []string{"tail", "systemd", "syslog", "tcp", "udp", "stdin", "dummy", "exec", "kafka"}

// tagsMayChange reports whether records may have tags that no input names.
func (t *trial) tagsMayChange() bool {
	return t.hasPlugin(t.file.Filters, "rewrite_tag") || slices.ContainsFunc(t.file.Inputs, func(input *flbconfig.Plugin) bool {
		return !slices.Contains(fixedTagInputs, strings.ToLower(t.value(input, "name"))) || t.value(input, "tag_regex") != ""
	})
}

func (t *trial) hasPlugin(plugins []*flbconfig.Plugin, name string) bool {
	return slices.ContainsFunc(plugins, func(plugin *flbconfig.Plugin) bool { return strings.EqualFold(t.value(plugin, "name"), name) })
}

// tagToReach reports whether an input's tag can reach a filter. If the tag has a * and the filter's match is narrower, it returns that.
func tagToReach(pipeline []*filter, tag string) (bool, string) {
	for _, f := range pipeline {
		if f.takes(tag) {
			return true, tag
		}
		if f.match != "" && record.TagMatches(tag, f.match) {
			return true, f.match
		}
	}
	return false, tag
}

// useInput takes the chosen input's parser and processors, and notes the other inputs.
func (t *trial) useInput(chosen *flbconfig.Plugin) error {
	for _, input := range t.file.Inputs {
		if input != chosen {
			t.note(input.Place, "skipped the input %q; to try its records, give their tag with -t", t.value(input, "name"))
		}
	}
	if chosen == nil {
		return nil
	}
	t.useParser(chosen)
	for _, processor := range chosen.Processors {
		added, err := t.convert("processor", processor)
		if err != nil {
			return err
		}
		t.filters = append(t.filters, added...)
	}
	return nil
}

func (t *trial) noteOutputs() {
	for _, output := range t.file.Outputs {
		name := t.value(output, "name")
		switch {
		case t.isWeir(output):
			t.note(output.Place, "skipped the output %q; try its options with -F %[1]s", name)
		case len(output.Processors) > 0:
			t.note(output.Place, "skipped the output %q and its processors", name)
		default:
			t.note(output.Place, "skipped the output %q", name)
		}
	}
}
