package functions

import (
	"iter"

	"weir/pkg/record"
)

// Numbers yields the numbers in a list such as nginx's "5.004, 0.008 : -".
// Items that are not wholly a number are left out.
func Numbers(text []byte) iter.Seq[record.Number] {
	return func(yield func(record.Number) bool) {
		for len(text) > 0 {
			end := 0
			for end < len(text) && !separatesItems(text[end]) {
				end++
			}
			if end > 0 && isDigit(text[end-1]) {
				if number, ok := record.ParseNumber(text[:end]); ok && !yield(number) {
					return
				}
			}
			text = text[min(end+1, len(text)):]
		}
	}
}

func separatesItems(c byte) bool {
	switch c {
	case ',', ':', ';', '|', '/', '[', ']', '(', ')', '"':
		return true
	}
	return c <= ' '
}
