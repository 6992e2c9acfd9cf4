package expression

import (
	"github.com/expr-lang/expr/parser"

	"weir/pkg/record"
)

// CompileForMachine compiles an expression for the virtual machine, even if it has a direct form.
func CompileForMachine(source string, fields *record.Fields) (Condition, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, err
	}
	return (&compiler{fields}).program(tree.Node)
}
