package record

import (
	"bytes"
	"regexp"
	"strconv"
)

// TagTemplate is a tag in which $TAG stands for a record's own tag, and $TAG[n] for a part of it.
// The zero value is no tag.
type TagTemplate struct {
	source   string
	literals []string // before, between and after the references
	parts    []int    // what each reference stands for: a part's number, or wholeTag
}

const wholeTag = -1

var tagReference = regexp.MustCompile(`\$TAG(?:\[(\d{1,4})\])?`)

// ParseTagTemplate finds the references in a tag.
func ParseTagTemplate(source string) TagTemplate {
	t := TagTemplate{source: source, literals: tagReference.Split(source, -1)}
	for _, reference := range tagReference.FindAllStringSubmatch(source, -1) {
		part, err := strconv.Atoi(reference[1])
		if err != nil {
			part = wholeTag
		}
		t.parts = append(t.parts, part)
	}
	return t
}

// IsSet reports whether there is a tag.
func (t *TagTemplate) IsSet() bool { return t.source != "" }

// UsesTag reports whether the tag depends on the record's own.
func (t *TagTemplate) UsesTag() bool { return len(t.parts) > 0 }

// String returns the template as it was written.
func (t TagTemplate) String() string { return t.source }

// Append appends the tag for a record whose tag is own. As in Fluent Bit, a part that own
// lacks is empty. Where nothing would be left, or there is no template, it appends own.
func (t *TagTemplate) Append(dst, own []byte) []byte {
	start := len(dst)
	for i, literal := range t.literals {
		dst = append(dst, literal...)
		switch {
		case i == len(t.parts):
		case t.parts[i] == wholeTag:
			dst = append(dst, own...)
		default:
			part, _ := tagPart(own, t.parts[i])
			dst = append(dst, part...)
		}
	}
	if len(dst) == start {
		return append(dst, own...)
	}
	return dst
}

// tagPart returns the tag's nth part, counting from 0, if it has that many.
func tagPart(tag []byte, n int) (part []byte, ok bool) {
	for ; n > 0; n-- {
		_, tag, ok = bytes.Cut(tag, []byte("."))
		if !ok {
			return nil, false
		}
	}
	part, _, _ = bytes.Cut(tag, []byte("."))
	return part, true
}
