package record

import "fmt"

// Flaw is one kind of bad record. Each is made once and compared by identity,
// so a flood of bad records allocates nothing, and none can quote a record.
type Flaw struct {
	Code    string // for programs: missing_field, not_a_number, …
	Message string
}

func (f *Flaw) Error() string { return f.Message }

// Flaw returns a new kind of flaw whose message names the field.
func (f *Field) Flaw(code, cause string) *Flaw {
	return &Flaw{code, fmt.Sprintf("field %q %s", f.Source, cause)}
}

// Flaws of entries that are not records.
var (
	ErrCut     = &Flaw{"cut_chunk", "a chunk is cut short or is not msgpack; the rest of it goes on unread"}
	ErrShape   = &Flaw{"not_a_record", "an entry is not [[time, metadata], body] or [time, body]; it goes on unread"}
	ErrNotMap  = &Flaw{"not_a_map", "a record's body is not a map; it goes on unread"}
	ErrTooDeep = &Flaw{"too_deep", fmt.Sprintf("a record is nested more than %d deep; it goes on unread", MaxDepth)}
)
