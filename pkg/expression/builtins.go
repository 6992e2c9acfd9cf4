package expression

import (
	"math"
	"strings"
	"unicode"

	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// builtins is every function, and every operator that evaluates all of its operands and is no comparison. See function in call.go.
var builtins = map[string]function{
	// Weir's own
	"tag": {rules: ofRecord | neverTest, body: func(c *call, _ []value) value { return textOf(record.View(c.record.Tag)) }},
	"size": {rules: ofRecord | neverTest, usage: "size(), for the record's bytes; len(x) is the length of a value",
		body: func(c *call, _ []value) value { return intOf(len(c.record.Raw)) }},
	"severity": {takes: "any?", rules: ofRecord | each | neverTest, scale: severities, body: (*call).severity},
	"pattern":  {takes: "text?", rules: ofRecord | each | neverTest, body: (*call).pattern},
	"fields":   {takes: "any", rules: each | neverTest, body: (*call).fields},
	"extract": {takes: "text regex", rules: each, usage: `extract(text, "regular expression")`, body: func(c *call, a []value) value {
		c.spend(regexCost * len(a[0].data))
		return textIf(c.extractor.Extract(a[0].bytes()))
	}},
	"seconds": {takes: "any", rules: each | neverTest, body: func(_ *call, a []value) value {
		if a[0].kind != text {
			return numberIf(a[0].asNumber())
		}
		seconds, ok := functions.Seconds(a[0].bytes())
		return numberIf(record.Number{Float: seconds}, ok)
	}},
	"numbers": {takes: "text", rules: each | spreads | neverTest, body: func(c *call, a []value) value {
		found := c.newList()
		for n := range functions.Numbers(a[0].bytes()) {
			found.add(numberOf(n))
		}
		return found.finish()
	}},
	"network": {takes: "any bits32 bits128", rules: each | neverTest, usage: "network(address, 24, 64), with the prefix lengths for IPv4 and IPv6",
		body: func(c *call, a []value) value {
			if room, ok := functions.AppendNetwork(c.room, a[0].bytes(), a[1].int(), a[2].int()); ok && a[0].kind == text {
				return c.text(room)
			}
			return value{}
		}},

	// Operators and literals
	"a + b":   {takes: "any any", rules: each | onTimes | neverTest, body: (*call).add},
	"a - b":   {takes: "any any", rules: each | onTimes | neverTest, body: (*call).subtract},
	"a * b":   {takes: "any any", rules: each | onTimes | neverTest, body: arithmetic(multiply)},
	"a / b":   {takes: "any any", rules: each | neverTest, body: arithmetic(func(a, b record.Number) value { return floatOf(a.Float / b.Float) })},
	"a % b":   {takes: "any any", rules: each | neverTest, body: arithmetic(remainder)},
	"a ** b":  {takes: "any any", rules: each | neverTest, body: arithmetic(power)},
	"a ^ b":   {takes: "any any", rules: each | neverTest, body: arithmetic(power)},
	`a + "b"`: {takes: "any any", rules: each | neverTest, body: (*call).concatenate},
	"-a":      {takes: "any", rules: each | neverTest, body: func(_ *call, a []value) value { n, ok := a[0].asNumber(); return numberIf(negated(n), ok) }},
	"+a":      {takes: "any", rules: each | neverTest, body: func(_ *call, a []value) value { return numberIf(a[0].asNumber()) }},
	"a .. b":  {takes: "any any", rules: neverTest, body: (*call).numberRange},
	"a[b]":    {takes: "any key", rules: picks, body: (*call).member},
	"a[b:c]":  {takes: "any int int", rules: picks, body: func(c *call, a []value) value { return c.slice(a[0], a[1].int(), a[2].int()) }},
	"a; b":    {takes: "any*", rules: takesMissing, body: func(_ *call, a []value) value { return a[len(a)-1] }},
	"[…]":     {takes: "any*", rules: picks, body: func(c *call, a []value) value { return c.listOf(a...) }},
	"in […]":  {takes: "member*", rules: picks | takesMissing, body: func(c *call, a []value) value { return c.listOf(a...) }},
	"{…}": {takes: "any*", body: func(c *call, a []value) value {
		members := map[string]value{}
		for i := len(a) - 2; i >= 0; i -= 2 { // of equal keys, the first wins
			members[c.display(a[i], c.scales[i])] = a[i+1]
		}
		return c.ofGo(members)
	}},

	// Numbers
	"int":     rounding(math.Trunc),
	"floor":   rounding(math.Floor),
	"ceil":    rounding(math.Ceil),
	"round":   rounding(math.Round),
	"float":   ofNumber(func(n record.Number) value { return floatOf(n.Float) }),
	"log2":    ofNumber(func(n record.Number) value { return floatOf(math.Log2(n.Float)) }),
	"abs":     ofNumber(absolute),
	"bitnot":  {takes: "int", rules: each | neverTest, body: fromExpr},
	"bitand":  {takes: "int int", rules: each | neverTest, body: fromExpr},
	"bitor":   {takes: "int int", rules: each | neverTest, body: fromExpr},
	"bitxor":  {takes: "int int", rules: each | neverTest, body: fromExpr},
	"bitnand": {takes: "int int", rules: each | neverTest, body: fromExpr},
	"bitshl":  {takes: "int int", rules: each | neverTest, body: fromExpr},
	"bitshr":  {takes: "int int", rules: each | neverTest, body: fromExpr},
	"bitushr": {takes: "int int", rules: each | neverTest, body: fromExpr},
	"max":     {takes: "list list*", rules: picks | orders | neverTest, body: extreme(greater)},
	"min":     {takes: "list list*", rules: picks | orders | neverTest, body: extreme(less)},
	"median":  {takes: "list list*", rules: neverTest, body: (*call).median},
	"mean": {takes: "list list*", rules: neverTest, body: func(c *call, a []value) value {
		sum, count := c.total(a)
		return floatOf(sum.Float / float64(count))
	}},
	"sum": {takes: "list predicate?", rules: counts | neverTest, body: func(c *call, a []value) value {
		sum, count := c.total(a)
		return numberIf(sum, count > 0)
	}},

	// Text
	"lower": {takes: "text", rules: each | picks, body: (*call).lower},
	"upper": {takes: "text", rules: each | picks, body: func(c *call, a []value) value { return c.mapLetters(a[0], unicode.ToUpper) }},
	"trim":  {takes: "text text?", rules: each, body: trim},
	"trimPrefix": {takes: "text text?", rules: each, body: func(_ *call, a []value) value {
		return textOf(strings.TrimPrefix(a[0].data, optional(a, 1, textOf(" ")).data))
	}},
	"trimSuffix": {takes: "text text?", rules: each, body: func(_ *call, a []value) value {
		return textOf(strings.TrimSuffix(a[0].data, optional(a, 1, textOf(" ")).data))
	}},
	"hasPrefix":   {takes: "text text", rules: each, body: func(_ *call, a []value) value { return boolOf(strings.HasPrefix(a[0].data, a[1].data)) }},
	"hasSuffix":   {takes: "text text", rules: each, body: func(_ *call, a []value) value { return boolOf(strings.HasSuffix(a[0].data, a[1].data)) }},
	"indexOf":     {takes: "text text", rules: each | neverTest, body: func(_ *call, a []value) value { return intOf(strings.Index(a[0].data, a[1].data)) }},
	"lastIndexOf": {takes: "text text", rules: each | neverTest, body: func(_ *call, a []value) value { return intOf(strings.LastIndex(a[0].data, a[1].data)) }},
	"replace":     {takes: "text text text int?", rules: each, body: fromExpr},
	"repeat":      {takes: "text int", rules: each, body: fromExpr},
	// split takes no list, since split(path, "/")[1] would then pick a record in place of a part.
	"split":      {takes: "text text int?", body: func(c *call, a []value) value { return c.split(a, 0) }},
	"splitAfter": {takes: "text text int?", body: func(c *call, a []value) value { return c.split(a, len(a[1].data)) }},
	"join":       {takes: "items text?", rules: counts | skipsNulls, body: fromExpr},

	// Conversions
	"type":       {takes: "any", rules: neverTest, body: fromExpr},
	"string":     {takes: "any", rules: each, body: func(c *call, a []value) value { return textOf(c.display(a[0], c.scales[0])) }},
	"toBase64":   {takes: "text", rules: each, body: fromExpr},
	"fromBase64": {takes: "text", rules: each, body: fromExpr},
	"toJSON":     {takes: "any", body: fromExpr},
	"fromJSON": {takes: "text", rules: each, body: func(c *call, a []value) value {
		room, ok := record.AppendJSON(c.room, a[0].bytes())
		return c.unless(!ok, valueOf(c.claim(room)))
	}},

	// Time
	"now": {takes: "zone?", rules: ofRecord | neverTest, scale: dates, body: fromExpr},
	"date": {takes: "text text? text? text?", rules: neverTest, scale: dates, body: func(c *call, a []value) value {
		c.spend(len(a) / 3 * zoneCost)
		return fromExpr(c, a)
	}},
	"timezone": {takes: "text", rules: neverTest, scale: zones, body: fromExpr},
	"duration": {takes: "text", rules: each | neverTest, scale: durations, body: fromExpr},

	// Lists
	"len":   {takes: "any", rules: counts | neverTest, body: (*call).size},
	"first": {takes: "list", rules: picks, body: func(c *call, a []value) value { return c.item(a[0], 0) }},
	"last":  {takes: "list", rules: picks, body: func(c *call, a []value) value { return c.item(a[0], -1) }},
	"get": {takes: "any key", rules: picks, body: func(c *call, a []value) value {
		if a[0].kind == object {
			a = []value{a[0], textOf(c.display(a[1], c.scales[1]))}
		}
		return fromExpr(c, a)
	}},
	"take":          {takes: "array int", rules: picks, body: fromExpr},
	"any":           {takes: "list predicate", body: func(c *call, a []value) value { return boolOf(c.count(a[0], true, 1) == 1) }},
	"none":          {takes: "list predicate", body: func(c *call, a []value) value { return boolOf(c.count(a[0], true, 1) == 0) }},
	"all":           {takes: "list predicate", body: func(c *call, a []value) value { return boolOf(c.count(a[0], false, 1) == 0) }},
	"one":           {takes: "list predicate", rules: counts, body: func(c *call, a []value) value { return boolOf(c.count(a[0], true, 2) == 1) }},
	"count":         {takes: "list predicate?", rules: counts | neverTest, body: func(c *call, a []value) value { return intOf(c.count(a[0], true, -1)) }},
	"find":          {takes: "list predicate", rules: picks, body: func(c *call, a []value) value { item, _ := c.find(a[0], false); return item }},
	"findLast":      {takes: "list predicate", rules: picks, body: func(c *call, a []value) value { item, _ := c.find(a[0], true); return item }},
	"findIndex":     {takes: "list predicate", rules: neverTest, body: func(c *call, a []value) value { _, index := c.find(a[0], false); return index }},
	"findLastIndex": {takes: "list predicate", rules: neverTest, body: func(c *call, a []value) value { _, index := c.find(a[0], true); return index }},
	"filter":        {takes: "list predicate", rules: picks | repeats, body: func(c *call, a []value) value { return c.filter(a[0], c.passes) }},
	"map":           {takes: "list predicate", rules: transforms | repeats, body: func(c *call, a []value) value { return c.mapped(a[0]) }},
	"reduce":        {takes: "list predicate any?", rules: counts | transforms | skipsNulls, body: (*call).reduce},
	"groupBy":       {takes: "list predicate", rules: counts | skipsNulls, body: (*call).groupBy},
	"sort":          {takes: "list key?", rules: picks | repeats | skipsNulls, body: (*call).sort},
	"sortBy":        {takes: "list predicate key?", rules: picks | repeats | skipsNulls, body: (*call).sort},
	"reverse":       {takes: "array", rules: picks | repeats, body: fromExpr},
	"uniq":          {takes: "list", rules: picks | skipsNulls, body: (*call).uniq},
	"concat":        {takes: "items items*", rules: picks, body: fromExpr},
	"flatten": {takes: "list", rules: picks | repeats, body: func(c *call, a []value) value {
		flat := c.newList()
		c.leaves(a[0], flat.add)
		return flat.finish()
	}},

	// Maps
	"keys":      ofMembers(func(key string, _ any) any { return key }),
	"values":    ofMembers(func(_ string, member any) any { return member }),
	"toPairs":   ofMembers(func(key string, member any) any { return []any{key, member} }),
	"fromPairs": {takes: "array", rules: skipsNulls, body: fromExpr},
	"merge":     {takes: "map map map*", body: fromExpr},
}

// optional returns an argument that may have been left out.
func optional(a []value, index int, otherwise value) value {
	if index < len(a) {
		return a[index]
	}
	return otherwise
}

func textIf(letters []byte, ok bool) value {
	if !ok {
		return value{}
	}
	return textOf(record.View(letters))
}

func (c *call) severity(a []value) value {
	var level functions.Severity
	if len(a) == 0 {
		level = c.lines.Severity(c.record)
	} else {
		c.spend(lineCost * len(a[0].data))
		level = c.lines.SeverityOf(c.encoded(a[0]))
	}
	if level == functions.NoSeverity {
		return value{}
	}
	return textOf(level.String())
}

func (c *call) pattern(a []value) value {
	line := optional(a, 0, value{}).bytes()
	if len(a) == 0 {
		line = c.lines.Message(c.record)
	}
	c.spend(lineCost * len(line))
	return c.text(c.lines.AppendPattern(c.room, line))
}

func (c *call) fields(a []value) value {
	switch a[0].kind {
	case object: // a parser has read it already
		return a[0]
	case text:
		c.spend(lineCost * len(a[0].data))
		return valueOf(c.claim(c.lines.AppendFields(c.room, a[0].bytes())))
	}
	return value{}
}
