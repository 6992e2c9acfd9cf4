package expression

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// parse reads an expression as people write one for Fluent Bit.
func parse(source string) (ast.Node, error) {
	respelled := respell(source)
	tree, err := parser.Parse(respelled)
	if last := len(source) - 1; err != nil && last > 0 && source[0] == source[last] && strings.ContainsAny(source[:1], `"'`) {
		return parse(source[1:last]) // in quotes of the kind that it uses itself
	}
	if err != nil {
		return nil, explainSyntax(err, respelled)
	}
	return tree.Node, nil
}

const (
	quotedText = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"
	word       = `[\pL\pN_$]+`
	// bracketed is a key or an index as Fluent Bit writes it, with a quote in a key doubled.
	bracketed = `\[(?:'(?:[^']|'')*'|"[^"\\]*"|\d+)\]`
	accessor  = `\$(?:\.` + word + `|` + bracketed + `)(?:\.` + word + `|` + bracketed + `)*|\$` + word + `(?:\.` + word + `)*(?:` + bracketed + `)+`
)

var (
	token       = regexp.MustCompile(`(?s)^(?:` + quotedText + `|/\*.*?\*/|//[^\n]*|` + accessor + `|@?` + word + `|\s+|\.\.|\?[?.]|&&|\|\||::|![=~]|.)`)
	slashedText = regexp.MustCompile(`^/(?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])+/i?`)
	escape      = regexp.MustCompile(`(?s)\\.`)
)

// values and operators are the words that ignore case, with expr's spelling.
var (
	values    = map[string]string{"true": "true", "false": "false", "null": "nil", "nil": "nil", "not": "not"}
	operators = map[string]string{"and": "and", "or": "or", "in": "in", "matches": "matches", "contains": "contains",
		"startswith": "startsWith", "endswith": "endsWith"}
)

// respell turns what expr would refuse or misread into expr's own syntax: Fluent Bit's fields,
// words in another case, /re/i, \d in a string, a trailing comment, and the reach of not.
func respell(source string) string {
	var out strings.Builder
	var previous string // token, other than space
	afterValue := false
	nots := []int{0} // for each open bracket, how many times not has opened another
	for source != "" {
		text := token.FindString(source)
		if slashed := slashedText.FindString(source); slashed != "" && !afterValue && !strings.HasPrefix(slashed, "/*") {
			text = slashed
		}
		source = source[len(text):]
		if text == "#" && len(nots) == 1 && afterValue { // outside a predicate
			_, source, _ = strings.Cut(source, "\n")
			continue
		}
		if strings.TrimSpace(text) == "" || strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "//") {
			out.WriteString(text)
			continue
		}
		isName, innermost := previous == "." || previous == "?.", len(nots)-1
		if !isName {
			text = respellToken(text, afterValue || previous == "not" && isOperatorAfterNot(source))
		}
		if !isName && afterValue && slices.Contains(endsNot, text) {
			out.WriteString(strings.Repeat(") ", nots[innermost]))
			nots[innermost] = 0
		}
		out.WriteString(text)
		switch {
		case text == "(" || text == "[" || text == "{":
			nots = append(nots, 0)
		case text == ")" || text == "]" || text == "}":
			nots = nots[:max(innermost, 1)]
		case !isName && (text == "!" || text == "not" && (!afterValue || previous == "if")):
			out.WriteString("(")
			nots[innermost]++
		}
		afterValue = endsValue.MatchString(text) && (isName || text != "not" && operators[strings.ToLower(text)] != text)
		previous = text
	}
	return out.String() + strings.Repeat("\n)", nots[0])
}

// In expr, not binds to the field alone, so not path contains "x" is always false. Here it
// reverses the whole comparison, as in Python and SQL, which is all up to one of these.
var endsNot = []string{"and", "or", "&&", "||", "|", "?", ":", ",", ";", ")", "]", "}", "{"}

var endsValue = regexp.MustCompile("[\\pL\\pN_$#)\\]}\"'`]$")

// isOperatorAfterNot tells "a not In b" from "not In", where In is a field.
func isOperatorAfterNot(rest string) bool { return startsValue.MatchString(rest) }

var startsValue = regexp.MustCompile("^\\s*[\\pN$(\\[\"'`/]")

func respellToken(text string, mayBeOperator bool) string {
	lower := strings.ToLower(text)
	switch {
	case text == "None":
		return "nil"
	case values[lower] != "":
		return values[lower]
	case operators[lower] != "" && mayBeOperator:
		return operators[lower]
	case len(text) == 1:
		return text
	case text[0] == '@' || text[0] == '$' && strings.ContainsAny(text, ".["):
		return "field(" + strconv.Quote(text) + ")"
	case text[0] == '/':
		regex, _ := record.CutSlashes(text)
		return strconv.Quote("(?:" + regex + ")")
	case text[0] == '"' || text[0] == '\'':
		return escape.ReplaceAllStringFunc(text, func(sequence string) string {
			if strings.ContainsAny(sequence[1:], `afnrtv\01234567xuU`+text[:1]) {
				return sequence
			}
			return `\` + sequence // as in a regular expression's \d, \. and \b
		})
	}
	return text
}

// regexOf returns a regular expression that is written out. It reads /re/ and /re/i inside the quotes too.
func (c *compiler) regexOf(literal *ast.StringNode) string {
	written := literal.Value
	regex, slashed := record.CutSlashes(written)
	if !slashed || strings.HasSuffix(written, "i") || strings.HasPrefix(regex, "^") || strings.HasSuffix(regex, "$") {
		return regex
	}
	c.warn(fmt.Errorf("the slashes inside the quotes of %q must be in the text; if they are only delimiters, "+
		"write %[1]s without quotes, and if they are meant, write %q", written, "[/]"+written[1:]))
	return written // "/admin/" is as likely a part of a path
}

const (
	listFix     = `write a list, as in level in ["error", "warn"]`
	durationFix = "write a number without a unit, as in seconds(latency) > 0.5"
	sizeFix     = "write a number of bytes without a unit, as in bytes > 10 * 1024"
	// sizeUnit leaves out a lower-case m, which is minutes.
	sizeUnit = `(?:(?i:[kmgt]i?b|[kmgt]i|[kgt]|b|bytes)|M)`
)

var quotedSize = regexp.MustCompile(`^\d+(?:\.\d+)? ?` + sizeUnit + `$`)

// warnOfUnit is given each side of an order, since as text "500ms" is more than "1s".
func (c *compiler) warnOfUnit(side ast.Node) {
	literal, ok := side.(*ast.StringNode)
	if !ok {
		return
	}
	const problem = "%q is compared as text, letter by letter; %s"
	_, isNumber := record.ParseNumber([]byte(literal.Value))
	_, isDuration := functions.Seconds([]byte(literal.Value))
	if quotedSize.MatchString(literal.Value) {
		c.warn(fmt.Errorf(problem, literal.Value, sizeFix))
	} else if isDuration && !isNumber && !strings.Contains(literal.Value, ":") { // 09:00:00 is in order as text
		c.warn(fmt.Errorf(problem, literal.Value, durationFix))
	}
}

// mistakes is what people bring from other languages, with what to write in its place.
var mistakes = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(`=~|!~|~=`), `write matches or not matches for a regular expression, as in message matches "^Failed"`},
	{regexp.MustCompile(`=>|=<`), "write >= or <="},
	{regexp.MustCompile(`===|!==|<>`), "write == or !="},
	{regexp.MustCompile(`(?:^|[^=!<>])=(?:$|[^=])`), "write == to compare, not ="},
	{regexp.MustCompile(`[^&]&[^&]|[^|]\|[^|]`), "write && for and, and || for or"},
	{regexp.MustCompile(`(?i)\sis\s`), "write == nil or != nil to test for a missing field"},
	{regexp.MustCompile(`\sin\s*\(`), `write a list in square brackets, as in level in ["warn", "error"]`},
	{regexp.MustCompile(`\b\dxx\b`), `write a range, as in status in 500..599, or field("5xx") for a field with such a name`},
	{regexp.MustCompile(`\d(?:[nuµm]?s|m|h)\b`), durationFix},
	{regexp.MustCompile(`\b\d+` + sizeUnit + `\b`), sizeFix},
	{regexp.MustCompile(`\d\s*%\s*(?:$|[)&|])`), "write a share as a fraction, such as 0.05"},
	{regexp.MustCompile(`[“”‘’]`), `write text in straight quotes, as in "error"`},
}

var notSyntax = regexp.MustCompile(quotedText + `|\blet\s+\w+\s*=`)

func explainSyntax(err error, source string) error {
	bare := notSyntax.ReplaceAllString(source, `""`)
	for _, mistake := range mistakes {
		if mistake.pattern.MatchString(bare) {
			return errors.New(mistake.fix)
		}
	}
	for _, name := range withLeadingDigit.FindAllString(bare, -1) {
		if _, err := parser.Parse(name); err != nil { // 1e3 and 0x1f are numbers
			return fmt.Errorf("%s is not a number; for a field of that name, write field(%[1]q)", name)
		}
	}
	return explain(err)
}

// withLeadingDigit finds a name that starts as a number does, or has such a part after a dot.
var withLeadingDigit = regexp.MustCompile(`\b(?:[\pL_]\w*\.)*\d+[\pL_][\pL\pN_]*(?:\.[\pL\pN_]+)*`)

func explain(err error) error {
	problem := err.Error()
	if located, ok := errors.AsType[*file.Error](err); ok {
		problem = located.Message
	}
	problem, _, _ = strings.Cut(problem, "\n")
	return fmt.Errorf(`%s; write an expression such as status >= 500 && level == "error"`, problem)
}
