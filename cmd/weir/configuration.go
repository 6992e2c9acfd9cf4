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
	source
	filters []*filter
	notes   []string

	file     *flbconfig.File
	messages *console
	leftOut  []string
	// skipped is the filters and processors that Fluent Bit would run, and weir run does not.
	skipped map[*flbconfig.Plugin]bool
}

// readTrial reads a configuration. The files stand for the input with the given tag or, without one,
// for the first input that feeds a Weir plugin.
func readTrial(path, tag string, format logfile.Format, messages *console) (*trial, error) {
	file, err := flbconfig.Read(path)
	if err != nil {
		return nil, err
	}
	t := &trial{file: file, messages: messages, source: source{layout: logfile.Layout{Format: format}}, skipped: map[*flbconfig.Plugin]bool{}}
	pipeline, err := t.convertAll("filter", file.Filters)
	if err != nil {
		return nil, err
	}
	filterNotes := t.notes
	t.notes = nil
	t.reached = slices.DeleteFunc(slices.Clone(pipeline), func(f *filter) bool { return !f.isWeir() })
	input := t.chooseInput(tag)
	if err := t.useInput(input, tag != ""); err != nil {
		return nil, err
	}
	t.filters = append(t.filters, pipeline...)
	t.notes = append(t.notes, filterNotes...)
	t.noteOutputs()
	if len(t.leftOut) > 0 {
		slices.Sort(t.leftOut)
		t.note("", "left out, so that no file of the running service is touched: %s", strings.Join(slices.Compact(t.leftOut), ", "))
	}
	t.noteSkippedSteps(input)
	return t, nil
}

// tryTest ends a note about a step that a rule may depend on.
const tryTest = "so the results may differ from Fluent Bit's; weir test runs the real one"

// noteSkippedSteps names the skipped filters and processors that the files' records meet before a Weir plugin.
func (t *trial) noteSkippedSteps(input *flbconfig.Plugin) {
	steps := t.file.Filters
	if input != nil {
		steps = slices.Concat(input.Processors, steps)
	}
	for i, step := range steps {
		match := t.value(step, "match")
		meets := match == "" || record.MatchesOverlap(match, logfile.MatchFor(cmp.Or(t.tag, defaultTag)))
		if next := slices.IndexFunc(steps[i:], t.isWeir); t.skipped[step] && meets && next > 0 {
			t.note(step.Place, "the skipped %q feeds %q, "+tryTest, t.value(step, "name"), t.value(steps[i+next], "name"))
		}
	}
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

// isOn reads a switch as Fluent Bit does.
func isOn(value string) bool {
	return slices.Contains([]string{"true", "on", "yes"}, strings.ToLower(value))
}

func (t *trial) isWeir(plugin *flbconfig.Plugin) bool {
	_, found := operators.Find(strings.ToLower(t.value(plugin, "name")))
	return found
}

func (t *trial) convertAll(kind string, plugins []*flbconfig.Plugin) (all []*filter, _ error) {
	for _, plugin := range plugins {
		converted, err := t.convert(kind, plugin)
		if err != nil {
			return nil, err
		}
		if converted != nil {
			all = append(all, converted)
		}
	}
	return all, nil
}

// convert returns a filter or a processor as a link of the chain, or notes why it is skipped.
func (t *trial) convert(kind string, plugin *flbconfig.Plugin) (*filter, error) {
	name := t.value(plugin, "name")
	definition, found := operators.Find(strings.ToLower(name))
	why := ""
	active := config.Property{Key: config.ActiveKey, Value: t.value(plugin, config.ActiveKey)}
	switch {
	case name == "":
		return nil, fmt.Errorf("%s: this %s has no name", plugin.Place, kind)
	case config.IsInactive([]config.Property{active}):
		why = "is not active"
	case !found && (!strings.EqualFold(name, "kubernetes") || len(plugin.Blocks) > 0):
		why, t.skipped[plugin] = "is not Weir's", true
	case kind == "filter" && plugin.Value("match") == "" && plugin.Value("match_regex") == "":
		why = "has no match, so Fluent Bit does not load it either"
	case kind == "processor" && plugin.Value("condition") != "":
		return nil, fmt.Errorf("%s: under processors:, condition is Fluent Bit's own key, and it refuses an expression; "+
			"write when in its place", plugin.Place)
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
	if found {
		return converted, nil
	}
	var err error
	if converted.kubernetes, err = t.kubernetes(plugin); err != nil {
		t.note(plugin.Place, "skipped the %s %q, because %v", kind, name, err)
		t.skipped[plugin] = true
		return nil, nil
	}
	return converted, nil
}

// chooseInput sets the tag, and returns the input that has it, or nil.
func (t *trial) chooseInput(tag string) *flbconfig.Plugin {
	pipeline := t.reached
	t.tag = tag
	counts := map[string]int{}
	for _, input := range t.file.Inputs {
		name := strings.ToLower(t.value(input, "name"))
		own := cmp.Or(t.value(input, "tag"), fmt.Sprintf("%s.%d", name, counts[name]))
		counts[name]++
		pattern := logfile.MatchFor(own)
		feeds := slices.ContainsFunc(input.Processors, t.isWeir) ||
			slices.ContainsFunc(pipeline, func(f *filter) bool {
				return f.takes(pattern) || f.match != "" && record.MatchesOverlap(pattern, f.match)
			})
		if tag == "" && feeds || tag != "" && record.TagMatches(pattern, tag) {
			t.tag = cmp.Or(tag, own)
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
		return !slices.Contains(fixedTagInputs, strings.ToLower(t.value(input, "name")))
	})
}

func (t *trial) hasPlugin(plugins []*flbconfig.Plugin, name string) bool {
	return slices.ContainsFunc(plugins, func(plugin *flbconfig.Plugin) bool { return strings.EqualFold(t.value(plugin, "name"), name) })
}

// useInput takes the chosen input's parser and processors, and notes the other inputs.
func (t *trial) useInput(chosen *flbconfig.Plugin, hasTag bool) (err error) {
	for _, input := range t.file.Inputs {
		if input != chosen {
			t.note(input.Place, "skipped the input %q; to try its records, give their tag with -t", t.value(input, "name"))
		}
	}
	if chosen == nil {
		return nil
	}
	t.useParser(chosen)
	if t.isTail(chosen) {
		if err := t.useTail(chosen, hasTag); err != nil {
			return err
		}
	}
	t.filters, err = t.convertAll("processor", chosen.Processors)
	if slices.ContainsFunc(t.filters, (*filter).isWeir) {
		t.reached = nil // a processor gets every tag
	}
	return err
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
