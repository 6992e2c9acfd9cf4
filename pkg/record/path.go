package record

import (
	"errors"
	"strconv"
	"strings"
)

// Step is one level of a Path: a map's key, or an array's index if Index ≥ 0.
type Step struct {
	Key   string
	Index int
}

// KeyStep returns the step into a map's key.
func KeyStep(key string) Step { return Step{key, -1} }

// Path leads from a record's body to a value. Its first step is a key.
type Path []Step

var errPathSyntax = errors.New("not a field; write name, $name['key'][0] or $.name.key")

// ParsePath reads a top-level name, Fluent Bit's $user['name'] and $items[0],
// or Fluentd's $.user.name and $['user']['name'].
func ParsePath(source string) (Path, error) {
	rest, isAccessor := strings.CutPrefix(source, "$")
	if source == "" || isAccessor && rest == "" {
		return nil, errPathSyntax
	}
	if !isAccessor {
		return Path{KeyStep(source)}, nil
	}
	var path Path
	if rest[0] != '.' && rest[0] != '[' {
		name, _, _ := strings.Cut(rest, "[")
		path, rest = Path{KeyStep(name)}, rest[len(name):]
	}
	for rest != "" {
		step, after, ok := cutStep(rest)
		if !ok {
			return nil, errPathSyntax
		}
		path, rest = append(path, step), after
	}
	if path[0].Index >= 0 {
		return nil, errPathSyntax
	}
	return path, nil
}

func cutStep(s string) (step Step, rest string, ok bool) {
	switch {
	case s[0] == '.':
		end := 1 + strings.IndexAny(s[1:]+".", ".[")
		return KeyStep(s[1:end]), s[end:], end > 1
	case strings.HasPrefix(s, "['"), strings.HasPrefix(s, `["`):
		key, rest, ok := strings.Cut(s[2:], s[1:2]+"]")
		return KeyStep(key), rest, ok
	case s[0] == '[':
		digits, rest, ok := strings.Cut(s[1:], "]")
		index, err := strconv.ParseUint(digits, 10, 31)
		return Step{Index: int(index)}, rest, ok && err == nil
	}
	return Step{}, "", false
}

// Name is what a result calls the path's value: the last key, with any indexes
// after it, so $user['name'] is name and $items[0] is items_0.
func (p Path) Name() string {
	last := p[len(p)-1]
	if last.Index < 0 {
		return last.Key
	}
	return p[:len(p)-1].Name() + "_" + strconv.Itoa(last.Index)
}

// Lookup returns the value at the path, or nil if it is missing or null.
func (p Path) Lookup(body Value) Value {
	value, _ := p.follow(body)
	return value
}

// follow also reports whether a key on the way was repeated. The last one
// wins, as it does for Fluent Bit's own record accessor.
func (p Path) follow(from Value) (value Value, repeated bool) {
	for _, step := range p {
		var found Value
		if step.Index < 0 {
			for key, candidate := range from.Pairs() {
				if key.Is(step.Key) {
					found, repeated = candidate, repeated || found != nil
				}
			}
		} else {
			remaining := step.Index
			for item := range from.Items() {
				remaining--
				if remaining < 0 {
					found = item
					break
				}
			}
		}
		from = found
	}
	if from.Kind() == Missing {
		return nil, repeated
	}
	return from, repeated
}
