package record_test

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weir/pkg/proptest"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

// Few names and few values, so that records often share a value, have it under another name, or repeat a key.
func drawBody(t *rapid.T) string {
	names := rapid.SampledFrom([]string{`"a":`, `"a":`, `"b":`, `"other":`})
	values := rapid.SampledFrom([]string{
		`1`, `"text"`, `{}`, `{"x":1}`, `{"x":1,"y":{"x":2}}`, `{"x":1,"x":3}`, `{"y":[4,{"x":5}]}`, `[{"x":1}]`,
		strings.Repeat("[", 40) + strings.Repeat("]", 40),
	})
	pairs := make([]string, rapid.IntRange(0, 11).Draw(t, "pairs"))
	for i := range pairs {
		pairs[i] = names.Draw(t, "name") + values.Draw(t, "value")
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

func TestARecordIsReadTheSameWhateverCameBefore(t *testing.T) {
	var all record.Fields
	for _, source := range []string{"a.x", "a.y", "b.y.x", "b"} {
		if _, err := all.Parse(source); err != nil {
			t.Fatal(err)
		}
	}
	reader := record.NewReader(&all)
	proptest.Check(t, func(t *rapid.T) {
		kinds := rapid.SliceOfN(rapid.Custom(drawBody), 1, 3).Draw(t, "kinds")
		bodies := rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 8).Draw(t, "bodies")
		var read []string
		reader.Records(nil, []byte(recordtest.Entries(bodies...)), func(r *record.Record) {
			body := bodies[len(read)]
			read = append(read, body)
			alone := recordtest.First(&all, recordtest.Entries(body))
			if !bytes.Equal(r.Raw, alone.Raw) || r.DeeperThan(record.HostMaxDepth) != alone.DeeperThan(record.HostMaxDepth) {
				t.Fatalf("the last of %s is read as %x", read, r.Raw)
			}
			for _, field := range all.All() {
				r.Err, alone.Err = nil, nil
				if got, want := r.Get(field), alone.Get(field); !bytes.Equal(got, want) || r.Err != alone.Err {
					t.Fatalf("%s in the last of %s: got %x (%v), want %x (%v)", field.Source, read, got, r.Err, want, alone.Err)
				}
			}
		})
		if len(read) != len(bodies) {
			t.Fatalf("read %d records of %d", len(read), len(bodies))
		}
	})
}
