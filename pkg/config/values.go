package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"weir/pkg/record"
)

// Scalar returns a Value that takes one item.
func Scalar[T any](target *T, parse func(string) (T, error)) Value {
	return Value{Set: func(items []string) (err error) {
		*target, err = parse(items[0])
		return err
	}}
}

// Verbatim returns a Value that takes one item and keeps any # in it.
func Verbatim[T any](target *T, parse func(string) (T, error)) Value {
	value := Scalar(target, parse)
	value.Verbatim = true
	return value
}

// List returns a Value that takes words separated by commas or spaces, or a YAML list.
func List(set func(words []string) error) Value {
	return Value{Repeats: true, Set: func(items []string) error {
		words := Words(strings.Join(items, " "))
		if len(words) == 0 {
			return errors.New("is an empty list; give a value or remove the option")
		}
		return set(words)
	}}
}

// AnyText is the parser for text that needs no checking.
func AnyText(text string) (string, error) { return text, nil }

// Name returns a Value for the name of a top-level field that Weir writes.
func Name(target *string) Value { return Scalar(target, ParseName) }

// ParseName reads the name of a top-level field, in any field syntax.
func ParseName(text string) (string, error) {
	path, err := record.ParsePath(unquote(text))
	if err != nil {
		return "", err
	}
	if len(path) > 1 {
		return "", errors.New("must be a top-level field, not a nested one")
	}
	return path.Name(), nil
}

// Tag returns a Value for a tag or a part of one.
func Tag(target *string) Value {
	return Scalar(target, func(text string) (string, error) {
		if text == "" {
			return "", errors.New("is an empty tag; give a name or remove the option")
		}
		if strings.ContainsFunc(text, unicode.IsSpace) || strings.ContainsRune(text, '*') {
			return "", errors.New("a tag is literal text; remove spaces and *")
		}
		return text, nil
	})
}

// TagPrefix returns a Value for a tag's first part, with or without its closing dot.
func TagPrefix(target *string) Value {
	return Value{Set: func(items []string) error {
		return Tag(target).Set([]string{strings.TrimSuffix(items[0], ".")})
	}}
}

// Bool returns a Value for true/false, yes/no or on/off.
func Bool(target *bool) Value {
	return Scalar(target, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return false, errors.New("must be true or false (also yes/no, on/off)")
	})
}

// Int returns a Value for a whole number of at least least.
func Int(target *int, least int) Value {
	return Scalar(target, func(text string) (int, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("must be a whole number from %d to %d", least, math.MaxInt32)
		}
		return int(n), nil
	})
}

// Choice returns a Value for one of a few words.
func Choice(target *string, choices ...string) Value {
	return Scalar(target, func(text string) (string, error) { return ParseChoice(text, choices...) })
}

// ParseChoice reads one of a few words, in any case.
func ParseChoice(text string, choices ...string) (string, error) {
	text = strings.ToLower(text)
	if !slices.Contains(choices, text) {
		return "", fmt.Errorf("must be one of: %s", strings.Join(choices, ", "))
	}
	return text, nil
}

// Duration returns a Value for a length of time.
func Duration(target *time.Duration) Value { return Scalar(target, ParseDuration) }

const longestDuration = 3650 * 24 * time.Hour

var spacedUnit = regexp.MustCompile(` *([a-zµ]+) *`)

// ParseDuration reads 300ms, 45s, 1.5h, 1m30s, 1d or bare seconds.
func ParseDuration(text string) (time.Duration, error) {
	text = spacedUnit.ReplaceAllString(strings.ToLower(text), "$1")
	number, unit := text, time.Second
	if days, ok := strings.CutSuffix(text, "d"); ok {
		number, unit = days, 24*time.Hour
	}
	nanoseconds := math.NaN()
	if n, ok := record.ParseNumber([]byte(number)); ok {
		nanoseconds = math.Round(n.Float * float64(unit))
	} else if d, err := time.ParseDuration(text); err == nil {
		nanoseconds = float64(d)
	}
	if !(nanoseconds >= float64(time.Millisecond) && nanoseconds <= float64(longestDuration)) {
		return 0, errors.New("must be a duration from 1ms to 3650d, such as 300ms, 45s, 1.5h or 1d")
	}
	return time.Duration(nanoseconds), nil
}

// Size returns a Value for a number of bytes of at least 1K.
func Size(target *int) Value {
	return Scalar(target, func(text string) (int, error) {
		n, ok := ParseScaled(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(text), "b"), "i"))
		if !ok || n < 1<<10 || n > 1<<40 {
			return 0, errors.New("must be a size from 1K to 1T, such as 512K or 64M")
		}
		return int(n), nil
	})
}

// ParseScaled reads a number that may end in k, m, g or t, which are powers of 1024.
func ParseScaled(text string) (float64, bool) {
	scale := 1.0
	if text != "" {
		if power := strings.IndexByte("kmgt", text[len(text)-1]|0x20); power >= 0 {
			text, scale = text[:len(text)-1], math.Pow(1024, float64(power+1))
		}
	}
	n, ok := record.ParseNumber([]byte(text))
	return n.Float * scale, ok && !math.IsInf(n.Float*scale, 0)
}

// Field returns a Value for a field that the instance reads.
func Field(target **record.Field, fields *record.Fields) Value {
	return Scalar(target, func(text string) (*record.Field, error) { return fields.Parse(unquote(text)) })
}

// FieldList returns a Value for a list of fields that the instance reads.
func FieldList(target *[]*record.Field, fields *record.Fields) Value {
	return List(func(words []string) error {
		for _, word := range words {
			field, err := fields.Parse(word)
			if err != nil {
				return fmt.Errorf("%q is %w", word, err)
			}
			*target = append(*target, field)
		}
		return nil
	})
}

// DistinctNames checks that a result can show each field under its last name.
func (g *Given) DistinctNames(option string, fields []*record.Field, taken ...string) error {
	for _, field := range fields {
		if slices.Contains(taken, field.Name()) {
			return g.Errorf(option, "the result would have two fields called %q; remove or rename one", field.Name())
		}
		taken = append(taken, field.Name())
	}
	return nil
}
