// Package yamltext checks YAML files that have expressions in them. It is apart from config, so that only the plugins that read YAML link it.
package yamltext

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v4"
)

// ErrTag is the message for what FindTag finds.
var ErrTag = errors.New("this begins with a !, so put quotes around it")

// FindTag returns the first text that begins with a !, or nil. YAML takes that away, and an expression would then mean its opposite.
func FindTag(document *yaml.Node, content []byte) *yaml.Node {
	return findTag(document, bytes.Split(content, []byte("\n")))
}

func findTag(node *yaml.Node, lines [][]byte) *yaml.Node {
	if node.Kind == yaml.ScalarNode && 0 < node.Line && node.Line <= len(lines) && bytes.IndexByte(lines[node.Line-1], '!') >= 0 {
		if line := bytes.Runes(lines[node.Line-1]); 0 < node.Column && node.Column <= len(line) && line[node.Column-1] == '!' {
			return node
		}
	}
	for _, inner := range node.Content {
		if found := findTag(inner, lines); found != nil {
			return found
		}
	}
	return nil
}
