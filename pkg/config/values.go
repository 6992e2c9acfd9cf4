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

	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// Scalar returns a Value that takes one item.
func Scalar[T any](target *T, parse func(string) (T, error)) Value {
	return Value{Type: "string", Set: func(items []string) (err error) {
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
	return Value{Type: "list", Repeats: true, Set: func(items []string) error {
		var words []string
		for _, item := range items {
			split := Words(withoutBrackets(item))
			if len(items) > 1 && len(split) > 1 && !endsInNumber(split) {
				split = []string{item} // a name with a space, in a YAML list
			}
			words = append(words, split...)
		}
		if len(words) == 0 {
			return errEmptyList
		}
		return set(words)
	}}
}

var errEmptyList = errors.New("is an empty list; give a value or remove the option")

func endsInNumber(words []string) bool {
	_, ok := ParseScaled(words[len(words)-1])
	return ok
}

// ParseRegex reads a regular expression, which may stand in quotes, or between slashes as /re/ or /re/i.
func ParseRegex(text string) (record.Pattern, error) {
	source, _ := record.CutSlashes(Unquote(text))
	return record.CompilePattern(source)
}

// AnyText is the parser for text that needs no checking.
func AnyText(text string) (string, error) { return text, nil }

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
	}).typed("boolean")
}

var share = regexp.MustCompile(`^(?:[\d.]+ *%|0?\.\d+|1 *(?:/|:|in) *\d+)$`)

// Int returns a Value for a whole number of at least least.
func Int(target *int, least int) Value {
	return Scalar(target, func(text string) (int, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil && share.MatchString(text) {
			return 0, errors.New("must be a whole number, not a share; for one record in 10, which is 10%, write 10")
		}
		if _, isDuration := functions.Seconds([]byte(text)); isDuration && strings.ContainsAny(text, "smh") {
			return 0, errors.New("must be a whole number, not a length of time")
		}
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("must be a whole number from %d to %d", least, math.MaxInt32)
		}
		return int(n), nil
	}).typed("integer")
}

// Choice returns a Value for one of a few words.
func Choice(target *string, choices ...string) Value {
	return Scalar(target, func(text string) (string, error) { return ParseChoice(text, choices...) }).typed("choice")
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
func Duration(target *time.Duration) Value { return Scalar(target, ParseDuration).typed("duration") }

const longestDuration = 3650 * 24 * time.Hour

// ParseDuration reads 300ms, 45s, 5min, 1.5h, 1m30s, 2 days or bare seconds.
func ParseDuration(text string) (time.Duration, error) {
	seconds, _ := functions.Seconds([]byte(strings.ToLower(text)))
	nanoseconds := math.Round(seconds * 1e9)
	if strings.Contains(text, ":") { // 1:30 may be minutes or hours
		nanoseconds = 0
	}
	if nanoseconds < float64(time.Millisecond) || nanoseconds > float64(longestDuration) {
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
	}).typed("size")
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
