// Package catalog lists the four operators, for the programs that offer them all.
package catalog

import (
	"weir/pkg/countwindow"
	"weir/pkg/numericcounter"
	"weir/pkg/operator"
	"weir/pkg/sampling"
	"weir/pkg/transaction"
)

// All is every operator.
var All = []operator.Definition{
	numericcounter.Definition, sampling.Definition, transaction.Definition, countwindow.Definition,
}

// Find returns the operator of the given name.
func Find(name string) (operator.Definition, bool) {
	for _, definition := range All {
		if definition.Name == name {
			return definition, true
		}
	}
	return operator.Definition{}, false
}
