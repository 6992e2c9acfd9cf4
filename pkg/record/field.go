package record

import (
	"cmp"
	"slices"
)

// Field is a Path that a Reader finds while it reads each record.
type Field struct {
	Path
	Source string // as the user wrote it
	// Option is the one that names the field, and Rule the expression that reads it, if one does.
	Option, Rule string
	Use          Use
	// InItems, if it is set, is a name that an expression reads in each item of the field. Such a field is only watched.
	InItems string
	// IntoLists makes a key that meets a list look into each of its items, and one value its own item 0, as in expressions.
	IntoLists bool
	// Counted says that an expression depends on how often an item of the field is repeated, as sum does.
	Counted bool
	// ComparedWith is the constant, or the list of them, with which an expression compares the field, or nil.
	ComparedWith Value

	name     string    // in results, if it is not the path's
	routes   []route   // through the body, in the order in which they are tried
	computed *Computed // what the path starts with, or nil
	inputOf  *Computed // or nil
	inside   Path      // the rest of the path, inside the computed value
	found    bool
	repeated *Error
	notUTF8  *Error
}

// Use says how surprising it is if no record has a field.
type Use uint8

// The uses of a field.
const (
	Needed   Use = iota // a key, count, weight or time
	Tested              // an expression reads it, and may be waiting for a rare one
	Unquoted            // an expression has it where text usually stands, as in level == error
	Optional            // records are not expected to have it
)

// Name is what a result calls the field's value.
func (f *Field) Name() string {
	if f.name != "" {
		return f.name
	}
	return f.Path.Name()
}

// NameInFull makes results call the field by its whole path: source_ip for $source['ip'].
func (f *Field) NameInFull() { f.name = f.Join("_") }

// Found reports whether any record has had the field when it was asked for it.
func (f *Field) Found() bool { return f.found }

// IsComputed reports whether the field is a computed one, or lies inside one.
func (f *Field) IsComputed() bool { return f.computed != nil }

// Computed returns that computed field, or nil.
func (f *Field) Computed() *Computed { return f.computed }

// route is one place in the body where a field may be: a slot that the Reader fills, and the path from there.
type route struct {
	slot      int
	rest      Path
	unlessMap bool // the routes before it have looked inside a map
}

// Computed is a field that is worked out from the record.
type Computed struct {
	Name string
	// Compute is called at most once for a record, and what it returns is copied.
	Compute func(*Record) Value
	// Inputs is what it reads. A record that has Given, if that is set, needs no computing.
	Inputs []*Field
	Given  *Field
	// Type is what later expressions may know of its values.
	Type any
}

// nameSet is a few names, which most other names are told from by their length alone.
type nameSet struct {
	names   []string
	lengths uint64 // bit n%64 is set if a name has length n
}

func (s *nameSet) add(name string) (index int, isNew bool) {
	if known := slices.Index(s.names, name); known >= 0 {
		return known, false
	}
	s.names = append(s.names, name)
	s.lengths |= 1 << (len(name) % 64)
	return len(s.names) - 1, true
}

// index returns the name's place in the set, or -1.
func (s *nameSet) index(name []byte) int {
	if s.lengths&(1<<(uint(len(name))%64)) != 0 {
		for i, known := range s.names {
			if known == string(name) {
				return i
			}
		}
	}
	return -1
}

// level is the keys that are wanted from one map.
type level struct {
	nameSet
	keys []wantedKey // by the index of the name
}

type wantedKey struct {
	slot   int
	nested *level // nil if nothing is wanted from inside the value
}

// Fields is every field that one instance reads, so that a single pass over a
// record finds them all. The zero value is ready.
type Fields struct {
	// MessageKey is the field that has a record's message, or nil for the usual names. It is one
	// of these fields, and may be set before or after the expressions that read the message are compiled.
	MessageKey *Field
	// Option is given to the fields that are added next.
	Option string

	all, forgotten []*Field
	computed       []*Computed
	top            level
	slots          int
	inJSON         nameSet // every key that a path may look for in JSON text
	opener         *Reader
}

// Parse adds the field that source spells.
func (fs *Fields) Parse(source string) (*Field, error) {
	path, err := ParsePath(source)
	if err != nil {
		return nil, err
	}
	return fs.Add(source, path), nil
}

// Add adds a field. All are added before the first record is read.
func (fs *Fields) Add(source string, path Path) *Field {
	field := &Field{Path: path, Source: source, Option: fs.Option}
	field.repeated = field.NewError("repeated_key", "occurs more than once; the last is used")
	field.notUTF8 = field.NewError("invalid_utf8", "is not valid UTF-8; its bytes are used as they are")
	fs.all = append(fs.all, field)
	if path[0].Tag {
		return field
	}
	fs.wantInJSON(path)
	for key, rest := range path.firstKeys() {
		if i := slices.Index(fs.ComputedNames(), key); i >= 0 {
			field.computed, field.inside = fs.computed[i], rest
			return field
		}
	}
	for key, rest := range path.firstKeys() {
		field.routes = append(field.routes, fs.routesFrom(key, rest)...)
	}
	return field
}

// AddOptional adds a field that records are not expected to have.
func (fs *Fields) AddOptional(source string, path Path) *Field {
	field := fs.Add(source, path)
	field.Use = Optional
	return field
}

// routesFrom lets the Reader find a path's first two keys. It has to cross that map anyway.
func (fs *Fields) routesFrom(key string, rest Path) (routes []route) {
	outer := fs.want(&fs.top, key)
	if len(rest) == 0 || rest[0].Index >= 0 {
		return []route{{slot: outer.slot, rest: rest}}
	}
	outer.nested = cmp.Or(outer.nested, &level{})
	for inner, after := range rest.firstKeys() {
		routes = append(routes, route{slot: fs.want(outer.nested, inner).slot, rest: after})
	}
	return append(routes, route{slot: outer.slot, rest: rest, unlessMap: true})
}

func (fs *Fields) want(in *level, key string) *wantedKey {
	index, isNew := in.add(key)
	if isNew {
		in.keys = append(in.keys, wantedKey{slot: fs.slots})
		fs.slots++
	}
	return &in.keys[index]
}

// wantInJSON notes each key that may follow the path's first one.
func (fs *Fields) wantInJSON(path Path) {
	for i, step := range path {
		for start := range len(step.Key) + 1 {
			if start == 0 && i > 0 || start > 0 && step.Dotted && step.Key[start-1] == '.' {
				tail := Path{{Key: step.Key[start:], Dotted: step.Dotted}}
				for key := range tail.firstKeys() {
					fs.inJSON.add(key)
				}
			}
		}
	}
}

// Define adds a computed field, which the fields that are added later find under its name.
func (fs *Fields) Define(c *Computed) {
	fs.computed = append(fs.computed, c)
	for _, input := range c.Inputs {
		input.inputOf = c
	}
}

// ComputedNames returns the names that Define was given.
func (fs *Fields) ComputedNames() (names []string) {
	for _, c := range fs.computed {
		names = append(names, c.Name)
	}
	return names
}

// All returns the fields, in the order in which they were added.
func (fs *Fields) All() []*Field { return fs.all }

// Used returns those that options read, themselves or through a computed field that no record has been Given. fs may be nil.
func (fs *Fields) Used() (used []*Field) {
	if fs == nil {
		return nil
	}
	worked := map[*Computed]bool{nil: true}
	for _, f := range slices.Backward(slices.Concat(fs.all, fs.forgotten)) { // each reads only those before it
		if c := f.computed; worked[f.inputOf] {
			used, worked[c] = append(used, f), c == nil || c.Given == nil || !c.Given.found
		}
	}
	slices.Reverse(used)
	return used
}

// Open reads an entry that was held, so that Get finds its fields as it did on arrival.
// The entry needs its tag and group. The record borrows it, and is valid until the next Open.
func (fs *Fields) Open(e *Entry) *Record {
	if fs.opener == nil {
		fs.opener = NewReader(fs)
	}
	return fs.opener.open(e)
}

// Forget leaves all but the first n fields out of All. They can still be read, and are Used until the next Forget.
func (fs *Fields) Forget(n int) {
	fs.forgotten = slices.Clone(fs.all[n:])
	fs.all = slices.Delete(fs.all, n, len(fs.all))
}
