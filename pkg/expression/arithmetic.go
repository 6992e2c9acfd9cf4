package expression

import (
	"math"
	"slices"
	"time"

	"weir/pkg/record"
)

// arithmetic returns an operator on two numbers. Whole numbers stay exact while they fit 64 bits.
func arithmetic(operate func(a, b record.Number) value) func(*call, []value) value {
	return func(c *call, a []value) value { return c.calculate(a, operate) }
}

func (c *call) calculate(a []value, operate func(a, b record.Number) value) value {
	x, xOK := a[0].asNumber()
	if y, yOK := a[1].asNumber(); xOK && yOK {
		return operate(x, y)
	}
	return c.unless(a[0].isContainer() || a[1].isContainer(), value{})
}

// add also joins what are not both numbers, unless one is a number and the other stands for a missing one: "-" + 80 is not -80.
func (c *call) add(a []value) value {
	if date := slices.Index(c.scales, dates); date >= 0 && (c.scales[1-date] == durations || a[1-date].isNumber() && dates.has(a[date])) {
		return c.later(a[date], a[1-date], c.scales[1-date], 1)
	}
	x, xOK := a[0].asNumber()
	y, yOK := a[1].asNumber()
	isBlank := func(v value) bool { return v == textOf("") || v == textOf("-") }
	switch {
	case xOK && yOK:
		return numberOf(x.Add(y))
	case xOK && isBlank(a[1]) || yOK && isBlank(a[0]):
		return value{}
	}
	return c.concatenate(a)
}

func (c *call) subtract(a []value) value {
	if c.scales[0] != dates || a[0].isNumber() {
		return c.calculate(a, func(a, b record.Number) value { return numberOf(a.Add(negated(b))) })
	}
	if c.scales[1] != dates {
		return c.later(a[0], a[1], c.scales[1], -1)
	}
	end, endOK := a[0].asDate()
	start, startOK := a[1].asDate()
	return c.unless(!endOK || !startOK, intOf(end.Sub(start)))
}

// later moves a date by a duration.
func (c *call) later(date, by value, s scale, sign time.Duration) value {
	start, ok := date.asDate()
	return c.unless(!ok || by.kind != integer || s != durations, c.ofGo(start.Add(sign*time.Duration(by.int()))))
}

func multiply(a, b record.Number) value {
	if a.IsInt && b.IsInt && math.Abs(a.Float*b.Float) < 9e18 {
		return intOf(a.Int * b.Int)
	}
	return floatOf(a.Float * b.Float)
}

func remainder(a, b record.Number) value {
	if a.IsInt && b.IsInt && b.Int != 0 {
		return intOf(a.Int % b.Int)
	}
	return floatOf(math.Mod(a.Float, b.Float))
}

func power(a, b record.Number) value { return floatOf(math.Pow(a.Float, b.Float)) }

func negated(n record.Number) record.Number {
	if n.IsInt && n.Int != math.MinInt64 {
		return record.IntNumber(-n.Int)
	}
	return record.Number{Float: -n.Float}
}

func absolute(n record.Number) value {
	if n.Float < 0 {
		n = negated(n)
	}
	return numberOf(n)
}

func truncated(n record.Number) int64 {
	if n.IsInt {
		return n.Int
	}
	return int64(max(-9e18, min(n.Float, 9e18)))
}

func ofNumber(operate func(record.Number) value) function {
	return function{takes: "number", rules: each | neverTest, body: func(_ *call, a []value) value { return operate(a[0].number()) }}
}

// rounding returns a function that gives a whole number, as an integer where it fits one.
func rounding(round func(float64) float64) function {
	return ofNumber(func(n record.Number) value {
		if n.Float = round(n.Float); math.Abs(n.Float) < 9e18 {
			return intOf(truncated(n))
		}
		return numberOf(n)
	})
}

// eachNumber visits the numbers among some values and in the lists among them, or what a predicate makes of the items.
// A function of no numbers is missing, so that a request without an upstream time does not count as one of 0 seconds.
func (c *call) eachNumber(values []value, visit func(record.Number)) {
	for _, v := range values {
		for item := range c.items(v) {
			if item.kind != missing {
				item = c.visit(item)
			}
			c.leaves(item, func(leaf value) {
				if n, ok := leaf.asNumber(); ok {
					visit(n)
				}
			})
		}
	}
}

func (c *call) total(values []value) (sum record.Number, count int) {
	sum = record.IntNumber(0)
	c.eachNumber(values, func(n record.Number) { sum, count = sum.Add(n), count+1 })
	return sum, count
}

func (c *call) median(a []value) value {
	var all []float64
	c.eachNumber(a, func(n record.Number) { all = append(all, n.Float); c.spend(goCost / 2); c.need(8 * len(all)) })
	if len(all) == 0 {
		return value{}
	}
	slices.Sort(all)
	return floatOf(all[(len(all)-1)/2]/2 + all[len(all)/2]/2)
}

// extreme returns max or min, of the values that have a place on the arguments' scale.
func extreme(wanted outcome) func(*call, []value) value {
	return func(c *call, a []value) (best value) {
		s := slices.Max(c.scales)
		for _, v := range a {
			c.leaves(v, func(leaf value) {
				if leaf = s.place(leaf); best.kind == missing || s.compare(leaf, best) == wanted {
					best = leaf
				}
			})
		}
		return best
	}
}

func (c *call) numberRange(a []value) value {
	low, lowOK := a[0].asNumber()
	high, highOK := a[1].asNumber()
	if !lowOK || !highOK {
		return value{}
	}
	numbers := c.newList()
	for n := truncated(low); n <= truncated(high) && n >= truncated(low); n++ {
		numbers.add(intOf(n))
	}
	return numbers.finish()
}
