package expression

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/config"
	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// sizeUnit leaves out a lower-case m, which is minutes.
const sizeUnit = `(?:(?i:[kmgt]i?b|[kmgt]i|[kgt]|b|bytes)|M)`

var quotedSize = regexp.MustCompile(`^\d+(?:\.\d+)? ?` + sizeUnit + `$`)

// unitVisitor warns of an order with a quoted duration or size, by which "500ms" is more than "1s".
type unitVisitor struct{ compiler *compiler }

func (v unitVisitor) Visit(node *ast.Node) {
	n, ok := (*node).(*ast.BinaryNode)
	if !ok || relations[n.Operator] == nil || n.Operator == "==" || n.Operator == "!=" {
		return
	}
	for _, side := range []ast.Node{n.Left, n.Right} {
		literal, isText := side.(*ast.StringNode)
		if !isText {
			continue
		}
		if fix := fixForUnit(literal.Value); fix != "" {
			v.compiler.doubt = config.Warning(fmt.Errorf("%q is compared as text, letter by letter; %s", literal.Value, fix))
		}
	}
}

const (
	durationFix = "write a number without a unit, as in seconds(latency) > 0.5"
	sizeFix     = "write a number of bytes without a unit, as in bytes > 10 * 1024"
)

// fixForUnit returns what to write in place of a duration or a size, or "" for any other text.
func fixForUnit(text string) string {
	_, isNumber := record.ParseNumber([]byte(text))
	_, isDuration := functions.Seconds([]byte(text))
	switch {
	case quotedSize.MatchString(text):
		return sizeFix
	case isDuration && !isNumber && !strings.Contains(text, ":"): // 09:00:00 is in order as text
		return durationFix
	}
	return ""
}
