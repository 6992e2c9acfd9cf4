package logfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/dlclark/regexp2/v2"

	"weir/pkg/record"
)

var (
	// regexPart is an escape, a POSIX class, or any other syntax that CompileRegex looks for.
	regexPart  = regexp.MustCompile(`\\.|\[:\^?[a-z]+:\]|\[\^?\]?|\]|&&|\(\?~|\(\?[ix]*m[ix]*(-[ix]+)?[:)]|\{,\d+\}`)
	regexFlags = regexp.MustCompile(`(?s)^/.*/([imxo]+)$`)
)

// CompileRegex compiles a regex of Fluent Bit's. Go's regexp lacks its lookaheads and possessive quantifiers.
// The syntax that regexp2 would take for something else is refused by name.
func CompileRegex(source string) (*regexp2.Regexp, error) {
	unknown := func(syntax, meaning, instead string) error {
		return fmt.Errorf("%s, %s, is syntax that only Fluent Bit knows; write %s", syntax, meaning, instead)
	}
	if flags := regexFlags.FindStringSubmatch(source); flags != nil && flags[1] != "i" {
		return nil, unknown("/…/"+flags[1], "with flags after the slash", "the regex without them, or start it with (?x) or (?i)")
	}
	source, _ = record.CutSlashes(source)
	inClass := false
	for _, part := range regexPart.FindAllString(source, -1) {
		switch {
		case part == `\h`, part == `\H`:
			return nil, unknown(part, "for hex digits", "[0-9a-fA-F] or its opposite")
		case part[0] == '\\' && strings.Contains("RXKg", part[1:]) && !inClass:
			return nil, unknown(part, "an escape of Ruby's", "out what it stands for")
		case part[0] == '\\', strings.HasPrefix(part, "[:") && inClass:
		case part[0] == '[' && inClass:
			return nil, unknown("[…[…]]", "a class inside a class", `one class, as in [a-c0-9], or \[ for a bracket`)
		case part[0] == '[', part == "]":
			inClass = part != "]" && !strings.HasPrefix(part, "[:")
		case part == "&&" && inClass:
			return nil, unknown(part, "for what two classes share", "one class")
		case part[0] == '{' && !inClass:
			return nil, unknown(part, "without a least count", "{0"+part[1:])
		case part[0] == '(' && !inClass:
			return nil, unknown(part, "a group of Ruby's", "the regex without it")
		}
	}
	return regexp2.Compile(source, regexp2.RE2|regexp2.ExplicitCapture)
}

var placeholder = regexp.MustCompile(`<[^<>]*>`)

// Fill replaces each <name> in a tag by that group, or else by _, as tag_regex does.
func Fill(template string, groups map[string]string) string {
	return placeholder.ReplaceAllStringFunc(template, func(name string) string { return cmp.Or(groups[strings.Trim(name, "<>")], "_") })
}

// MatchFor returns a Match that fits whatever Fill makes of a tag.
func MatchFor(template string) string { return placeholder.ReplaceAllString(template, "*") }

// Captures returns the named groups of a regex's first match, or nil.
func Captures(regex *regexp2.Regexp, text string) map[string]string {
	match, _ := regex.FindStringMatch(text) // the only error is a timeout, and none is set
	if match == nil {
		return nil
	}
	captures := map[string]string{}
	for _, group := range match.Groups()[1:] {
		captures[group.Name] = group.String()
	}
	return captures
}
