package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weir/cmd/weir/internal/flbconfig"
	"weir/cmd/weir/internal/logfile"
	"weir/pkg/config"
)

// eventTime is where records have their time, for the plugins that have no time_field.
type eventTime struct{ field, format, zone string }

func (e eventTime) options() []config.Property {
	all := []config.Property{{Key: "time_field", Value: e.field}, {Key: "time_format", Value: e.format}, {Key: "time_zone", Value: e.zone}}
	return slices.DeleteFunc(all, func(p config.Property) bool { return p.Value == "" })
}

// useParser reads the files as the input's parser would, unless --format says otherwise.
func (t *trial) useParser(input *flbconfig.Plugin) {
	name := t.value(input, "parser")
	multiline := t.value(input, "multiline.parser")
	switch {
	case multiline == "cri" && (t.layout.Format == "" || t.layout.Format == logfile.CRI):
		t.layout.Format, t.time = logfile.CRI, eventTime{field: "time"}
	case multiline != "":
		t.note(input.Place, "skipped the input's multiline.parser %q; --format says how the files are read", multiline)
	case name != "":
		err := t.applyParser(name)
		if err != nil {
			t.note(input.Place, "skipped the input's parser %q, because %v", name, err)
		}
	case t.layout.Format != "" || !strings.EqualFold(t.value(input, "name"), "tail"):
	case t.hasPlugin(slices.Concat(input.Processors, t.file.Filters), "parser"):
		t.note(input.Place, "the input has no parser, and weir run skips the parser filter; the files are read as JSON unless you give --format")
	default:
		t.layout.Format = logfile.Text
		t.note(input.Place, "the input has no parser, so each line is text in the field log, as in Fluent Bit")
	}
}

func (t *trial) applyParser(name string) error {
	parser, err := t.file.Parser(name)
	if err != nil {
		return err
	}
	kind := strings.ToLower(parser.Value("format"))
	format, known := map[string]logfile.Format{"json": logfile.JSON, "regex": logfile.Text}[kind]
	if !known {
		return fmt.Errorf("weir run cannot read the format %q", kind)
	}
	if t.layout.Format != "" && t.layout.Format != format {
		return fmt.Errorf("you chose --format %s", t.layout.Format)
	}
	if format == logfile.Text {
		keepsEmpty := slices.Contains([]string{"false", "off", "no"}, strings.ToLower(parser.Value("skip_empty_values")))
		regex, err := logfile.NewRegex(parser.Value("regex"), parser.Value("types"), keepsEmpty)
		if err != nil {
			return fmt.Errorf("weir run cannot read its regex: %w", err)
		}
		t.layout.Regex = regex
	}
	t.layout.Format, t.layout.JSONParser = format, format == logfile.JSON
	if parser.Value("decode_field") != "" || parser.Value("decode_field_as") != "" || slices.Contains(parser.Blocks, "decoders") {
		t.note(parser.Place, "skipped the decoders of the parser %q", name)
	}
	if parser.Value("time_format") != "" {
		t.time = eventTime{cmp.Or(parser.Value("time_key"), "time"), parser.Value("time_format"), parser.Value("time_offset")}
		if slices.Contains([]string{"true", "on", "yes"}, strings.ToLower(parser.Value("time_system_timezone"))) {
			t.time.zone = "local"
		}
	}
	return nil
}
