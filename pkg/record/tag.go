package record

import "strings"

// TrimTagPrefix strips "<prefix>." from a tag, unless nothing would be left.
func TrimTagPrefix(tag []byte, prefix string) []byte {
	if n := len(prefix); n > 0 && len(tag) > n+1 && tag[n] == '.' && string(tag[:n]) == prefix {
		return tag[n+1:]
	}
	return tag
}

// AppendPrefixedTag appends "<prefix>.<tag>", or the tag alone if prefix is empty.
func AppendPrefixedTag(dst []byte, prefix string, tag []byte) []byte {
	if prefix != "" {
		dst = append(append(dst, prefix...), '.')
	}
	return append(dst, tag...)
}

// TagMatches reports whether a tag fits a Match pattern, in which * is any text.
func TagMatches(pattern, tag string) bool {
	literal, pattern, wild := strings.Cut(pattern, "*")
	tag, ok := strings.CutPrefix(tag, literal)
	if !ok || !wild {
		return ok && tag == ""
	}
	for {
		literal, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(tag, literal)
		}
		_, tag, ok = strings.Cut(tag, literal)
		if !ok {
			return false
		}
	}
}

// MatchesOverlap reports whether some tag fits both patterns.
func MatchesOverlap(a, b string) bool {
	aFirst, bFirst := strings.IndexByte(a, '*'), strings.IndexByte(b, '*')
	if aFirst < 0 {
		return TagMatches(b, a)
	}
	if bFirst < 0 {
		return TagMatches(a, b)
	}
	// Between the first and last star each pattern can hold the other's text.
	shared := min(aFirst, bFirst)
	aEnd, bEnd := a[strings.LastIndexByte(a, '*')+1:], b[strings.LastIndexByte(b, '*')+1:]
	return a[:shared] == b[:shared] && (strings.HasSuffix(aEnd, bEnd) || strings.HasSuffix(bEnd, aEnd))
}
