package e2e

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/record"
	. "weir/test/flbtest"
)

func TestBodiesThatAreNotMapsGoOnAndHarmNoOtherRecord(t *testing.T) {
	p, flb, client := startWith(t,
		Filter("numeric_counter", "count_key ms", "pattern1 any 0", longInterval, "stats_dir stats", "id count"),
		Output("stdout", "match app", "format json_lines", "json_date_key false"))
	client.SendJSON("app", `{"ms":1}`, `"text"`, `[1]`, `{"ms":2}`)
	client.SendJSON("app", `{"next":1}`)
	flb.Stop()
	wantEqual(t, "counted", p.Output().Sum("app_any_count"), 2)
	wantEqual(t, "errors", columnSum(t, p, "count.ERRORS"), 2)
	wantJSON(t, p.Output().Tagged("app").Sorted(), `"text"`, `[1]`, `{"ms":1}`, `{"ms":2}`, `{"next":1}`)
	// An output that decodes a chunk gives up at its first bad entry.
	wantEqual(t, "what stdout shows", strings.Join(slices.Sorted(strings.Lines(flb.Stdout())), ""), "{\"ms\":1}\n{\"ms\":2}\n{\"next\":1}\n")
}

func TestBadInputLosesNothing(t *testing.T) {
	t.Parallel()
	header := record.AppendHeader(nil, 1e9)
	withKey := func(value string) []byte { return slices.Concat(header, []byte("\x81\xa1k"+value)) }
	tenMegabytes := Chunk(time.Now(), `{"k":2,"x":"`+strings.Repeat("x", 10<<20)+`"}`)
	for name, c := range map[string]struct {
		entry   []byte
		options string
		message string
	}{
		"a cut chunk":            {withKey("\xa9abc"), "", "a chunk is cut short"},
		"a length of gigabytes":  {withKey("\xdb\xff\xff\xff\xffabc"), "", "a chunk is cut short"},
		"deep nesting":           {withKey(strings.Repeat("\x91", 200) + "\x01"), "", "nested more than 128 deep"},
		"too deep for a result":  {withKey(strings.Repeat("\x91", 30) + "\x01"), "", "too deep for Fluent Bit to read it inside a result"},
		"ten megabytes":          {tenMegabytes, "", "too large to buffer, at over max_size"},
		"ten of max_memory's 16": {tenMegabytes, "max_memory 16M\nmax_size 16M", "too large to buffer, at over half of max_memory"},
	} {
		t.Run(name, func(t *testing.T) {
			p, flb, client := startWith(t, Filter("transaction", "group_by k", "end last true", c.options), Output("stdout"))
			unused := Chunk(time.Unix(1, 0), `{}`) // Fluent Bit discards a chunk in which it can decode nothing
			client.Send("app", Chunk(time.Unix(1, 0), `{"k":1}`), unused, c.entry)
			client.Send("app", Chunk(time.Unix(1, 0), `{"k":1,"last":true}`))
			flb.Stop()
			wantEqual(t, "the neighbours' result", strings.Contains(flb.Stdout(), `"recs"=>[{"k"=>1}, {"k"=>1, "last"=>true}]`), true)
			wantEqual(t, "the bad entry goes on byte for byte", bytes.Contains(p.Chunks()["app"], c.entry), true)
			wantLogged(t, flb, c.message)
		})
	}
}

func TestOddValuesAreUsedAndLoggedAtALimitedRate(t *testing.T) {
	p, flb, client := startWith(t, Filter("numeric_counter", "count_key n", "group_by g", "pattern1 low 0 5", "aggregate all",
		longInterval, "stats_dir stats", "id count"))
	header := string(record.AppendHeader(nil, 1e9))
	chunk := []byte(strings.Repeat(header+"\x81\xa1n\xcb\x7f\xf8\x00\x00\x00\x00\x00\x00"+ // NaN
		header+"\x82\xa1n\x09\xa1n\x01"+ // a repeated key
		header+"\x82\xa1n\x01\xa1g\xa2\xff\xfe", 1000)) // invalid UTF-8
	client.Send("app", chunk)
	flb.Stop()
	wantEqual(t, "the records go on byte for byte", bytes.Equal(p.Chunks()["app"], chunk), true)
	wantEqual(t, "low", p.Output().Sum("low_count"), 2000)
	wantEqual(t, "unmatched", p.Output().Sum("unmatched_count"), 1000)
	wantEqual(t, "errors", columnSum(t, p, "count.ERRORS"), 3000)
	for _, cause := range []string{`"n" is not a number`, `"n" occurs more than once`, `"g" is not valid UTF-8`} {
		wantEqual(t, "lines about "+cause, strings.Count(flb.Log(), cause), 2) // the first, and the count at exit
	}
}
