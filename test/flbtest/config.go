package flbtest

import (
	"fmt"
	"slices"
	"strings"
)

// Options is settings, each written as "key value". Those of a plugin begin with its name.
type Options []string

// Plugin returns the options of a plugin.
func Plugin(name string, options ...string) Options { return Options{"name " + name}.With(options...) }

// Name returns a plugin's name.
func (o Options) Name() string { return strings.TrimPrefix(o[0], "name ") }

// With returns a copy in which the given options replace those of the same key. A key alone only removes.
func (o Options) With(options ...string) Options {
	o = slices.Clone(o)
	for _, option := range options {
		key, value, _ := strings.Cut(option, " ")
		o = slices.DeleteFunc(o, func(old string) bool { return strings.HasPrefix(old, key+" ") })
		if value != "" {
			o = append(o, option)
		}
	}
	return o
}

// Config is a YAML configuration in parts, for tests that vary them. It has the parsers that the Inputs need.
type Config struct {
	Service         Options
	Inputs, Outputs []Options
	// Processors belong to the first input.
	Processors, Filters []Options
}

// Configure sets the configuration, and loads only the plugins that it names.
func (p *Pipeline) Configure(c Config) *Pipeline {
	p.Flags = nil
	for _, path := range Objects(p.t) {
		uses := func(prefix string, plugins ...[]Options) bool {
			return slices.ContainsFunc(slices.Concat(plugins...), func(o Options) bool { return strings.HasSuffix(path, "/"+prefix+o.Name()+".so") })
		}
		if uses("flb-filter_", c.Processors, c.Filters) || uses("out_", c.Outputs) {
			p.Flags = append(p.Flags, "-e", path)
		}
	}
	inputs := yamlList(c.Inputs)
	if len(c.Processors) > 0 {
		inputs = strings.Replace(inputs, "}\n", ", processors: {logs: "+yamlList(c.Processors)+"}}\n", 1)
	}
	return p.YAML(fmt.Sprintf("{service: %s,\nparsers: %s,\npipeline: {inputs: %s, filters: %s, outputs: %s}}\n",
		c.Service.yaml(), yamlList(parsers), inputs, yamlList(c.Filters), yamlList(c.Outputs)))
}

func (o Options) yaml() string {
	var pairs []string
	for _, option := range o {
		key, value, _ := strings.Cut(option, " ")
		pairs = append(pairs, fmt.Sprintf("%s: %q", key, value))
	}
	return "{" + strings.Join(pairs, ", ") + "}\n"
}

func yamlList(plugins []Options) string {
	var items []string
	for _, plugin := range plugins {
		items = append(items, plugin.yaml())
	}
	return "[" + strings.Join(items, ",") + "]"
}
