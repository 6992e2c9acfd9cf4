package expression

import (
	"fmt"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/config"
)

// alternativesVisitor warns of several values that are not written as a list, as in
// level == ("error" or "warn") and level in "error,warn". Release 0.1.0 took both, so they are not refused.
type alternativesVisitor struct{ compiler *compiler }

const listFix = `write a list, as in level in ["error", "warn"]`

func (v alternativesVisitor) Visit(node *ast.Node) {
	n, ok := (*node).(*ast.BinaryNode)
	if !ok {
		return
	}
	if _, isText := n.Right.(*ast.StringNode); isText && n.Operator == "in" {
		v.compiler.doubt = config.Warning(fmt.Errorf("in takes %s as one value, and matches only that whole text; %s", n.Right, listFix))
	}
	if !isAnd(n.Operator) && !isOr(n.Operator) {
		return
	}
	for _, side := range []ast.Node{n.Right, n.Left} {
		if isNeverATest(side) {
			v.compiler.doubt = config.Warning(fmt.Errorf("%s is not true or false, so %s takes it as false; "+
				"for one of several values %s, and for a default write ??", side, n.Operator, listFix))
		}
	}
}

func isNeverATest(node ast.Node) bool {
	literal := literalOf(node)
	if literal == nil || literal.kind == missing {
		return false
	}
	_, isBool := literal.asBool()
	return !isBool
}
