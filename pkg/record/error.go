package record

import "fmt"

// Error is one kind of bad record. Each is made once and compared by identity,
// so a flood of bad records allocates nothing, and none can quote a record.
type Error struct {
	Code    string // for programs: missing_field, not_a_number, …
	Message string
}

func (f *Error) Error() string { return f.Message }

// NewError returns a new kind of error whose message names the field.
func (f *Field) NewError(code, cause string) *Error {
	return &Error{code, fmt.Sprintf("field %q %s", f.Source, cause)}
}

// Errors of entries that are not records.
var (
	ErrCut     = &Error{"cut_chunk", "a chunk is cut short or is not msgpack; the rest of it passes through unread"}
	ErrShape   = &Error{"not_a_record", "an entry is not [[time, metadata], body] or [time, body]; it passes through unread"}
	ErrNotMap  = &Error{"not_a_map", "a record's body is not a map; it passes through unread"}
	ErrTooDeep = &Error{"too_deep", fmt.Sprintf("a record is nested more than %d deep; it passes through unread", MaxDepth)}
)
