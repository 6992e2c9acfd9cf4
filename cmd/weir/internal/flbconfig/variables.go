package flbconfig

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

var reference = regexp.MustCompile(`\$\{([^}]+)\}`)

// Expand replaces each ${NAME} and ${NAME:-DEFAULT}. A variable without a value
// becomes empty text, as in Fluent Bit, and the error names it.
func (f *File) Expand(text string) (string, error) {
	var problems []error
	expanded := reference.ReplaceAllStringFunc(text, func(whole string) string {
		name, fallback, hasFallback := strings.Cut(whole[2:len(whole)-1], ":-")
		value, err := f.variable(name)
		if value == "" && hasFallback {
			return fallback
		}
		problems = append(problems, err)
		return value
	})
	return expanded, errors.Join(problems...)
}

// variable looks in the configuration first, and then in the environment.
func (f *File) variable(name string) (string, error) {
	value, set := f.variables[name]
	path, inFile := strings.CutPrefix(value, "file://")
	switch {
	case inFile:
		content, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("the variable ${%s} has no value: %w", name, err)
		}
		return strings.TrimSuffix(string(content), "\n"), nil
	case set:
		return value, nil
	case f.Env[name] != "":
		return f.Env[name], nil
	case os.Getenv(name) != "":
		return os.Getenv(name), nil
	case name == "HOSTNAME":
		return os.Hostname()
	}
	return "", fmt.Errorf("the variable ${%s} is not set", name)
}
