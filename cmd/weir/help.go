package main

import (
	"fmt"
	"io"
	"strings"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/operators"
	"weir/pkg/runner"
)

func overview() string {
	var text strings.Builder
	text.WriteString(`Weir is four stream operators for Fluent Bit. This command runs them without it.

  weir run -F PLUGIN [-p OPTION=VALUE]... [FILE]...   try a rule on JSON Lines
  weir report [--html FILE] DIR                       read a stats_dir
  weir help PLUGIN | run | report                     list the options
  weir version

Plugins:
`)
	for _, definition := range operators.All {
		fmt.Fprintf(&text, "  %s\n%s", definition.Name, config.Wrap(definition.Summary, "      "))
	}
	return text.String()
}

func help(args []string, stdout, stderr io.Writer) int {
	switch {
	case len(args) == 0:
		fmt.Fprint(stdout, overview())
		return exitOK
	case args[0] == "run" || args[0] == "report":
		return command([]string{args[0], "--help"}, nil, stdout, stderr)
	}
	definition, err := findPlugin(args[0])
	if err != nil {
		fmt.Fprintln(stderr, "weir:", err)
		return exitUsage
	}
	fmt.Fprintf(stdout, "%s\n%s\nOptions:\n%s\nOptions of every plugin:\n%s", definition.Name, config.Wrap(definition.Summary, "  "),
		config.Help(runner.Options(definition)), config.Help(runner.SharedOptions()))
	return exitOK
}

func findPlugin(name string) (operator.Definition, error) {
	definition, found := operators.Find(config.Canonical(name))
	if found {
		return definition, nil
	}
	var names []string
	for _, known := range operators.All {
		names = append(names, known.Name)
	}
	return definition, fmt.Errorf("%q is not a plugin; they are %s", name, strings.Join(names, ", "))
}
