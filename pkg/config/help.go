package config

import (
	"cmp"
	"fmt"
	"strings"
)

const helpWidth = 80

// Help lays the options out for a terminal.
func Help(options []Option) string {
	var help strings.Builder
	for i := range options {
		option := &options[i]
		details := option.typeName()
		if shown := option.shownDefault(); strings.HasPrefix(shown, "required") {
			details += ", " + shown
		} else if shown != "" {
			details += ", default: " + shown
		}
		fmt.Fprintf(&help, "%s%s", Wrap(option.title()+" ("+details+")", "  "), Wrap(option.Help, "      "))
	}
	return strings.ReplaceAll(help.String(), "`", "")
}

// Wrap breaks text into indented lines that fit a terminal.
func Wrap(text, indent string) string {
	var lines strings.Builder
	line := indent
	for word := range strings.FieldsSeq(text) {
		if line != indent && len(line)+len(word) > helpWidth {
			lines.WriteString(strings.TrimRight(line, " ") + "\n")
			line = indent
		}
		line += word + " "
	}
	return lines.String() + strings.TrimRight(line, " ") + "\n"
}

// Markdown lays the options out as a table.
func Markdown(options []Option) string {
	var table strings.Builder
	table.WriteString("| Option | Type | Default | Meaning |\n|---|---|---|---|\n")
	for i := range options {
		option := &options[i]
		fmt.Fprintf(&table, "| %s | %s | %s | %s |\n",
			option.title(), option.typeName(), option.shownDefault(), strings.ReplaceAll(option.Help, "|", `\|`))
	}
	return table.String()
}

func (o *Option) title() string {
	if o.Numbered {
		return fmt.Sprintf("`%s`, `%s`, …", o.NameOf(1), o.NameOf(2))
	}
	return "`" + o.Name + "`"
}

func (o *Option) typeName() string { return cmp.Or(o.Type, o.Value.Type, "string") }

func (o *Option) shownDefault() string {
	switch {
	case o.Required:
		return "required"
	case o.Default != "":
		return "`" + o.Default + "`"
	}
	return o.Shown
}
