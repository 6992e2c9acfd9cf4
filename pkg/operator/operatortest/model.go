package operatortest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Field is one field of an Object. Its value is JSON.
type Field struct{ Name, Value string }

// Object is a JSON object that keeps its order.
type Object []Field

// Get returns a field's value, or "" if it is missing or null.
func (o Object) Get(name string) string {
	at := slices.IndexFunc(o, func(f Field) bool { return f.Name == name })
	if at < 0 || o[at].Value == "null" {
		return ""
	}
	return o[at].Value
}

// Key returns what a field is as a key, or "" if it is missing.
func (o Object) Key(name string) string { return KeyOf(o.Get(name)) }

// KeyOf returns what a JSON value is as a key, for the values that scenarios use.
func KeyOf(value string) string {
	if text, err := strconv.Unquote(value); err == nil {
		return text
	}
	return strings.TrimSuffix(value, ".0")
}

// Number returns a field's number, which may be written as text.
func (o Object) Number(name string) (float64, bool) {
	n, err := strconv.ParseFloat(o.Key(name), 64)
	return n, err == nil
}

// Weight returns how many records a field says that this one stands for.
func (o Object) Weight(name string) float64 {
	if n, ok := o.Number(name); ok && n >= 0 {
		return n
	}
	return 1
}

// With returns a copy that ends with the field, in place of any of that name.
func (o Object) With(name string, value any) Object {
	others := slices.DeleteFunc(slices.Clone(o), func(f Field) bool { return f.Name == name })
	return append(others, Field{name, fmt.Sprint(value)})
}

func (o Object) String() string {
	var pairs []string
	for _, f := range o {
		pairs = append(pairs, strconv.Quote(f.Name)+":"+f.Value)
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// List returns the values as a JSON list.
func List[V any](values []V) string {
	var items []string
	for _, value := range values {
		items = append(items, fmt.Sprint(value))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// Input is a record as a Model sees it. Its times are since Epoch.
type Input struct {
	Object
	Tag                       string
	Arrived, Stamp, EventTime time.Duration
	// Excluded is set where the condition does not hold.
	Excluded bool
	// TimeField is set where the instance reads the event time from the body.
	TimeField bool
}

// computedKey is a computed field that scenarios may use in place of the field k.
const computedKey = "either"

// Get returns the value of a field, which may be a computed one.
func (in Input) Get(name string) string {
	if name == computedKey {
		return cmp.Or(in.Object.Get("k"), in.Object.Get("other"))
	}
	return in.Object.Get(name)
}

// Identifier returns what a field is as the key of a group, or "" if it has no value.
func (in Input) Identifier(name string) string {
	key := KeyOf(in.Get(name))
	if key == "-" || key == zeroID {
		return ""
	}
	return key
}

const zeroID = "0000000000000000"

// WithOffsets returns a result with the _offsets that its members give it, if any.
func (o Object) WithOffsets(stamp time.Duration, members []Input) Object {
	var offsets []int64
	for _, member := range members {
		offsets = append(offsets, (member.Stamp - stamp).Milliseconds())
	}
	if members[0].TimeField || slices.Min(offsets) == 0 && slices.Max(offsets) == 0 {
		return o
	}
	return o.With("_offsets", List(offsets))
}

// Span returns the earliest and the latest event time of some records.
func Span(inputs []Input) (earliest, latest time.Duration) {
	byTime := func(a, b Input) int { return cmp.Compare(a.EventTime, b.EventTime) }
	return slices.MinFunc(inputs, byTime).EventTime, slices.MaxFunc(inputs, byTime).EventTime
}

// Model is an operator's documented behaviour, written plainly and with none of its code.
type Model interface {
	// Tick is called before each record and before the stop.
	Tick(now time.Duration)
	Record(in Input)
	Stop()
	// Verify checks what really left against what the model says.
	Verify(t T, got []Output)
}

// Expected is what a Model says must leave. Models embed it.
type Expected struct {
	Now  time.Duration
	Want []Output
	uses int
}

// Use is when a model's group was last used. Groups embed it.
type Use struct {
	Seen  time.Duration
	order int
}

func (u *Use) place() int { return u.order }

// Touch makes a group the most recently used.
func (e *Expected) Touch(u *Use) {
	e.uses++
	*u = Use{e.Now, e.uses}
}

// ByUse returns a copy of the groups, with the least recently used first.
func ByUse[G interface{ place() int }](groups []G) []G {
	return slices.SortedFunc(slices.Values(groups), func(a, b G) int { return a.place() - b.place() })
}

// Pass expects a record to go on unchanged.
func (e *Expected) Pass(in Input) { e.Emit(in.Tag, in.Stamp, in.Object) }

// Emit expects a result.
func (e *Expected) Emit(tag string, stamp time.Duration, body Object) {
	e.Want = append(e.Want, Output{Left: e.Now, Stamp: stamp, Tag: tag, JSON: body.String()})
}

// Verify wants exactly what is expected, at its time, and in order within each tag.
func (e *Expected) Verify(t T, got []Output) {
	t.Helper()
	byTag := func(a, b Output) int { return strings.Compare(a.Tag, b.Tag) }
	describe := func(outputs []Output) string { return Describe(slices.SortedStableFunc(slices.Values(outputs), byTag)) }
	if got, want := describe(got), describe(e.Want); got != want {
		t.Fatalf("got:\n%swant:\n%s", got, want)
	}
}
