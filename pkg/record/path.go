package record

import (
	"errors"
	"iter"
	"strconv"
	"strings"
)

// Step is one level of a Path: a map's key, or an array's index if Index ≥ 0.
type Step struct {
	Key   string
	Index int
	// Dotted keys also find nested values: a.b is the key "a.b", or else b inside a.
	Dotted bool
	// Tag marks the first step of $TAG and $TAG[n].
	Tag bool
}

// KeyStep returns the step into exactly this key of a map.
func KeyStep(key string) Step { return Step{Key: key, Index: -1} }

// DottedStep returns the step into a key whose dots may also stand for nesting.
func DottedStep(key string) Step { return Step{Key: key, Index: -1, Dotted: true} }

// Path leads from a record's body to a value. Its first step is a key.
type Path []Step

var errPathSyntax = errors.New("not a field; write name, $name['key'][0] or $.name.key")

// ParsePath reads name and user.name, Fluent Bit's $user['name'], $items[0] and $TAG[1],
// or Fluentd's $.user.name and $['user']['name'].
func ParsePath(source string) (Path, error) {
	rest, isAccessor := strings.CutPrefix(source, "$")
	if source == "" || isAccessor && rest == "" {
		return nil, errPathSyntax
	}
	if !isAccessor {
		return Path{DottedStep(source)}, nil
	}
	var path Path
	if rest[0] != '.' && rest[0] != '[' {
		name, _, _ := strings.Cut(rest, "[")
		path, rest = Path{DottedStep(name)}, rest[len(name):]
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
	path[0].Tag = path[0] == DottedStep("TAG") && (len(path) == 1 || len(path) == 2 && path[1].Index >= 0)
	return path, nil
}

func cutStep(s string) (step Step, rest string, ok bool) {
	switch {
	case s[0] == '.':
		end := 1 + strings.IndexAny(s[1:]+".", ".[")
		return KeyStep(s[1:end]), s[end:], end > 1
	case strings.HasPrefix(s, "['"), strings.HasPrefix(s, `["`):
		quote := s[1:2]
		key, rest, ok := strings.Cut(s[2:], quote+"]")
		return KeyStep(strings.ReplaceAll(key, quote+quote, quote)), rest, ok // Fluent Bit doubles a quote in a key
	case s[0] == '[':
		digits, rest, ok := strings.Cut(s[1:], "]")
		index, err := strconv.ParseUint(digits, 10, 31)
		return Step{Index: int(index)}, rest, ok && err == nil
	}
	return Step{}, "", false
}

// Name is the path's last key, with any indexes after it, so $user['name'] is
// name, $items[0] is items_0, and user.name is user.name.
func (p Path) Name() string {
	last := p[len(p)-1]
	if last.Index < 0 {
		return last.Key
	}
	return p[:len(p)-1].Name() + "_" + strconv.Itoa(last.Index)
}

// Join returns the path's keys and indexes with a separator between them.
func (p Path) Join(separator string) string {
	parts := make([]string, len(p))
	for i, step := range p {
		parts[i] = step.Key
		if step.Index >= 0 {
			parts[i] = strconv.Itoa(step.Index)
		}
	}
	return strings.Join(parts, separator)
}

// firstKeys yields each key that the path may start with, longest first, and the path from there on.
func (p Path) firstKeys() iter.Seq2[string, Path] {
	return func(yield func(string, Path) bool) {
		key := p[0].Key
		if !yield(key, p[1:]) || !p[0].Dotted {
			return
		}
		for dot := len(key) - 1; dot >= 0; dot-- {
			if key[dot] == '.' && !yield(key[:dot], append(Path{DottedStep(key[dot+1:])}, p[1:]...)) {
				return
			}
		}
	}
}

// Splits yields each way to cut the path in two: between its steps, and at each dot of a dotted key.
func (p Path) Splits() iter.Seq2[Path, Path] {
	return func(yield func(start, rest Path) bool) {
		for i := range p {
			for key, rest := range p[i:].firstKeys() {
				last := p[i]
				last.Key = key
				if len(rest) > 0 && !yield(append(p[:i:i], last), rest) {
					return
				}
			}
		}
	}
}

// Lookup returns the value at the path inside a plain value, or nil if it is missing or null.
// A record's fields are read with Record.Get, which looks in more places.
func (p Path) Lookup(from Value) Value {
	var plain search
	return plain.find(from, p)
}

// LookupThroughJSON is Lookup that also leads into text that is a JSON object, and into each
// item of a list, as in an expression. It appends what it makes on the way to room.
func (p Path) LookupThroughJSON(from Value, room *[]byte) Value {
	s := search{room: room, intoLists: true}
	return s.find(from, p)
}
