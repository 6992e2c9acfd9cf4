package expression

import (
	"math"

	"weir/pkg/record"
)

// arithmetic is each operator on two numbers. Whole numbers stay exact while they fit
// 64 bits, and what has no finite result, such as a division by zero, is missing.
var arithmetic = map[string]func(a, b record.Number) (record.Number, bool){
	"+": func(a, b record.Number) (record.Number, bool) { return a.Add(b), true },
	"-": func(a, b record.Number) (record.Number, bool) { return a.Add(negated(b)), true },
	"/": func(a, b record.Number) (record.Number, bool) { return record.FloatNumber(a.Float / b.Float) },
	"*": func(a, b record.Number) (record.Number, bool) {
		product := a.Float * b.Float
		if a.IsInt && b.IsInt && math.Abs(product) < 9e18 {
			return record.IntNumber(a.Int * b.Int), true
		}
		return record.FloatNumber(product)
	},
	"%": func(a, b record.Number) (record.Number, bool) {
		if a.IsInt && b.IsInt && b.Int != 0 {
			return record.IntNumber(a.Int % b.Int), true
		}
		return record.FloatNumber(math.Mod(a.Float, b.Float))
	},
	"**": power,
	"^":  power,
}

func power(a, b record.Number) (record.Number, bool) {
	return record.FloatNumber(math.Pow(a.Float, b.Float))
}

func negated(n record.Number) record.Number {
	if n.IsInt && n.Int != math.MinInt64 {
		return record.IntNumber(-n.Int)
	}
	return record.Number{Float: -n.Float}
}

// calculate returns an operator of arithmetic as a function. + also joins what are not both numbers,
// unless one is a number and the other stands for a missing one: "-" + 80 is not -80.
func calculate(operator string) body {
	operate := arithmetic[operator]
	return func(_ *record.Record, sides []*operand, result *operand) bool {
		a, aOK := sides[0].asNumber()
		b, bOK := sides[1].asNumber()
		switch {
		case aOK && bOK:
			result.setNumber(operate(a, b))
		case sides[0].kind == container || sides[1].kind == container:
			return false
		case aOK && sides[1].isBlank() || bOK && sides[0].isBlank():
		case operator == "+":
			return join(nil, sides, result)
		}
		return true
	}
}

// isBlank reports whether the operand is what logs write where they have no number.
func (o *operand) isBlank() bool {
	return o.kind == text && (len(o.text) == 0 || string(o.text) == "-")
}

// join is + where one side is known to be text, so host + ":" + port works on a port that is a number.
func join(_ *record.Record, sides []*operand, result *operand) bool {
	left, leftOK := sides[0].asText()
	right, rightOK := sides[1].asText()
	if leftOK && rightOK {
		result.setOwnText(append(append(result.emptyRoom(), left...), right...))
	}
	return sides[0].kind != container && sides[1].kind != container
}

func negate(_ *record.Record, arguments []*operand, result *operand) bool {
	n, ok := arguments[0].asNumber()
	result.setNumber(negated(n), ok)
	return true
}

// ofNumber returns a function of one number. Any other value is of the wrong type.
func ofNumber(operate func(record.Number) record.Number) body {
	return func(_ *record.Record, arguments []*operand, result *operand) bool {
		n, ok := arguments[0].asNumber()
		result.setNumber(operate(n), ok)
		return ok
	}
}

// rounding returns a function that gives a whole number, as an integer where it fits one.
func rounding(round func(float64) float64) body {
	return ofNumber(func(n record.Number) record.Number {
		switch whole := round(n.Float); {
		case n.IsInt:
			return n
		case math.Abs(whole) < 9e18:
			return record.IntNumber(int64(whole))
		default:
			return record.Number{Float: whole}
		}
	})
}

func absolute(n record.Number) record.Number {
	if n.Float < 0 {
		return negated(n)
	}
	return n
}

// tally sums up the numbers among a function's arguments, and in the lists among them.
type tally struct {
	count            int
	sum, least, most record.Number
}

func (t *tally) add(o *operand) {
	if o.kind == container {
		var item operand
		for value := range o.encoded.Items() {
			item.setValue(value)
			t.add(&item)
		}
	}
	t.addNumber(o.asNumber())
}

func (t *tally) addNumber(n record.Number, ok bool) {
	if !ok {
		return
	}
	t.count++
	if t.count == 1 {
		t.sum, t.least, t.most = n, n, n
		return
	}
	t.sum = t.sum.Add(n)
	if n.Compare(t.least) < 0 {
		t.least = n
	}
	if n.Compare(t.most) > 0 {
		t.most = n
	}
}

// ofNumbers returns a function of many numbers. Of none it is missing, so that a request
// without an upstream time does not count as one of 0 seconds.
func ofNumbers(pick func(tally) record.Number) body {
	return func(_ *record.Record, arguments []*operand, result *operand) bool {
		var t tally
		for _, argument := range arguments {
			t.add(argument)
		}
		result.setNumber(pick(t), t.count > 0)
		return true
	}
}
