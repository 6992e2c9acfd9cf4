package configtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"weir/cmd/weir/internal/flbconfig"
	"weir/pkg/operators"
)

// configuration is the one under test, without anything that would reach outside the test.
type configuration struct {
	*flbconfig.File
	suite   *Suite
	service section
	inputs  []*input
	filters []*step
	outputs []*output
	// steps is all filters and processors.
	steps []*step
	notes []string
	err   error // the first
}

// plugin is an input, a filter, a processor or an output. Its variables have their values.
type plugin struct {
	name, alias, place string
	// instance is Fluent Bit's name for one without an alias, such as tail.0.
	instance string
	options  section
}

func (p *plugin) isCalled(name string) bool {
	return name == p.alias || name == p.instance || strings.EqualFold(name, p.name)
}

func (p *plugin) label() string { return cmp.Or(p.alias, p.instance) }

type input struct {
	plugin
	// paths and excluded are a tail's patterns. unset names any variable that the first lack.
	paths, excluded []string
	unset           error
	processors      []*step
}

type output struct {
	plugin
	processors []*step
}

// step is a filter or a processor.
type step struct {
	plugin
	kind   string
	isWeir bool
}

func (s *step) String() string {
	return fmt.Sprintf("the %s %s (%s)", s.kind, strings.TrimSpace(s.name+" "+s.alias), s.place)
}

func (s *step) joinsLines() bool { return s.name == "multiline" }

// A * stands for any text in these lists of keys.
var (
	// serviceKeys are all that records depend on. The rest would listen, store, or change the log.
	serviceKeys = []string{"parsers_file", "json.*", "multiline_buffer_limit", "coro_stack_size"}
	// readingKeys are those of a tail input that say how lines become records.
	readingKeys = []string{
		"key", "path_key", "offset_key", "parser*", "multiline*", "docker_mode*", "buffer_*", "skip_*", "truncate_long_lines", "*.encoding", "tag_regex",
	}
	// stateKeys of a filter name the running service's files, or need them, or would hide a warning.
	stateKeys = []string{"store_*", "journal", "stats_dir", "stats_max_size", "emitter_storage.type", "log_level", "log_suppress_interval"}
	fileKeys  = []string{"parsers_file", "rules_file", "script", "file", "database", "wasm_path"}

	onlineFilters  = []string{"aws", "ecs", "nightfall"}
	metricsOutputs = []string{"prometheus_exporter", "prometheus_remote_write"}
)

// Notes returns what the cases cannot show.
func (s *Suite) Notes() []string { return s.config.notes }

func (s *Suite) readConfiguration() (*configuration, error) {
	file, err := flbconfig.Host{Env: s.env, Locate: s.mapped}.Read(s.beside(s.configPath))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	c := &configuration{File: file, suite: s}
	c.service = c.expand(cmp.Or(file.Service().Place, s.beside(s.configPath)), sectionOf(file.Service()).only(serviceKeys...))
	if file.Service().Value("streams_file") != "" || len(file.Lists["stream_processor"]) > 0 {
		c.notes = append(c.notes, s.beside(s.configPath)+": the stream processor is left out")
	}
	for _, written := range file.Inputs {
		in := &input{plugin: c.plugin(written, sectionOf(written).only(append(readingKeys, "tag", "routes", "format")...)), processors: c.convert("processor", written.Processors)}
		same := slices.DeleteFunc(slices.Clone(c.inputs), func(other *input) bool { return other.name != in.name })
		in.instance = fmt.Sprint(in.name, ".", len(same))
		if in.name == "tail" {
			in.paths, in.unset = c.list(written.Value("path"))
			in.excluded, _ = c.list(written.Value("exclude_path"))
		}
		c.inputs = append(c.inputs, in)
	}
	c.filters = c.convert("filter", file.Filters)
	for i, written := range file.Outputs {
		out := &output{c.plugin(written, sectionOf(written).only("match", "match_regex")), c.convert("processor", written.Processors)}
		out.instance = fmt.Sprint(out.name, ".", i)
		c.outputs = append(c.outputs, out)
	}
	return c, c.err
}

func (c *configuration) plugin(written *flbconfig.Plugin, options section) plugin {
	names := c.expand(written.Place, sectionOf(written).only("name", "alias"))
	if names.value("name") == "" {
		c.err = cmp.Or(c.err, fmt.Errorf("%s: this plugin has no name", written.Place))
	}
	return plugin{name: strings.ToLower(names.value("name")), alias: names.value("alias"), place: written.Place, options: c.expand(written.Place, options)}
}

func (c *configuration) convert(kind string, plugins []*flbconfig.Plugin) (steps []*step) {
	for _, written := range plugins {
		options := sectionOf(written).without(stateKeys...)
		switch name := c.plugin(written, nil).name; {
		case slices.Contains(onlineFilters, name):
			c.notes = append(c.notes, fmt.Sprintf("%s: the %s %s is left out, since it asks another host", written.Place, kind, name))
			continue
		case name == "kubernetes":
			options = options.without(clusterKeys...)
		}
		s := &step{plugin: c.plugin(written, options), kind: kind}
		_, s.isWeir = operators.Find(s.name)
		steps = append(steps, s)
	}
	c.steps = append(c.steps, steps...)
	return steps
}

func (c *configuration) list(text string) (items []string, unset error) {
	text, unset = c.Expand(text)
	for item := range strings.SplitSeq(text, ",") {
		items = append(items, strings.TrimSpace(item))
	}
	return items, unset
}

// expand gives the variables their values, and finds the files that options name.
func (c *configuration) expand(place string, options section) (expanded section) {
	for pair := range slices.Chunk(options, 2) {
		expanded = append(expanded, pair[0], rewritten(pair[1], "", func(_, text string) string {
			text, err := c.Expand(text)
			if err != nil {
				err = fmt.Errorf("%w; give it a value under env: in %s", err, c.suite.path)
			} else if isOneOf(pair[0].Value, fileKeys) {
				text, err = c.suite.find(text, pair[0].Value)
			}
			if err != nil {
				c.err = cmp.Or(c.err, fmt.Errorf("%s: %w", place, err))
			}
			return text
		}))
	}
	return expanded
}

// mapped applies the longest entry of paths: that fits.
func (s *Suite) mapped(path string) string {
	for head := filepath.Clean(path); head != filepath.Dir(head); head = filepath.Dir(head) {
		if local := cmp.Or(s.paths[head], s.paths[head+"/"]); local != "" {
			return absolute(s.beside(local)) + filepath.Clean(path)[len(head):]
		}
	}
	return path
}

// find looks beside the configuration, and then in the working directory.
func (s *Suite) find(path, key string) (string, error) {
	candidates := []string{s.mapped(path)}
	if !filepath.IsAbs(candidates[0]) {
		candidates = []string{filepath.Join(s.configFolder(), path), path}
	}
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); !errors.Is(err, os.ErrNotExist) {
			return absolute(candidate), nil
		}
	}
	return "", fmt.Errorf("%s %s does not exist here; say where it is under paths: in %s", key, candidates[0], s.path)
}

func (s *Suite) configFolder() string { return filepath.Dir(s.beside(s.configPath)) }

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // without a working directory, no test file was read
	return whole
}

// outputNamed takes "" for the only output.
func (c *configuration) outputNamed(name string) (*output, error) {
	var labels []string
	var found []*output
	for _, out := range c.outputs {
		if labels = append(labels, out.label()); name != "" && strings.EqualFold(name, out.alias) {
			found = []*output{out}
			break
		} else if name == "" || out.isCalled(name) {
			found = append(found, out)
		}
	}
	switch {
	case len(found) != 1:
		return nil, fmt.Errorf("output must name one of the configuration's outputs: %s", cmp.Or(strings.Join(labels, ", "), "it has none"))
	case slices.Contains(metricsOutputs, found[0].name):
		return nil, fmt.Errorf("the output %s takes only metrics, and weir test checks records", found[0].label())
	}
	return found[0], nil
}

// document returns a whole configuration with this one's parsers, and one more for JSON.
func (c *configuration) document(inputs, filters, outputs []section) ([]byte, error) {
	pipeline := section{}.with("inputs", inputs).with("filters", filters).with("outputs", outputs)
	lists := maps.Clone(c.Lists)
	lists["parsers"] = append(slices.Clip(lists["parsers"]), section{}.with("name", jsonParser).with("format", "json").node())
	top := section{}.with("service", c.service.with("grace", "5"))
	for _, name := range []string{"parsers", "multiline_parsers"} {
		if items := lists[name]; len(items) > 0 {
			top = top.with(name, &yaml.Node{Kind: yaml.SequenceNode, Content: items})
		}
	}
	// Marshal changes its nodes, which other cases share, so it gets a copy.
	return yaml.Marshal(rewritten(top.with("pipeline", pipeline).node(), "", func(_, text string) string { return text }))
}
