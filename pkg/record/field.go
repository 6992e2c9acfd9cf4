package record

import "slices"

// Field is a Path that a Reader finds while it reads each record.
type Field struct {
	Path
	Source   string // as the user wrote it
	slot     int
	repeated *Error
	notUTF8  *Error
}

// Fields is every field that one instance reads, so that a single pass over a
// record finds them all. The zero value is ready.
type Fields struct {
	names   []string // top-level names, by slot
	lengths uint64   // bit n%64 is set if a name has length n: most keys are ruled out by it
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
	name := path[0].Key
	slot := slices.Index(fs.names, name)
	if slot < 0 {
		slot = len(fs.names)
		fs.names = append(fs.names, name)
		fs.lengths |= 1 << (len(name) % 64)
	}
	field := &Field{Path: path, Source: source, slot: slot}
	field.repeated = field.NewError("repeated_key", "occurs more than once; the last is used")
	field.notUTF8 = field.NewError("invalid_utf8", "is not valid UTF-8; its bytes are used as they are")
	return field
}
