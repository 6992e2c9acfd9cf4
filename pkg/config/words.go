package config

import (
	"strings"
	"unicode"
)

// Words splits a list at commas and spaces, except inside quotes.
func Words(text string) (words []string) {
	isSeparator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	for text = strings.TrimLeftFunc(text, isSeparator); text != ""; {
		var word string
		word, text = cutWord(text, isSeparator)
		words = append(words, word)
	}
	return words
}

// CutWord splits off the first word, which spaces inside quotes do not end.
func CutWord(text string) (word, rest string) { return cutWord(text, unicode.IsSpace) }

func cutWord(text string, isSeparator func(rune) bool) (word, rest string) {
	var quote, previous rune
	for i, r := range text {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case (r == '"' || r == '\'') && (i == 0 || previous == '['):
			quote = r
		case isSeparator(r):
			return unquote(text[:i]), strings.TrimLeftFunc(text[i:], isSeparator)
		}
		previous = r
	}
	return unquote(text), ""
}

func unquote(word string) string {
	if last := len(word) - 1; last > 0 && word[0] == word[last] && (word[0] == '"' || word[0] == '\'') {
		return word[1:last]
	}
	return word
}
