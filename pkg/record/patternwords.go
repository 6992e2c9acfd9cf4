package record

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// mostWords is how many words are still faster to search for, one after another, than to run the expression.
const mostWords = 64

// wordSet is words of which each match of an expression has one. If it is exact, they are all the matches there are.
type wordSet struct {
	words []string
	exact bool
}

// anything is the set of an expression about which nothing is known.
var anything = wordSet{words: []string{""}}

func (s wordSet) shortest() int {
	return len(slices.MinFunc(s.words, func(a, b string) int { return len(a) - len(b) }))
}

// wordFinder finds an expression's words, and notes how their letters take case.
type wordFinder struct {
	folds, mindsCase bool
}

func (f *wordFinder) wordsOf(tree *syntax.Regexp) wordSet {
	switch tree.Op {
	case syntax.OpEmptyMatch:
		return wordSet{[]string{""}, true}
	case syntax.OpLiteral:
		return f.literal(tree)
	case syntax.OpCharClass:
		return f.class(tree.Rune)
	case syntax.OpCapture:
		return f.wordsOf(tree.Sub[0])
	case syntax.OpPlus:
		return wordSet{f.wordsOf(tree.Sub[0]).words, false}
	case syntax.OpQuest:
		return f.either(tree.Sub[0], &syntax.Regexp{Op: syntax.OpEmptyMatch})
	case syntax.OpAlternate:
		return f.either(tree.Sub...)
	case syntax.OpConcat:
		return f.sequence(tree.Sub)
	}
	return anything
}

// literal knows only ASCII, since lowering other text may change its length, and a broken byte matches U+FFFD.
func (f *wordFinder) literal(tree *syntax.Regexp) wordSet {
	if slices.Max(tree.Rune) >= utf8.RuneSelf {
		return anything
	}
	if slices.ContainsFunc(tree.Rune, unicode.IsLetter) {
		folds := tree.Flags&syntax.FoldCase != 0
		f.folds, f.mindsCase = f.folds || folds, f.mindsCase || !folds
	}
	return wordSet{[]string{string(tree.Rune)}, true}
}

// class takes pairs of first and last characters.
func (f *wordFinder) class(ranges []rune) wordSet {
	const largestClass = 10
	set := wordSet{exact: true}
	for pair := range slices.Chunk(ranges, 2) {
		if pair[1] >= utf8.RuneSelf || len(set.words)+int(pair[1]-pair[0]) >= largestClass {
			return anything
		}
		for c := pair[0]; c <= pair[1]; c++ {
			set.words = append(set.words, string(c))
			f.mindsCase = f.mindsCase || unicode.IsLetter(c)
		}
	}
	if len(set.words) == 0 {
		return anything
	}
	return set
}

func (f *wordFinder) either(choices ...*syntax.Regexp) wordSet {
	all := wordSet{exact: true}
	for _, choice := range choices {
		set := f.wordsOf(choice)
		all = wordSet{append(all.words, set.words...), all.exact && set.exact}
	}
	if len(all.words) > mostWords {
		return anything
	}
	return all
}

// sequence joins each run of exact parts, and returns the run or the part whose shortest word is longest.
func (f *wordFinder) sequence(parts []*syntax.Regexp) wordSet {
	best, run, whole := anything, wordSet{[]string{""}, true}, true
	consider := func(set wordSet) {
		if set.shortest() > best.shortest() {
			best = wordSet{set.words, false}
		}
	}
	for _, part := range parts {
		set := f.wordsOf(part)
		if set.exact && len(run.words)*len(set.words) <= mostWords {
			run.words = product(run.words, set.words)
			continue
		}
		consider(run)
		consider(set)
		run.words, whole = []string{""}, false
	}
	if whole {
		return run
	}
	consider(run)
	return best
}

func product(starts, ends []string) (words []string) {
	for _, start := range starts {
		for _, end := range ends {
			words = append(words, start+end)
		}
	}
	return words
}

// foldsToASCII is the two characters outside ASCII that are another case of a letter in it: the long s and the Kelvin sign.
var foldsToASCII = [][]byte{[]byte("\u017f"), []byte("\u212a")}

func hasFoldToASCII(text []byte) bool {
	return bytes.Contains(text, foldsToASCII[0]) || bytes.Contains(text, foldsToASCII[1])
}

// AppendLowerASCII appends text with A to Z in lower case, eight bytes at a time, and reports whether it was all ASCII.
func AppendLowerASCII(dst, text []byte) (_ []byte, isASCII bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	start := len(dst)
	dst = append(dst, text...)
	rest, seen := dst[start:], uint64(0)
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		low := word &^ highs
		capitals := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ word & highs
		binary.LittleEndian.PutUint64(rest, word|capitals>>2)
		seen |= word
	}
	for i, c := range rest {
		if c-'A' < 26 {
			rest[i] |= 0x20
		}
		seen |= uint64(c)
	}
	return dst, seen&highs == 0
}
