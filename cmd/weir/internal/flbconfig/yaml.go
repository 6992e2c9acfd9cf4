package flbconfig

import (
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"weir/pkg/config"
)

// yamlFile reads one file's nodes. They keep the order of keys, and the keys that repeat, as Fluent Bit does.
type yamlFile struct {
	*File
	path string
	err  error // the first
}

func (f *File) readYAML(path string) error {
	text, err := f.load(path)
	if err != nil {
		return err
	}
	var document yaml.Node
	err = yaml.Unmarshal(text, &document)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	y := &yamlFile{File: f, path: path}
	for _, top := range document.Content {
		for key, value := range y.pairs(top) {
			y.section(strings.ToLower(key), value)
		}
	}
	return y.err
}

func (y *yamlFile) section(name string, node *yaml.Node) {
	if node.Kind == yaml.SequenceNode {
		y.Lists[name] = append(y.Lists[name], node.Content...)
	}
	switch name {
	case "env":
		y.env(node)
	case "service":
		for key, value := range y.pairs(node) {
			y.property(&y.service, snakeCase(key), value)
		}
	case "parsers":
		y.parsers = append(y.parsers, y.plugins(node)...)
	case "includes":
		for _, item := range y.content(node, yaml.SequenceNode) {
			y.fail(item, y.include(y.text(item), filepath.Dir(y.path), y.readYAML))
		}
	case "pipeline":
		lists := map[string]*[]*Plugin{"inputs": &y.Inputs, "filters": &y.Filters, "outputs": &y.Outputs}
		for key, value := range y.pairs(node) {
			list, known := lists[strings.ToLower(key)]
			if !known {
				y.fail(value, fmt.Errorf("a pipeline has inputs, filters and outputs, and no %.40q", key))
				return
			}
			*list = append(*list, y.plugins(value)...)
		}
	}
}

// env reads a mapping, or the list of name and value or uri that Fluent Bit 5 also takes.
func (y *yamlFile) env(node *yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		for name, value := range y.pairs(node) {
			y.variables[name] = y.text(value)
		}
		return
	}
	for _, variable := range y.plugins(node) {
		value := variable.Value("uri")
		if value == "" {
			value = variable.Value("value")
		}
		y.variables[variable.Value("name")] = value
	}
}

func (y *yamlFile) plugins(list *yaml.Node) (plugins []*Plugin) {
	for _, item := range y.content(list, yaml.SequenceNode) {
		plugin := &Plugin{Place: y.place(item), Node: item}
		for key, value := range y.pairs(item) {
			y.property(plugin, snakeCase(key), value)
		}
		plugins = append(plugins, plugin)
	}
	return plugins
}

func (y *yamlFile) property(plugin *Plugin, key string, value *yaml.Node) {
	if key == "processors" {
		for signal, list := range y.pairs(value) {
			if strings.EqualFold(signal, "logs") {
				plugin.Processors = append(plugin.Processors, y.plugins(list)...)
			}
		}
		return
	}
	// Fluent Bit hands a list to a plugin as the same key, repeated.
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		if item.Kind == yaml.MappingNode || item.Kind == yaml.SequenceNode {
			plugin.Blocks = append(plugin.Blocks, key)
		} else {
			plugin.Properties = append(plugin.Properties, config.Property{Key: key, Value: y.text(item)})
		}
	}
}

var (
	camelCase = regexp.MustCompile(`^[a-z][^_]*$`)
	capital   = regexp.MustCompile(`[A-Z]`)
)

// snakeCase turns hashKey into hash_key, as Fluent Bit does in YAML.
func snakeCase(key string) string {
	if !camelCase.MatchString(key) {
		return key
	}
	return strings.ToLower(capital.ReplaceAllString(key, "_$0"))
}

func (y *yamlFile) pairs(mapping *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		content := y.content(mapping, yaml.MappingNode)
		for i := 0; i < len(content); i += 2 {
			if !yield(y.text(content[i]), content[i+1]) {
				return
			}
		}
	}
}

func (y *yamlFile) text(scalar *yaml.Node) string {
	y.content(scalar, yaml.ScalarNode)
	return strings.TrimSpace(scalar.Value)
}

var kindNames = map[yaml.Kind]string{
	yaml.ScalarNode:   "a single value",
	yaml.SequenceNode: "a list",
	yaml.MappingNode:  "a mapping",
	yaml.AliasNode:    "an alias, which Fluent Bit does not read",
}

// content returns what is inside a node of the right kind. A key without a value is empty, whatever the kind.
func (y *yamlFile) content(node *yaml.Node, want yaml.Kind) []*yaml.Node {
	if node.Kind == want || node.Kind == yaml.ScalarNode && node.Value == "" {
		return node.Content
	}
	y.fail(node, fmt.Errorf("expected %s, and found %s", kindNames[want], kindNames[node.Kind]))
	return nil
}

func (y *yamlFile) fail(node *yaml.Node, err error) {
	if err != nil && y.err == nil {
		y.err = fmt.Errorf("%s: %w", y.place(node), err)
	}
}

func (y *yamlFile) place(node *yaml.Node) string { return fmt.Sprintf("%s:%d", y.path, node.Line) }
