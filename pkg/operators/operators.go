// Package operators is the list of Weir's operators, for the programs that offer them all.
// A plugin imports only its own.
package operators

import (
	"weir/pkg/operator"
	_ "weir/pkg/operators/countwindow"
	_ "weir/pkg/operators/numericcounter"
	_ "weir/pkg/operators/sampling"
	_ "weir/pkg/operators/transaction"
)

// All is every operator, in order of name.
var All = operator.Defined()

// Find returns the operator of the given name.
func Find(name string) (operator.Definition, bool) {
	for _, definition := range All {
		if definition.Name == name {
			return definition, true
		}
	}
	return operator.Definition{}, false
}
