package configtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"weir/pkg/config"
)

// lineError is a fault at a line of the test file.
type lineError struct {
	line int
	error
}

// at gives an error the node's line, unless it has one.
func at(node *yaml.Node, err error) error {
	if err == nil || errors.As(err, new(lineError)) {
		return err
	}
	return lineError{node.Line, err}
}

// keys is those that a map in the test file may have, and how each one's value is read.
type keys map[string]func(*yaml.Node) error

func (k keys) read(node *yaml.Node, required ...string) error {
	names := slices.Sorted(maps.Keys(k))
	var values map[string]yaml.Node // decoding applies << and refuses a key that repeats
	if resolved(node).Kind != yaml.MappingNode {
		return at(node, fmt.Errorf("expected a map with some of the keys %s", strings.Join(names, ", ")))
	} else if err := node.Decode(&values); err != nil {
		return at(node, err)
	}
	given := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, value := config.Canonical(key), values[key]
		var err error
		switch nearest, isClose := config.Nearest(name, names); {
		case k[name] == nil && isClose:
			err = fmt.Errorf("is no key here; did you mean %s?", nearest)
		case k[name] == nil:
			err = fmt.Errorf("is no key here; the keys are %s", strings.Join(names, ", "))
		case given[name]:
			err = errors.New("is given twice")
		case isNull(resolved(&value)):
			err = errors.New("has no value")
		default:
			given[name], err = true, k[name](resolved(&value))
		}
		if err != nil {
			return at(&value, fmt.Errorf("%.40q %w", key, err))
		}
	}
	for _, name := range required {
		if !given[name] {
			return at(node, fmt.Errorf("the key %s is missing", name))
		}
	}
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// itemsOf takes anything but a list for a list of one.
func itemsOf(node *yaml.Node) (items []*yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	for _, item := range node.Content {
		items = append(items, resolved(item))
	}
	return items
}

func items(target *[]*yaml.Node) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if *target = itemsOf(node); len(*target) == 0 {
			return errors.New("is an empty list")
		}
		return nil
	}
}

func parsed[T any](target *T, parse func(string) (T, error)) func(*yaml.Node) error {
	return func(node *yaml.Node) (err error) {
		if node.Kind != yaml.ScalarNode || strings.TrimSpace(node.Value) == "" {
			return errors.New("must be text; put quotes around it")
		}
		*target, err = parse(strings.TrimSpace(node.Value))
		return err
	}
}

func text(target *string) func(*yaml.Node) error { return parsed(target, config.AnyText) }

func texts(target *[]string) func(*yaml.Node) error {
	return func(node *yaml.Node) (err error) {
		*target = make([]string, len(itemsOf(node)))
		for i, item := range itemsOf(node) {
			err = errors.Join(err, text(&(*target)[i])(item))
		}
		return err
	}
}

func duration(target *time.Duration) func(*yaml.Node) error {
	return parsed(target, func(text string) (time.Duration, error) {
		if d, err := time.ParseDuration(text); err == nil && d == 0 {
			return 0, nil
		}
		return config.ParseDuration(text)
	})
}

func dictionary(target *map[string]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if node.Decode(target) != nil {
			return errors.New("must be a map from names to text, with each name once")
		}
		return nil
	}
}
