package sampling

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"weir/pkg/config"
	"weir/pkg/config/yamltext"
	"weir/pkg/expression"
	"weir/pkg/record"
)

// rules is those of rules_file. The first whose condition holds decides.
type rules struct {
	list   []*rule
	when   *expression.Set // has a condition for each of list
	byHash map[uint32]*rule
	// ownFields is how many fields the options had added before any rules did, plus 1.
	ownFields int
}

type rule struct {
	name   []byte
	reason string
	hash   uint32
	// A rule keeps, drops or has an interval.
	keeps, drops bool
	interval     interval
	until        int64 // Unix nanoseconds, or 0
}

const mostRules = 1000

func (rs *rules) match(r *record.Record, wall int64) *rule {
	if len(rs.list) == 0 {
		return nil
	}
	for n := range rs.when.True(r) {
		if rule := rs.list[n]; rule.until == 0 || wall < rule.until {
			return rule
		}
	}
	return nil
}

// loadRules replaces the rules, unless the file is wrong.
func (s *settings) loadRules(content []byte) (warnings []string, err error) {
	if s.rules.ownFields == 0 {
		s.rules.ownFields = len(s.fields.All()) + 1
	} else {
		defer s.fields.Forget(s.rules.ownFields - 1) // or else they would pile up with each edit
	}
	items, err := ruleNodes(content)
	if err != nil {
		return nil, err
	}
	var list []*rule
	byHash, when := map[uint32]*rule{}, new(expression.Set)
	for _, item := range items {
		r, doubt := parseRule(item, s.fields, when)
		if r != nil && byHash[r.hash] != nil {
			r, doubt = nil, fmt.Errorf("an earlier rule is called %q too; choose another name", r.name)
		}
		if r == nil {
			return nil, fmt.Errorf("line %d: %w", item.Line, doubt)
		}
		if doubt != nil {
			warnings = append(warnings, fmt.Sprintf("line %d: %v", item.Line, doubt))
		}
		list, byHash[r.hash] = append(list, r), r
	}
	s.rules.list, s.rules.byHash, s.rules.when = list, byHash, when
	return warnings, nil
}

func ruleNodes(content []byte) ([]*yaml.Node, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	err := decoder.Decode(&document)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err != nil || len(document.Content) == 0 {
		return nil, errors.New("is empty; for no rules, write rules: []")
	}
	if decoder.Decode(&second) == nil && len(second.Content) > 0 && second.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: has a second document; put all rules in one list", second.Line)
	}
	if tagged := yamltext.FindTag(&document, content); tagged != nil {
		return nil, fmt.Errorf("line %d: %w", tagged.Line, yamltext.ErrTag)
	}
	top := document.Content[0]
	if top.Kind != yaml.MappingNode || len(top.Content) != 2 || config.Canonical(top.Content[0].Value) != "rules" || top.Content[1].Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("line %d: must have one key, rules, with a list; for no rules, write rules: []", top.Line)
	}
	if items := top.Content[1].Content; len(items) > mostRules {
		return nil, fmt.Errorf("has %d rules, and may have %d", len(items), mostRules)
	}
	return top.Content[1].Content, nil
}

var ruleName = regexp.MustCompile(`^[\pL\pN][\pL\pN _./-]{0,99}$`)

// parseRule may return a rule together with a warning.
func parseRule(node *yaml.Node, fields *record.Fields, when *expression.Set) (*rule, error) {
	if node.Kind != yaml.MappingNode {
		return nil, errors.New("a rule must be a map, such as {name: health, when: 'path == \"/healthz\"', drop: true}")
	}
	var properties []config.Property
	for pair := range slices.Chunk(node.Content, 2) {
		value := pair[1]
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		if value.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("%q must be text; put quotes around it", pair[0].Value)
		}
		properties = append(properties, config.Property{Key: pair[0].Value, Value: value.Value})
	}
	r := new(rule)
	given, err := config.Parse([]config.Option{
		{Name: "name", Required: true, Value: config.Scalar(&r.name, parseRuleName), Help: "The statistics and reason_key use it."},
		{Name: "when", Required: true, Value: when.Option(fields), Help: "It says which records the rule is for."},
		{Name: "keep", Value: config.Bool(&r.keeps)},
		{Name: "drop", Value: config.Bool(&r.drops)},
		{Name: "interval", Value: r.interval.option(fields)},
		{Name: "until", Value: config.Scalar(&r.until, parseUntil)},
		{Name: "description", Value: config.Verbatim(new(string), config.AnyText)},
	}, properties)
	if err != nil {
		return nil, err
	}
	if actions := []bool{r.keeps, r.drops, given.Has("interval")}; len(slices.DeleteFunc(actions, func(set bool) bool { return !set })) != 1 {
		return nil, fmt.Errorf("the rule %q needs exactly one of keep: true, drop: true and interval", r.name)
	}
	r.reason, r.hash = "rule:"+string(r.name), hashOfName(r.name)
	if len(given.Warnings) > 0 {
		return r, errors.New(strings.Join(given.Warnings, "; "))
	}
	return r, nil
}

func parseRuleName(text string) ([]byte, error) {
	if !ruleName.MatchString(text) {
		return nil, errors.New("must start with a letter or a digit, and may have up to 100 of those, spaces and _ . / -")
	}
	return []byte(text), nil
}

func parseUntil(text string) (int64, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z0700"} {
		at, err := time.Parse(layout, strings.ReplaceAll(strings.Replace(strings.ToUpper(text), " ", "T", 1), " ", ""))
		if err == nil {
			return max(1, min(at.Unix(), 9e9)) * 1e9, nil
		}
	}
	return 0, errors.New("must be a date and a time with its zone, such as 2027-01-15T18:00:00Z")
}
