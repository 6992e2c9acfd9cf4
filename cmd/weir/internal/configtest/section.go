package configtest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"weir/cmd/weir/internal/flbconfig"
	"weir/pkg/record"
)

// section is the keys and values, in turn, of a map in Fluent Bit's YAML. A key may repeat.
type section []*yaml.Node

func sectionOf(p *flbconfig.Plugin) (s section) {
	if p.Node != nil {
		return p.Node.Content
	}
	for _, property := range p.Properties {
		s = s.with(strings.ToLower(property.Key), property.Value)
	}
	return s
}

func (s section) node() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode, Content: s} }

// with returns a copy that has one more key. The value is text, a section, a list of them, or a node.
func (s section) with(key string, value any) section {
	node, _ := value.(*yaml.Node)
	switch value := value.(type) {
	case string:
		node = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
	case section:
		node = value.node()
	case []section:
		node = &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value {
			node.Content = append(node.Content, item.node())
		}
	}
	return append(slices.Clip(s), &yaml.Node{Kind: yaml.ScalarNode, Value: key}, node)
}

func (s section) withProcessors(list []section) section {
	return s.with("processors", section{}.with("logs", list))
}

func (s section) only(patterns ...string) section    { return s.filter(patterns, true) }
func (s section) without(patterns ...string) section { return s.filter(patterns, false) }

func (s section) filter(patterns []string, keep bool) (kept section) {
	for pair := range slices.Chunk(s, 2) {
		if isOneOf(pair[0].Value, patterns) == keep {
			kept = append(kept, pair...)
		}
	}
	return kept
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// isOneOf takes store_file, Store-File and storeFile for one key, as Fluent Bit and Weir do between them.
func isOneOf(key string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return record.TagMatches(separators.Replace(pattern), separators.Replace(strings.ToLower(key)))
	})
}

// value returns the last value of a key, or "".
func (s section) value(key string) string {
	if s = s.only(key); len(s) == 0 {
		return ""
	}
	return strings.TrimSpace(s[len(s)-1].Value)
}

// rewritten returns a copy in which change has replaced each text. It is also given the nearest key above that text.
func rewritten(node *yaml.Node, key string, change func(key, text string) string) *yaml.Node {
	changed := &yaml.Node{Kind: node.Kind, Value: node.Value, Content: make([]*yaml.Node, len(node.Content))}
	if node.Kind == yaml.ScalarNode {
		// In a condition, Fluent Bit takes what has no quotes for a number if it can.
		if changed.Value = change(key, node.Value); node.Style != 0 || changed.Value != node.Value {
			changed.Style = yaml.DoubleQuotedStyle
		}
	}
	for i, item := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			key, changed.Content[i] = item.Value, new(*item)
		} else {
			changed.Content[i] = rewritten(item, key, change)
		}
	}
	return changed
}
