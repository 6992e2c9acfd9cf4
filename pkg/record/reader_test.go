package record_test

import (
	"fmt"
	"strings"
	"testing"

	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

func keyField(fields *record.Fields, name string) *record.Field {
	return fields.Add(name, record.Path{record.KeyStep(name)})
}

func TestEveryHeaderGivesItsTime(t *testing.T) {
	const extension = "\xd7\x00\x83\xad\x19\x80\x00\x00\x00\x07" // past 2038, and no group marker
	for stamp, want := range map[string]int64{
		extension: 2209159552e9 + 7, "\xce\x83\xad\x19\x80": 2209159552e9,
		recordtest.Pack(`1700000000.123`): 1700000000123e6, "\xff": 0,
	} {
		for _, header := range []string{"\x92" + stamp, "\x92\x92" + stamp + "\x80", "\x92\x92" + stamp + "\x81\xa1m\x01"} {
			r := recordtest.First(nil, header+"\x80")
			if r.Malformed != nil || r.Timestamp() != want || string(r.Header()) != header {
				t.Errorf("%x: time %d, header %x, %v; want %d", header, r.Timestamp(), r.Header(), r.Malformed, want)
			}
		}
	}
}

func TestFieldsStayWithTheirRecordsAcrossBlocks(t *testing.T) {
	var fields record.Fields
	n := keyField(&fields, "n")
	var chunk strings.Builder
	const records = 2500
	for i := range records {
		chunk.WriteString(recordtest.GroupStart(`{"n":-1}`) + recordtest.Entries(fmt.Sprintf(`{"n":%d}`, i), `{}`) + recordtest.GroupEnd)
	}
	seen := 0
	record.NewReader(&fields).Records(nil, []byte(chunk.String()), func(r *record.Record) {
		if got, ok := r.Get(n).Number(); ok != (seen%2 == 0) || ok && got.Int != int64(seen/2) {
			t.Fatalf("record %d has n = %v %v", seen, got, ok)
		}
		seen++
	})
	if seen != 2*records {
		t.Errorf("read %d records, want %d", seen, 2*records)
	}
}

func TestAFieldIsReplacedNotRepeated(t *testing.T) {
	r := recordtest.First(nil, recordtest.Entries(`{"w":1,"a":2,"w":3}`))
	if got, want := string(r.AppendWithField(nil, "w", valueOf(`9`))), recordtest.Header+"\x82\xa1a\x02\xa1w\x09"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// readTwoFields returns a function that reads a chunk of typical records, and the chunk's size.
func readTwoFields(tb testing.TB, records int) (read func(), size int) {
	var fields record.Fields
	status, level := keyField(&fields, "status"), keyField(&fields, "level")
	reader, chunk := record.NewReader(&fields), []byte(strings.Repeat(recordtest.Entries(recordtest.AccessLog), records))
	var key []byte
	visit := func(r *record.Record) {
		if n, _ := r.Get(status).Number(); n.Int != 503 {
			tb.Fatalf("status is %v", n)
		}
		key = r.Get(level).AppendKey(key[:0])
	}
	return func() { reader.Records(nil, chunk, visit) }, len(chunk)
}

func TestReadingAllocatesNothing(t *testing.T) {
	read, _ := readTwoFields(t, 2000)
	if allocations := testing.AllocsPerRun(3, read); allocations > 0 {
		t.Errorf("%v allocations a chunk", allocations)
	}
}

func BenchmarkReader(b *testing.B) {
	const records = 1000
	read, size := readTwoFields(b, records)
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		read()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
}
