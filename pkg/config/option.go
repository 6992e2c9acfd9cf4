// Package config turns one table of options into parsing, error messages,
// help and the tables in the docs.
package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Property is one key and value of a configuration, as the user wrote it.
// A YAML list is one Property for each item.
type Property struct{ Key, Value string }

// ActiveKey is Fluent Bit's own option that it leaves among a filter's properties.
const ActiveKey = "active"

// IsInactive reads that option exactly as Fluent Bit does, which decides whether the filter is called.
func IsInactive(properties []Property) bool {
	return slices.ContainsFunc(properties, func(p Property) bool {
		return strings.EqualFold(p.Key, ActiveKey) && (strings.EqualFold(p.Value, "false") || p.Value == "0")
	})
}

// Option describes one option, or one numbered family such as pattern1, pattern2, ….
type Option struct {
	Name    string
	Default string // parsed like a user's value, if there is one
	Shown   string // what the docs give as the default, where Default does not say it
	Type    string // what the docs give as the type, where the Value's does not say it
	Help    string
	Value   Value

	// OtherName means the same as Name, also in saved state. Only one of the two may be given.
	OtherName string
	// Aliases are what people call the option by mistake. They are refused, with its right name.
	Aliases []string

	Required bool
	// AffectsState marks an option that decides how state is grouped or counted.
	// Saved state resumes only if all of these are unchanged.
	AffectsState bool

	// Numbered options are Name1 … Name100, and Value is set once for each, in order.
	Numbered bool
	BareName bool   // the first may be written, and is shown, without its number
	LastName string // another name for the last of them
}

// maxNumbered is the highest number of a numbered option.
const maxNumbered = 100

// Value parses an option's text into its variable.
type Value struct {
	// Set receives one item or, if Repeats, every item of a YAML list.
	Set     func(items []string) error
	Repeats bool
	// Verbatim values keep a trailing " # comment", which may be part of them.
	Verbatim bool
	// Quoted values are given the quotes around a whole item, which others are not.
	Quoted bool
	// Type is what the docs call such a value.
	Type string
}

func (v Value) typed(name string) Value {
	v.Type = name
	return v
}

// Names returns every name under which the option may be given.
func (o *Option) Names() []string {
	var names []string
	if !o.Numbered || o.BareName {
		names = append(names, o.Name)
	}
	for n := 1; o.Numbered && n <= maxNumbered; n++ {
		names = append(names, o.Name+strconv.Itoa(n))
	}
	for _, name := range []string{o.LastName, o.OtherName} {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// NameOf returns the name of the nth of a numbered family, or the option's own.
func (o *Option) NameOf(n int) string {
	if !o.Numbered || n == 1 && o.BareName {
		return o.Name
	}
	return o.Name + strconv.Itoa(n)
}

// Error is a wrong configuration. Its text names the option, the value and the fix.
type Error struct {
	Option, Value, Problem string
}

func (e *Error) Error() string {
	// A library's message may repeat the value as it is.
	problem := controlCharacter.ReplaceAllStringFunc(e.Problem, func(c string) string { return strings.Trim(strconv.Quote(c), `"`) })
	if e.Value == "" {
		return fmt.Sprintf("option %s: %s", quoteIfOdd(e.Option), problem)
	}
	return fmt.Sprintf("option %s %q: %s", quoteIfOdd(e.Option), e.Value, problem)
}

var controlCharacter = regexp.MustCompile(`\p{Cc}`)

func quoteIfOdd(name string) string {
	if quoted := strconv.Quote(name); len(quoted) != len(name)+2 || name == "" {
		return quoted
	}
	return name
}
