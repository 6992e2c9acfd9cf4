package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Given is what the user set, after it has been parsed into the options' variables.
type Given struct {
	items    map[string][]string // by canonical name
	order    []string
	shape    []string
	saved    bool
	Warnings []string
}

// Parse sets every option from the properties or from its default.
func Parse(options []Option, properties []Property) (*Given, error) {
	return parse(options, properties, false)
}

// ParseSaved is Parse for the options that state was saved under. It takes Unclear values too.
func ParseSaved(options []Option, properties []Property) (*Given, error) {
	return parse(options, properties, true)
}

// ParseSavedByVersion1 is ParseSaved for a store file of version 1. That release split
// each item of a list at its spaces, and its state has a value for each of the words.
func ParseSavedByVersion1(options []Option, properties []Property) (*Given, error) {
	var joined []Property
	for _, property := range properties {
		option, _ := find(options, Canonical(property.Key))
		if last := len(joined) - 1; last >= 0 && joined[last].Key == property.Key && option != nil && !option.Value.Verbatim {
			joined[last].Value += " " + property.Value
		} else {
			joined = append(joined, property)
		}
	}
	return ParseSaved(options, joined)
}

func parse(options []Option, properties []Property, saved bool) (*Given, error) {
	given := &Given{items: map[string][]string{}, saved: saved}
	for _, property := range properties {
		name := Canonical(property.Key)
		option, name := find(options, name)
		if option == nil {
			return nil, &Error{property.Key, property.Value, "no such option; " + suggest(options, name)}
		}
		value := strings.TrimSpace(property.Value)
		if !option.Value.Verbatim {
			value = DropComment(value)
		}
		given.items[name] = append(given.items[name], value)
	}
	for i := range options {
		if err := given.apply(&options[i]); err != nil {
			return nil, err
		}
	}
	return given, nil
}

// Canonical returns an option's name without regard to case, or to - for _.
func Canonical(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
}

var trailingComment = regexp.MustCompile(`(?s)(\s+#|^#\s).*$`)

// DropComment removes a trailing " # comment", which the classic format leaves in a value.
// One inside the quotes that a value starts with is no comment.
func DropComment(value string) string {
	_, rest, _ := cutQuoted(value)
	return value[:len(value)-len(rest)] + trailingComment.ReplaceAllString(rest, "")
}

// find returns the option that a name belongs to, and the name's usual spelling.
func find(options []Option, name string) (*Option, string) {
	for i := range options {
		option := &options[i]
		for _, other := range []string{option.LastName, option.OtherName} {
			if other != "" && name == Canonical(other) {
				return option, other
			}
		}
		suffix, ok := strings.CutPrefix(name, option.Name)
		if ok && suffix == "" && (!option.Numbered || option.BareName) {
			return option, name
		}
		if n, err := strconv.Atoi(suffix); ok && option.Numbered && err == nil && n >= 1 && n <= maxNumbered {
			return option, option.NameOf(n)
		}
	}
	return nil, name
}

func (g *Given) apply(option *Option) error {
	names, err := g.namesOf(option)
	if err != nil {
		return err
	}
	if len(names) == 0 && option.Required {
		return &Error{option.NameOf(1), "", "is required. " + option.Help}
	}
	if len(names) == 0 && option.Default != "" {
		return option.Value.Set([]string{option.Default})
	}
	for _, name := range names {
		items := g.items[name]
		switch {
		case slices.Contains(items, "") || !g.saved && !option.Value.Verbatim && slices.ContainsFunc(items, isEmptyQuotes):
			return g.Errorf(name, "has no value; give one or remove the option")
		case len(items) > 1 && !option.Value.Repeats:
			return g.Errorf(name, "is given %d times; keep one", len(items))
		}
		if !option.Value.Quoted {
			items = unquoted(items)
		}
		if err := g.judge(name, option.Value.Set(items)); err != nil {
			return err
		}
		g.order = append(g.order, name)
		if name == option.OtherName {
			name = option.Name
		}
		if value := shapeOf(option, items); option.AffectsState && value != option.Default {
			g.shape = append(g.shape, name+"="+value)
		}
	}
	return nil
}

func isEmptyQuotes(item string) bool { return Unquote(item) == "" }

// unquoted drops the quotes around each item. Those around nothing stay, so that no item is empty.
func unquoted(items []string) []string {
	bare := make([]string, len(items))
	for i, item := range items {
		bare[i] = cmp.Or(Unquote(item), item)
	}
	return bare
}

// shapeOf spells a value so that the same list of fields is the same text, however it was written.
func shapeOf(option *Option, items []string) string {
	if option.Value.Quoted {
		return strings.Join(fieldWords(items), "\n")
	}
	return strings.Join(items, " ")
}

// namesOf returns the names under which the option was given, in order.
func (g *Given) namesOf(option *Option) (names []string, err error) {
	last := 1
	if option.Numbered {
		last = maxNumbered
	}
	for n := 1; n <= last; n++ {
		if name := option.NameOf(n); g.Has(name) {
			if len(names) != n-1 {
				return nil, g.Errorf(name, "%s is missing; number them without gaps", option.NameOf(len(names)+1))
			}
			names = append(names, name)
		}
	}
	if g.Has(option.LastName) {
		names = append(names, option.LastName)
	}
	if g.Has(option.OtherName) {
		if len(names) > 0 {
			return nil, g.Errorf(option.OtherName, "is another name of %s, which is given too; keep only %[1]s", option.Name)
		}
		names = append(names, option.OtherName)
	}
	return names, nil
}

// Has reports whether the user set the option.
func (g *Given) Has(name string) bool { return len(g.items[name]) > 0 }

// Value returns what the user gave for the option.
func (g *Given) Value(name string) string { return strings.Join(g.items[name], " ") }

// Errorf returns an error about the option that quotes its value.
func (g *Given) Errorf(name, format string, args ...any) error {
	return &Error{name, g.Value(name), fmt.Sprintf(format, args...)}
}

// Warnf adds a warning about the option that quotes its value.
func (g *Given) Warnf(name, format string, args ...any) {
	g.Warnings = append(g.Warnings, g.Errorf(name, format, args...).Error())
}

// Unused warns that each of the named options, if given, has no effect.
func (g *Given) Unused(why string, names ...string) {
	for _, name := range names {
		if g.Has(name) {
			g.Warnf(name, "has no effect %s", why)
		}
	}
}

// Properties returns what was given, in the table's order and spelling.
func (g *Given) Properties() (properties []Property) {
	for _, name := range g.order {
		for _, item := range g.items[name] {
			properties = append(properties, Property{name, item})
		}
	}
	return properties
}

// Compatible reports whether state held under one configuration means the same under the other.
func (g *Given) Compatible(other *Given) bool { return slices.Equal(g.shape, other.shape) }

// String lists what was given, for the log.
func (g *Given) String() string {
	var parts []string
	for _, name := range g.order {
		parts = append(parts, fmt.Sprintf("%s=%q", name, g.Value(name)))
	}
	return strings.Join(parts, " ")
}
