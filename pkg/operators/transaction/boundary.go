package transaction

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/record"
)

// boundary finds the records that start or end a transaction.
type boundary struct {
	name           string // of its option
	tests          []expression.Condition
	tried, matched bool
}

func (b *boundary) isSet() bool { return len(b.tests) > 0 }

// whenOption is start_when or end_when.
func (b *boundary) whenOption(fields *record.Fields) config.Value {
	var test expression.Condition
	value := expression.Option(&test, fields)
	compile := value.Set
	value.Set = func(items []string) error {
		if b.isSet() {
			return fmt.Errorf("takes the place of %s; keep one of them", b.name)
		}
		err := compile(items)
		b.tests, b.name = append(b.tests, test), b.name+"_when"
		return err
	}
	return value
}

// pairOption is start or end. It takes FIELD REGEX, or what can only be meant as an expression.
func (b *boundary) pairOption(fields *record.Fields) config.Value {
	return config.Value{Type: "field and regex", Repeats: true, Verbatim: true, Set: func(items []string) error {
		name, source := config.CutWord(items[0])
		if len(items) == 2 && source == "" {
			source = items[1] // the pair as a YAML list
		} else if len(items) > 1 {
			return fmt.Errorf("is given more than once; write further pairs as %[1]s2, %[1]s3, …", b.name)
		}
		text := strings.Join(items, " ")
		if !comparison.MatchString(text) || !compiles(text) {
			return b.addPair(name, source, fields)
		}
		test, err := expression.Compile(text, fields)
		b.tests = append(b.tests, test)
		return err
	}}
}

var (
	// comparison finds a first operand that is compared with a literal, or a first call.
	comparison = regexp.MustCompile(`^[!(\s]*(not\s+)?(\w+\(|[^\s=!<>]+(\s*(==|!=|<=?|>=?)\s*(["']|-?\d|(?i:true|false|nil|null)\b)|` +
		`\s+(not\s+)?(in\s+(\[|\d+\.\.)|(contains|startsWith|endsWith|matches)\s+["'])))`)
	// operatorFirst finds a regular expression that starts as the rest of an expression would.
	operatorFirst  = regexp.MustCompile(`^(==?|!=|[=!]?~|<=?|>=?|&&|\|\||contains|startsWith|endsWith|matches)\s|^(==|!=|[<>]=)[\w"']`)
	operatorInside = regexp.MustCompile(`[=<>]|&&|\|\|`)
)

// compiles leaves the instance's fields alone, so that a failed try is warned of nowhere.
func compiles(source string) bool {
	_, err := expression.Compile(source, new(record.Fields))
	return err == nil
}

func (b *boundary) addPair(name, source string, fields *record.Fields) error {
	asExpression := fmt.Sprintf(`for a comparison, write an expression such as %s_when event == "done"`, b.name)
	if source == "" {
		return errors.New("must be FIELD REGEX, on one line; " + asExpression)
	}
	field, caveat := config.ParseField(name, fields)
	if field == nil {
		return fmt.Errorf("%q is %w", name, caveat)
	}
	field.Use = record.Tested
	pattern, err := config.ParseRegex(source)
	if err != nil {
		return err
	}
	var scratch []byte
	b.tests = append(b.tests, func(r *record.Record) bool {
		value := r.Get(field)
		return value != nil && !value.IsContainer() && pattern(value.TextOr(&scratch))
	})
	switch {
	case strings.Contains(source, "||") && pattern(nil):
		return config.Unclear(errors.New("would match every value, since it is read as FIELD REGEX; " + asExpression))
	case operatorFirst.MatchString(source) || !strings.HasPrefix(name, "$") && operatorInside.MatchString(name):
		return config.Warning(fmt.Errorf("is read as the field %q and the regular expression %q; %s", name, source, asExpression))
	}
	return caveat
}

// matches reports whether there are tests and the record passes them all.
func (b *boundary) matches(r *record.Record) bool {
	b.tried = b.isSet()
	if !b.tried || slices.ContainsFunc(b.tests, func(test expression.Condition) bool { return !test(r) || r.OverLimit }) {
		return false
	}
	b.matched = true
	return true
}

// Advice names a start or an end that has not matched.
func (c *collector) Advice() (advice []string) {
	for i, b := range []*boundary{&c.start, &c.end} {
		if b.tried && !b.matched {
			advice = append(advice, fmt.Sprintf("%s has never matched a record, so %s; check it against your records",
				b.name, [...]string{"records pass through without opening a transaction", "transactions close only as incomplete"}[i]))
		}
	}
	return advice
}
