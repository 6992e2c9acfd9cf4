package expression

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/config"
	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// function is an entry of the table in builtins.go.
type function struct {
	// takes names the parameters. One that ends in ? may be left out, and one that ends in * may come any number of times.
	takes string
	rules rule
	// body gets the arguments but for a predicate, converted as their parameters say. None is missing, unless the rules say so.
	body func(c *call, a []value) value
	// scale is that of the results, unless the rules say otherwise.
	scale scale
	usage string // how to write it, where takes does not say enough
}

// rule is a set of facts about a function.
type rule uint16

const (
	each         rule = 1 << iota // it is a function of single values, which applies to each item of a list
	spreads                       // and the lists that it gives for those are joined
	skipsNulls                    // the nulls of the list that it is given are taken out
	takesMissing                  // a missing argument does not make the result missing
	repeats                       // its result has the repeated items of its first argument
	counts                        // it gives another value for [x, x] than for x
	picks                         // its results are on the scale of its arguments
	orders                        // and it compares those
	transforms                    // its results are on the scale of its predicate
	onTimes                       // it is arithmetic that dates and durations have too
	neverTest                     // it never gives true or false
	ofRecord                      // it reads the record or the clock
)

// parameter is what a function asks of an argument.
type parameter struct {
	// convert is for any other kind of value than is. It may report that this has the wrong type.
	is      kind
	convert func(*machine, value) (value, bool)
}

func wrongType(_ *machine, v value) (value, bool) { return v, false }

// parameters has the types that do not take any value. A single value serves as a list, and is made one for items, but is no array.
var parameters = map[string]parameter{
	"text":   {text, (*machine).asText},
	"number": {missing, func(_ *machine, v value) (value, bool) { n, ok := v.asNumber(); return numberOf(n), ok }},
	"int":    {integer, func(_ *machine, v value) (value, bool) { n, ok := v.asNumber(); return intOf(truncated(n)), ok }},
	"items":  {list, func(m *machine, v value) (value, bool) { return m.listOf(v), true }},
	"map":    {object, wrongType},
	"array":  {list, wrongType},
}

// call is one use of a function in an expression.
type call struct {
	*machine
	function
	name       string
	evals      []func() value
	parameters []parameter
	// given is the arguments, and converted what the body gets.
	given, converted []value
	scales           []scale // of the arguments
	loop             loop

	// What some functions keep between records
	extractor *functions.Extractor
	lines     functions.LineReader
}

// loop is a function's predicate, and what it is being evaluated for.
type loop struct {
	eval             func() value
	holds            func() bool
	item, index, acc value
	pointers         map[string]term // by the name after the #
	over             *record.Field   // if the list is one
}

// call compiles a use of the table's entry of this name.
func (c *compiler) call(node ast.Node, name string, arguments ...ast.Node) term {
	f, known := builtins[name]
	if !known {
		nearest, _ := config.Nearest(name, slices.Sorted(maps.Keys(builtins)))
		return c.refuse(fmt.Errorf(`%q is not a known call; the nearest function is %s, and field() takes a name in quotes`, node, nearest))
	}
	use := &call{machine: c.machine, function: f, name: name}
	types, ok := f.typesOf(len(arguments))
	t := term{eval: use.run, neverTest: f.rules&neverTest != 0}
	var terms []term
	for i, typ := range types {
		if typ == "predicate" {
			continue
		}
		argument := c.term(arguments[i])
		ok = ok && c.prepare(use, typ, arguments[i], argument)
		terms, t.reads = append(terms, argument), t.reads|argument.reads
		use.evals, use.parameters, use.scales = append(use.evals, argument.eval), append(use.parameters, parameters[typ]), append(use.scales, argument.scale)
		if f.rules&picks != 0 && typ != "int" && typ != "key" {
			t.shape = t.or(argument.shape)
		}
		if f.rules&each != 0 || i == 0 && f.rules&(repeats|counts) != 0 {
			t.items = append(t.items, argument.items...)
		}
	}
	if !ok {
		return c.refuse(fmt.Errorf("%q has the wrong arguments; write %s", node.String(), cmp.Or(f.usage, name+"("+strings.ReplaceAll(f.takes, " ", ", ")+")")))
	}
	use.given, use.converted = make([]value, len(terms)), make([]value, len(terms))
	if i := slices.Index(types, "predicate"); i >= 0 {
		predicate := c.predicate(&use.loop, arguments[i].(*ast.PredicateNode), terms)
		t.reads |= predicate.reads &^ readsItem
		if use.scales = append(use.scales, predicate.scale); f.rules&transforms != 0 {
			t.shape = predicate.shape
		}
	}
	if f.rules&counts != 0 {
		for _, field := range t.items {
			field.Counted = true
		}
		t.items = nil
	}
	if name == "pattern" && len(terms) == 1 {
		t.patternOf = terms[0].field
	}
	if f.rules&orders != 0 {
		c.scaleOf(t.shape, shape{}, true)
	}
	if f.rules&ofRecord != 0 {
		t.reads |= readsRecord
	}
	if f.rules&onTimes != 0 {
		t.scale = scaleOfArithmetic[[2]scale(use.scales)]
	}
	t.scale = cmp.Or(f.scale, t.scale)
	return t
}

// typesOf returns the type of each of so many arguments.
func (f function) typesOf(arguments int) (types []string, ok bool) {
	for parameter := range strings.FieldsSeq(f.takes) {
		typ := strings.TrimRight(parameter, "?*")
		if len(types) == arguments {
			return types, typ != parameter
		}
		for types = append(types, typ); len(types) < arguments && strings.HasSuffix(parameter, "*"); {
			types = append(types, typ)
		}
	}
	return types, len(types) == arguments
}

// prepare checks the arguments that can be checked at the start.
func (c *compiler) prepare(use *call, typ string, node ast.Node, argument term) (ok bool) {
	switch typ {
	case "zone":
		return argument.scale == zones
	case "member":
		mayLackQuotes(node, argument)
	case "bits32", "bits128":
		bits, ok := node.(*ast.IntegerNode)
		return ok && (bits.Value <= 32 || typ == "bits128" && bits.Value <= 128)
	case "regex":
		literal, ok := node.(*ast.StringNode)
		if !ok {
			return false
		}
		if regex, err := regexp.Compile(c.regexOf(literal)); err != nil {
			c.refuse(fmt.Errorf("%w; write it in RE2 syntax", err))
		} else {
			use.extractor = functions.NewExtractor(regex)
		}
	}
	return true
}

func (c *compiler) predicate(l *loop, node *ast.PredicateNode, arguments []term) term {
	pointer := func(v *value, s shape) term {
		return term{eval: func() value { return *v }, reads: readsItem, shape: s}
	}
	l.over, l.pointers = arguments[0].field, map[string]term{
		"":      pointer(&l.item, shape{scale: arguments[0].scale, defaults: slices.Concat(arguments[0].words, arguments[0].defaults)}),
		"index": pointer(&l.index, shape{}),
		"acc":   pointer(&l.acc, shape{scale: arguments[len(arguments)-1].scale}),
	}
	outer := c.loop
	c.loop = l
	t := c.term(node.Node)
	c.loop, l.eval, l.holds = outer, t.eval, c.truthOf(t)
	return t
}

func (c *call) run() value {
	hasList := false
	for i, eval := range c.evals {
		v := eval()
		c.given[i], hasList = v, hasList || v.kind == list
	}
	if hasList && c.rules&each != 0 && !slices.Contains(c.given, value{}) {
		return c.onEachItem()
	}
	if hasList && c.rules&skipsNulls != 0 && c.given[0].kind == list {
		c.given[0] = c.filter(c.given[0], func(item value) bool { return item.kind != missing })
	}
	return c.apply()
}

func (c *call) apply() value {
	size, fits, arguments := 0, true, c.given
	for i, v := range c.given {
		if v.kind == missing && c.rules&takesMissing == 0 {
			return v
		}
		if v.kind != list { // whose items are paid for when they are read
			size += len(v.data)
		}
		if p := &c.parameters[i]; p.convert != nil && v.kind != p.is && fits {
			if &arguments[0] == &c.given[0] {
				arguments = append(c.converted[:0], arguments...)
			}
			arguments[i], fits = p.convert(c.machine, v)
		}
	}
	c.loop.index = intOf(-1)
	if c.spend(size); !fits {
		return c.unless(true, value{})
	}
	return c.body(c, arguments)
}

// onEachItem gives one flat list, or a missing value if no item has a result. An item of the wrong type
// is a failure only then, so that one bad record does not hide the others of its transaction.
func (c *call) onEachItem() value {
	results, found, failedBefore := c.newList(), false, c.failed
	paired := c.pair(c.given, func() {
		result := c.apply()
		found = found || result.kind != missing
		if c.rules&spreads == 0 {
			results.add(result)
			return
		}
		for item := range c.items(result) {
			results.add(item)
		}
	})
	whole := results.finish()
	if !paired || !found {
		return value{}
	}
	if c.failed = failedBefore; results.count == 0 {
		return value{}
	}
	return whole
}
