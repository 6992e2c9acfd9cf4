package functions

import "weir/pkg/record"

// AppendNumbers appends the numbers in a list such as nginx's "5.004, 0.008 : -".
// Items that are not wholly a number are left out.
func AppendNumbers(dst []record.Number, text []byte) []record.Number {
	for len(text) > 0 {
		end := 0
		for end < len(text) && !separatesItems(text[end]) {
			end++
		}
		if end > 0 && isDigit(text[end-1]) {
			if number, ok := record.ParseNumber(text[:end]); ok {
				dst = append(dst, number)
			}
		}
		text = text[min(end+1, len(text)):]
	}
	return dst
}

func separatesItems(c byte) bool {
	switch c {
	case ',', ':', ';', '|', '/', '[', ']', '(', ')', '"':
		return true
	}
	return c <= ' '
}
