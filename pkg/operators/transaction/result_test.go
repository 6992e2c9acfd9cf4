package transaction

import (
	"testing"

	ot "weir/pkg/operator/operatortest"
)

func TestCommonKeyKeepsItsFirstValue(t *testing.T) {
	in := ot.Start(t, Definition, "group_by pid; common_fields pid")
	in.Feed("a", `{"pid":7}`, `{"pid":8}`, `{"pid":"7"}`)
	in.Stop()
	in.Expect(`a {"complete":false,"reason":"shutdown","duration":0,"pid":7,"recs":[{"pid":7},{"pid":"7"}]}`,
		`a {"complete":false,"reason":"shutdown","duration":0,"pid":8,"recs":[{"pid":8}]}`)
}

func TestShapeOfTheResult(t *testing.T) {
	const status, combined = `"complete":true,"duration":0,`, "combined_output true;"
	for _, c := range []struct {
		name, options string
		records       []string
		want          string
	}{
		{"named marker", `marker kind "ssh session"`, []string{`{}`}, `"kind":"ssh session",` + status + `"recs":[{}]`},
		{"marker as a YAML list", `marker kind; marker ssh session`, []string{`{}`}, `"kind":"ssh session",` + status + `"recs":[{}]`},
		{"common fields from the first that has each", "common_fields $.u.name absent", []string{`{"u":null}`, `{"u":{"name":"bo"}}`},
			status + `"name":"bo","recs":[{"u":null},{"u":{"name":"bo"}}]`},
		{"common fields that collide", "common_fields recs reason", []string{`{"recs":1,"reason":2}`},
			status + `"recs_recs":1,"recs_reason":2,"recs":[{"recs":1,"reason":2}]`},
		{"agreeing and differing fields", combined, []string{`{"a":7,"b":1,"c":null}`, `{"a":"7","b":2,"d":[1]}`, `{"a":null,"b":1,"d":[1]}`},
			status + `"a":7,"b":[1,2,1],"c":null,"d":[1]`},
		{"combined fields that collide", combined + "marker m", []string{`{"duration":1,"recs_duration":2,"_marker":3,"recs":4}`},
			`"_marker":"m",` + status + `"recs_recs_duration":1,"recs_duration":2,"recs__marker":3,"recs":4`},
		{"a nested common field beside one of its name", combined + "common_fields $.u.name", []string{`{"name":1,"u":{"name":2}}`},
			status + `"name":2,"recs_name":1,"u":{"name":2}`},
		{"the last of repeated keys", combined, []string{`{"a":1,"a":2,"b":1,"b":null}`, `{"a":3,"b":null,"b":4}`},
			status + `"a":[2,3],"b":4`},
		{"strategies", combined + "merge1 a first; merge2 b LAST; merge3 c list; merge4 d join; merge5 e sum",
			[]string{`{"a":1,"b":1,"c":1,"d":"x","e":1}`, `{"a":2,"b":2,"c":1,"d":2,"e":"2.5"}`, `{"e":"-"}`},
			status + `"a":1,"b":2,"c":[1,1],"d":"x\n2","e":3.5`},
		{"an exact sum", combined + "merge1 a sum", []string{`{"a":9007199254740993}`, `{"a":2}`}, status + `"a":9007199254740995`},
		{"a sum of no numbers, and a join of lists", combined + "merge1 a sum; merge2 b join", []string{`{"a":"x","b":[1]}`, `{"a":"y","b":"z"}`},
			status + `"b":"[1]\nz"`},
		{"two common fields of one last name", "common_fields $.source.ip $.target.ip $TAG", []string{`{"source":{"ip":1},"target":{"ip":2}}`},
			status + `"source_ip":1,"target_ip":2,"TAG":"a","recs":[{"source":{"ip":1},"target":{"ip":2}}]`},
		{"a field called _offsets", combined, []string{`{"_offsets":[0,1]}`}, status + `"recs__offsets":[0,1]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := ot.Start(t, Definition, "timeout document;"+c.options)
			in.Feed("a", c.records...)
			in.EndDocument([]byte("a"))
			in.Tick()
			in.Expect("a {" + c.want + "}")
		})
	}
}
