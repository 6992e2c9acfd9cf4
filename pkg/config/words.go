package config

import (
	"strings"
	"unicode"
)

// Words splits a list at commas and spaces, except inside quotes.
func Words(text string) (words []string) {
	for text = strings.TrimLeftFunc(text, isListSeparator); text != ""; {
		var word string
		word, text = cutWord(text, isListSeparator)
		words = append(words, word)
	}
	return words
}

func isListSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

// withoutBrackets drops the brackets of a list that is written as in YAML where there is no YAML.
func withoutBrackets(list string) string {
	inside, opened := strings.CutPrefix(list, "[")
	inside, closed := strings.CutSuffix(inside, "]")
	if opened && closed && strings.Index(inside+"[", "[") <= strings.Index(inside+"]", "]") {
		return inside
	}
	return list
}

// CutWord splits off the first word, which spaces inside quotes do not end.
func CutWord(text string) (word, rest string) { return cutWord(text, unicode.IsSpace) }

func cutWord(text string, isSeparator func(rune) bool) (word, rest string) {
	var quote, closed, previous rune
	for i, r := range text {
		switch {
		case quote != 0:
			if r == quote {
				quote, closed = 0, r
			}
		case isQuote(r) && (i == 0 || previous == '[' || previous == r && closed == r):
			quote = r
		case isSeparator(r):
			return Unquote(text[:i]), strings.TrimLeftFunc(text[i:], isSeparator)
		}
		previous = r
	}
	return Unquote(text), ""
}

func isQuote(r rune) bool { return r == '"' || r == '\'' }

// Unquote drops the quotes around a whole value, which the classic format leaves in it.
// Those of "a" == "b" are not around the whole, and stay.
func Unquote(text string) string {
	inside, rest, ok := cutQuoted(text)
	if !ok || rest != "" {
		return text
	}
	return inside
}

// cutQuoted splits text that starts with a quote after the closing one. Inside, only \" is an
// escape, so that a regular expression keeps its backslashes.
func cutQuoted(text string) (inside, rest string, ok bool) {
	if text == "" || !isQuote(rune(text[0])) {
		return "", text, false
	}
	quote := text[:1]
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case quote[0]:
			return strings.ReplaceAll(text[1:i], `\`+quote, quote), text[i+1:], true
		}
	}
	return "", text, false
}
