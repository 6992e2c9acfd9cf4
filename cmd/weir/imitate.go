package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/cmd/weir/internal/flbconfig"
	"weir/cmd/weir/internal/kubernetes"
	"weir/cmd/weir/internal/logfile"
)

// These are the parts of Fluent Bit that a trial imitates: an input's parser, the tail input's options, and the kubernetes filter.

func (t *trial) isTail(input *flbconfig.Plugin) bool {
	return strings.EqualFold(t.value(input, "name"), "tail")
}

// list returns the items of a key that repeats, or has commas. It leaves out those with a variable that is not set.
func (t *trial) list(plugin *flbconfig.Plugin, key string) (items []string) {
	for _, property := range plugin.Properties {
		if !strings.EqualFold(property.Key, key) {
			continue
		}
		if value, err := t.file.Expand(property.Value); err == nil {
			for item := range strings.SplitSeq(value, ",") {
				items = append(items, strings.TrimSpace(item))
			}
		}
	}
	return items
}

// useTail takes the options that shape a record and its tag. A tag that the user has given needs no tag_regex.
func (t *trial) useTail(input *flbconfig.Plugin, hasTag bool) (err error) {
	t.paths, t.excluded = t.list(input, "path"), t.list(input, "exclude_path")
	t.layout.Key, t.layout.PathKey = t.value(input, "key"), t.value(input, "path_key")
	for _, key := range []string{"offset_key", "multiline", "docker_mode"} {
		if value := t.value(input, key); isOn(value) || value != "" && key == "offset_key" {
			t.note(input.Place, "skipped the input's %s, "+tryTest, key)
		}
	}
	if regex := t.value(input, "tag_regex"); regex != "" && !hasTag {
		if t.tagRegex, err = logfile.CompileRegex(regex); err != nil {
			return fmt.Errorf("%s: weir run cannot read the tag_regex: %w; or give a tag with -t", input.Place, err)
		}
	}
	return nil
}

// useParser reads the files as the input would, unless --format says otherwise.
func (t *trial) useParser(input *flbconfig.Plugin) {
	name, multiline, chosen := t.value(input, "parser"), t.list(input, "multiline.parser"), t.layout.Format
	switch {
	case len(multiline) > 0:
		t.useMultiline(input, multiline)
	case name != "":
		parser, err := t.parser(name)
		if err == nil && chosen != "" && chosen != map[string]logfile.Format{"json": logfile.JSON, "regex": logfile.Text, "logfmt": logfile.Text}[parser.Format] {
			t.note(input.Place, "skipped the input's parser %q, because you chose --format %s", name, chosen)
			return
		}
		if err != nil {
			t.note(input.Place, "skipped the input's parser %q, because %v; it feeds the rules, "+tryTest, name, err)
			return
		}
		t.layout.Parser = parser
	case chosen != "" || !t.isTail(input):
		return
	case t.hasPlugin(slices.Concat(input.Processors, t.file.Filters), "parser"):
		t.note(input.Place, "the input has no parser, and weir run skips the parser filter; the files are read as JSON unless you give --format")
		return
	default:
		t.layout.Format = logfile.Text
		t.note(input.Place, "the input has no parser, so each line is text in the field %s, as in Fluent Bit", cmp.Or(t.value(input, "key"), "log"))
	}
	t.layout.KeepsBlank = chosen == "" && t.isTail(input) && !isOn(t.value(input, "skip_empty_lines"))
}

func (t *trial) useMultiline(input *flbconfig.Plugin, names []string) {
	chosen := t.layout.Format
	if chosen != "" && !slices.Contains(names, string(chosen)) {
		t.note(input.Place, "skipped the input's multiline.parser, because you chose --format %s", chosen)
		return
	}
	t.layout.Format = cmp.Or(chosen, logfile.Text)
	for _, name := range names {
		if format := logfile.Format(name); format == logfile.CRI || format == logfile.Docker {
			t.layout.Containers = append(t.layout.Containers, format)
		} else {
			t.note(input.Place, "skipped the input's multiline.parser %q, "+tryTest, name)
		}
	}
}

func (t *trial) parser(name string) (*logfile.Parser, error) {
	found, err := t.file.Parser(name)
	if err != nil {
		return nil, err
	}
	settings := logfile.ParserSettings{
		Format: found.Value("format"), Regex: found.Value("regex"), Types: found.Value("types"),
		Time:       logfile.TimeField{Name: found.Value("time_key"), Format: found.Value("time_format"), Zone: cmp.Or(found.Value("time_zone"), found.Value("time_offset"))},
		KeepsTime:  isOn(found.Value("time_keep")),
		KeepsEmpty: !isOn(cmp.Or(found.Value("skip_empty_values"), "on")),
		NoBareKey:  isOn(found.Value("logfmt_no_bare_keys")),
	}
	if isOn(found.Value("time_system_timezone")) {
		settings.Time.Zone = "local"
	}
	if found.Value("decode_field") != "" || found.Value("decode_field_as") != "" || slices.Contains(found.Blocks, "decoders") {
		t.note(found.Place, "skipped the decoders of the parser %q, "+tryTest, name)
	}
	parser, err := logfile.NewParser(settings)
	if err != nil {
		return nil, fmt.Errorf("weir run cannot read %w", err)
	}
	return parser, nil
}

func (t *trial) kubernetes(plugin *flbconfig.Plugin) (_ *kubernetes.Filter, err error) {
	is := func(key, otherwise string) bool { return isOn(cmp.Or(t.value(plugin, key), otherwise)) }
	if is("use_journal", "off") || is("dummy_meta", "off") {
		return nil, errors.New("its names do not come from the tag")
	}
	unfit := 0
	settings := kubernetes.Settings{
		TagPrefix: t.value(plugin, "kube_tag_prefix"), MergeKey: t.value(plugin, "merge_log_key"),
		MergeLog: is("merge_log", "off"), KeepLog: is("keep_log", "on"), TrimMerge: is("merge_log_trim", "on"),
		Unfit: func(tag string) {
			if unfit++; unfit <= mostMissed {
				t.messages.Printf("%s: the kubernetes filter finds no names in the tag %q, and so changes nothing; "+
					"name the file POD_NAMESPACE_CONTAINER-ID.log, with an ID of 64 digits", plugin.Place, tag)
			}
		},
	}
	if name := t.value(plugin, "merge_parser"); name != "" {
		if settings.MergeParser, err = t.parser(name); err != nil {
			return nil, fmt.Errorf("of its merge_parser: %w", err)
		}
	}
	if name := t.value(plugin, "regex_parser"); name != "" {
		names, err := t.parser(name)
		if err != nil {
			return nil, fmt.Errorf("of its regex_parser: %w", err)
		}
		settings.Names = names.Regex
	}
	if !is("use_tag_for_meta", "off") {
		t.note(plugin.Place, "the kubernetes filter adds only the names in the tag here; labels and annotations come from the API server, "+
			"so a rule on them finds nothing, and a budget after the filter does not count their bytes")
	}
	return kubernetes.New(settings)
}
