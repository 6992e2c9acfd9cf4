package expression

import "github.com/expr-lang/expr/parser/operator"

// In expr, not binds to the field alone, so not path contains "x" is always false. Here it
// reverses the whole comparison, as in Python and SQL. The parser's table is the only
// place to say so, since a parsed tree no longer shows the parentheses of (not a) == b.
func init() {
	aboveAnd := operator.Operator{Precedence: operator.Binary["and"].Precedence + 1, Associativity: operator.Left}
	operator.Unary["not"] = aboveAnd
	operator.Unary["!"] = aboveAnd
}
