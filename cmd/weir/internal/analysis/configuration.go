package analysis

import (
	_ "embed"
	"errors"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"weir/cmd/weir/internal/figure"
	"weir/cmd/weir/internal/logfile"
)

// ConfigurationStart is how each written configuration begins.
const ConfigurationStart = "# Written by weir analyze."

//go:embed configuration.yaml.tmpl
var configurationText string

// Paths is where a configuration finds the sampling plugin, and puts its statistics.
type Paths struct{ Plugin, Stats string }

// tail is an input, as the template wants it.
type tail struct {
	Path, Tag, TagRegex string
	IsContainer         bool
	Parser              []Option
}

// EndsByItself is false with several inputs, since Fluent Bit would stop at the end of the first.
func (a *Analysis) EndsByItself() bool { return len(a.inputs) == 1 }

// Configuration returns one that runs the first policy on the same files, as a dry run.
func (a *Analysis) Configuration(paths Paths) (string, error) {
	var tails []tail
	for _, in := range a.inputs {
		if in.isDocument {
			return "", errors.New("no configuration is written, since Fluent Bit cannot read JSON that spans lines; convert it to one record a line")
		}
		tails = append(tails, tail{strings.Join(in.patterns(), ","), in.tag, in.tagRegex, in.format == logfile.CRI, in.parser()})
	}
	var text strings.Builder
	err := template.Must(template.New("").Funcs(template.FuncMap{"yaml": yamlText, "percent": figure.Percent}).Parse(configurationText)).Execute(&text, struct {
		*Analysis
		Paths
		Start      string
		Tails      []tail
		HasParsers bool
	}{a, paths, ConfigurationStart, tails, slices.ContainsFunc(tails, func(t tail) bool { return t.Parser != nil })})
	return text.String(), err
}

func (r reading) parser() (options []Option) {
	switch {
	case r.format == logfile.JSON && r.time == nil:
		return []Option{{"format", "json"}}
	case r.format == logfile.JSON:
		options = []Option{{"format", "json"}, {"time_key", r.timeKey}, {"time_keep", "on"}}
	case r.time != nil:
		options = []Option{{"format", "regex"}, {"regex", r.time.parserRegex()}, {"time_key", "time"}}
	default:
		return nil
	}
	if options = append(options, Option{"time_format", r.time.format}); !hasZone(r.time.format) {
		options = append(options, Option{"time_system_timezone", "on"})
	}
	return options
}

// Filter returns the options of the first policy, for a pipeline whose records are those that were analyzed.
func (a *Analysis) Filter() []Option {
	match := "*"
	if a.ByNamespace {
		match = "kube.*"
	}
	options := append([]Option{{"match", match}}, a.Policies[0].Options...)
	options = append(options, Option{"time_field", a.timeField.Name}, Option{"time_format", a.timeField.Format})
	return slices.DeleteFunc(options, func(o Option) bool { return o.Value == "" })
}

var plainYAML = regexp.MustCompile(`^[\w/][\w./*<>-]*$`)

func yamlText(text string) string {
	if plainYAML.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
