package config

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"weir/pkg/record"
)

// TagTemplate returns a Value for the tag of results, which may use $TAG and $TAG[n].
func TagTemplate(target *record.TagTemplate) Value {
	return Scalar(target, func(text string) (record.TagTemplate, error) {
		return record.ParseTagTemplate(text), checkTag(strings.ReplaceAll(text, "$TAG", "tag"))
	}).typed("tag")
}

// Tag returns a Value for a tag, or a part of one, that is literal text.
func Tag(target *string) Value {
	return Scalar(target, func(text string) (string, error) {
		if strings.Contains(text, "$TAG") {
			return text, Unclear(errors.New("is literal text, so it cannot use $TAG; remove that"))
		}
		return text, checkTag(text)
	}).typed("tag")
}

// TagPrefix returns a Value for a tag's first part, with or without its closing dot.
func TagPrefix(target *string) Value {
	return Value{Type: "tag prefix", Set: func(items []string) error {
		return Tag(target).Set([]string{strings.TrimSuffix(items[0], ".")})
	}}
}

var placeholderInTag = regexp.MustCompile(`\$[\w{.\[]`)

func checkTag(text string) error {
	switch {
	case text == "":
		return errors.New("is an empty tag; give a name or remove the option")
	case strings.ContainsFunc(text, unicode.IsSpace) || strings.ContainsRune(text, '*'):
		return errors.New("a tag is literal text; remove spaces and *")
	case placeholderInTag.MatchString(text):
		return Warning(errors.New("keeps its $ as literal text, since only $TAG and $TAG[n] are replaced; " +
			"to put a field in the tag, add a rewrite_tag filter"))
	}
	return nil
}
