package transaction

import (
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

// joined returns the fields after the status, in the result of some records.
func joined(t *testing.T, options string, records ...string) string {
	t.Helper()
	in := ot.Start(t, Definition, "group_by $TAG; "+options)
	in.Feed("a", records...)
	in.Wait(time.Minute)
	if in.Problems() != "" {
		t.Errorf("%s: logged %q", options, in.Problems())
	}
	return strings.TrimSuffix(strings.TrimPrefix(strings.Join(ot.Lines(in.Take()), "\n"), `a {"complete":true,"duration":0,`), "}")
}

func TestMerging(t *testing.T) {
	for _, c := range []struct{ options, records, want string }{
		{"merge1 v sum", `{"v":0}`, `"v":0.0`},
		{"merge1 v sum", `{"v":0} {"v":"0.25"}`, `"v":0.25`},
		{"merge1 v min; field1 most v; merge2 most max", `{"v":"900"} {"v":1000} {"v":"-"} {"v":20}`, `"v":20.0,"most":1000.0`},
		{"merge1 v max", `{"v":"-","w":1}`, `"w":1`},
		{"merge1 v max", `{"v":"WARN"} {"v":"error"} {"v":"info"}`, `"v":"error"`},
		{"merge1 v min", `{"v":"2026-01-01T09:00:00Z"} {"v":"2026-01-01T10:00:00+02:00"}`, `"v":"2026-01-01T10:00:00+02:00"`},
		{"merge1 v unique", `{"v":7} {"v":"a"} {"v":"7"} {} {"v":"a"}`, `"v":[7,"a"]`},
		{"merge1 v concat", `{"v":"ab"} {"v":1} {"v":"c"}`, `"v":"ab1c"`},
		{"merge1 v concat", `{"v":[1,2]} {"v":3} {"v":[]} {"v":[[4]]}`, `"v":[1,2,3,[4]]`},
		{"merge1 h.ms sum; merge2 h last", `{"h":{"ms":1}} {"h.ms":2} {"h":{"ms":4}}`, `"h":{"ms":4},"h.ms":7.0`},
		{"merge1 $h['ms'] max; merge2 h first", `{"h":{"ms":1},"ms":9} {"h":{"ms":4}}`, `"h":{"ms":1},"recs_ms":9,"ms":4.0`},
		{"merge1 $h['ms'] max; merge2 * first; merge3 ms sum", `{"h":{"ms":1},"ms":9} {"h":{"ms":4}}`, `"h":{"ms":1},"ms":9.0,"h_ms":4.0`},
		{"merge1 log.ms sum; merge2 log last", `{"log":"{\"ms\":1}"} {"log":"{\"ms\":2}"}`, `"log":"{\"ms\":2}","log.ms":3.0`},
		{"merge1 * last; merge2 a list", `{"a":1,"b":1} {"a":1,"b":2}`, `"a":[1,1],"b":2`},
		{"merge1 * sum", `{"id":"x","n":1} {"id":"x","n":2}`, `"id":"x","n":3.0`},
		{"merge1 * list", `{"kubernetes":{"p":1}} {"kubernetes":{"p":1}}`, `"kubernetes":{"p":1}`},
		{"having kubernetes.p == 2", `{"kubernetes":{"p":1}} {"kubernetes":{"p":2}}`, `"kubernetes":{"p":1},"recs_kubernetes":[{"p":1},{"p":2}]`},
		{"merge1 kubernetes last", `{"kubernetes":{"p":1}} {"kubernetes":{"p":2}}`, `"kubernetes":{"p":2}`},

		{"merge1 log join; having sum(log.ms) == 3 && log.ms == 2", `{"log":"{\"ms\":1}"} {"log":"{\"ms\":2}"}`, `"log":"{\"ms\":1}\n{\"ms\":2}"`},
		{`merge1 * join; having m == "b" && m matches "^b$"`, `{"m":"a"} {"m":"b"}`, `"m":"a\nb"`},
		{`having len(level) == 1 && len(tags) == 2 && split(path, "/")[1] == "x"`, `{"level":"error","tags":[1,2],"path":"/x"} {"path":"/x"}`,
			`"level":"error","tags":[1,2],"path":"/x"`},
	} {
		if got := joined(t, "combined_output true; "+c.options, strings.Fields(c.records)...); got != c.want {
			t.Errorf("%s on %s:\n got %s\nwant %s", c.options, c.records, got, c.want)
		}
	}
}

func TestStrippingLeavesWhatDiffers(t *testing.T) {
	for _, c := range []struct{ options, records, want string }{
		{"common_fields id", `{"id":7,"n":1} {"id":"7"} {"id":7}`, `"id":7,"recs":[{"n":1},{"id":"7"},{}]`},
		{"common_fields u.id $l[0]", `{"u":{"id":1,"x":1},"l":[1],"id":1} {"u.id":1}`, `"u.id":1,"l_0":1,"recs":[{"u":{"x":1},"l":[1],"id":1},{}]`},
		{"common_fields log.id", `{"log":"{\"id\":1}"}`, `"log.id":1,"recs":[{"log":"{\"id\":1}"}]`},
		{"field1 id id + 0; common_fields id", `{"id":1}`, `"id":1,"recs":[{"id":1}]`},
		{"common_fields $kubernetes['ns']", `{"kubernetes":{"ns":"a","p":1}} {"kubernetes":{"ns":"a","p":2}}`,
			`"ns":"a","kubernetes":{"ns":"a","p":1},"recs":[{},{"kubernetes":{"p":2}}]`},
		{"common_fields kubernetes", `{"kubernetes":{"p":1}} {"kubernetes":{"p":1},"n":2}`, `"kubernetes":{"p":1},"recs":[{},{"n":2}]`},
		{"common_fields id; having count(recs, .id == 7) == 2", `{"id":7} {"id":7}`, `"id":7,"recs":[{},{}]`},
	} {
		if got := joined(t, "strip_common_fields true; "+c.options, strings.Fields(c.records)...); got != c.want {
			t.Errorf("%s on %s:\n got %s\nwant %s", c.options, c.records, got, c.want)
		}
	}
}

func TestAResultGetsTheYearOfItsTimeField(t *testing.T) {
	for _, month := range []time.Month{time.December, time.June} {
		in, coming := ot.Start(t, Definition, "group_by k; time_field t"), time.Date(2026, month, 30, 23, 0, 0, 0, time.UTC)
		in.FeedAt(coming.Sub(ot.Epoch), "a", `{"k":1,"t":"`+coming.Format(time.Stamp)+`"}`)
		in.Stop()
		if got := in.Take(); len(got) != 1 || got[0].Stamp != coming.AddDate(-1, 0, 0).Sub(ot.Epoch) {
			t.Errorf("got %v", got)
		}
	}
}
