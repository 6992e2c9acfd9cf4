package bench

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

// job is something that a Weir filter and a Lua script both do, on flat access records.
type job struct {
	weir, lua use
	// list is the field of a result that has five records, which share key.
	list, key string
}

func newJob(script, plugin, options string, kept, made float64) job {
	path := filepath.Join(Root(), "test", "bench", "lua", script+".lua")
	return job{weir: use{plugin, plugin, options, kept, made}, lua: use{"Lua, as " + plugin, "lua", "call filter; script " + path, kept, made}}
}

func (j job) grouping(list, key string) job {
	j.list, j.key = list, key
	return j
}

var (
	counting = newJob("count", "numeric_counter",
		"count_key size; pattern1 small 0 1k; pattern2 middle 1k 1m; pattern3 large 1m 10m; pattern4 huge 10m; aggregate all", 1, 0)
	collecting = newJob("transaction", "transaction", "group_by request; end phase ^end$", 0, 0.2).grouping("recs", "request")
	jobs       = []job{
		counting,
		newJob("sample", "sampling", "interval 10; pick last", 0, 0.1),
		newJob("window", "count_window", "size 5; key_fields client; keep_input false", 0, 0.2).grouping("window", "client"),
		collecting,
	}
)

// check runs the use on the records once, and compares its output with what the job asks for.
func (j job) check(t testing.TB, u use) {
	s := newService(t).add(u, asFilter)
	s.outputs = item("file", "match *; path out; format msgpack; workers 1")
	s.launch().AwaitStart()
	client := s.Dial()
	var input Results
	for _, chunk := range operatortest.AccessChunks() {
		client.Send("app", chunk)
		input = append(input, Decode("app", chunk)...)
	}
	if u == counting.lua {
		client.Send("app", Chunk(time.Now(), `{}`))
	}
	s.Stop()
	output := s.Output()
	if j == counting {
		checkRanges(t, u, input, output)
	}
	output = output.Tagged("app")
	if u == counting.lua {
		output = output[:len(output)-2] // the record that set off the report, and the report
	}
	j.checkRecords(t, u, input, output)
}

func checkRanges(t testing.TB, u use, input, output Results) {
	low := 0.0
	for i, name := range []string{"small", "middle", "large", "huge"} {
		high, want := []float64{1 << 10, 1 << 20, 10 << 20, 1 << 60}[i], 0.0
		for _, r := range input {
			if size := r.Fields()["size"].(float64); size >= low && size < high {
				want++
			}
		}
		if got := output.Sum(name + "_count"); got != want {
			t.Errorf("%s counted %v in %s, want %v", u.name, got, name, want)
		}
		low = high
	}
}

func (j job) checkRecords(t testing.TB, u use, input, output Results) {
	perResult := int(1 / (u.kept + u.made))
	if len(output) != len(input)/perResult {
		t.Fatalf("%s gave %d records for %d", u.name, len(output), len(input))
	}
	for i, r := range output {
		if j.list == "" {
			if want := input[(i+1)*perResult-1]; r.Fields()["path"] != want.Fields()["path"] {
				t.Fatalf("%s gave %s, want %s", u.name, r.JSON, want.JSON)
			}
			continue
		}
		keys, members := map[any]int{}, r.Fields()[j.list].([]any)
		for _, member := range members {
			keys[member.(map[string]any)[j.key]]++
		}
		if len(keys) != 1 || len(members) != perResult {
			t.Fatalf("%s gave %s, want five records of one %s", u.name, r.JSON, j.key)
		}
	}
}

func TestWeirAndLuaDoTheSameJobs(t *testing.T) {
	for _, j := range jobs {
		for _, u := range []use{j.weir, j.lua} {
			t.Run(u.name, func(t *testing.T) {
				t.Parallel()
				j.check(t, u)
			})
		}
	}
}

var chartFile = flag.String("chart", "", "an SVG file for the chart of BenchmarkLua")

func BenchmarkLua(b *testing.B) {
	measured := raceLua(b, 3, 4, accessLoad(1000, 0, 10))
	if *chartFile != "" {
		Must(b, os.WriteFile(*chartFile, []byte(measured.chart()), 0o644))
	}
}

func BenchmarkLargeRecords(b *testing.B) { raceLua(b, 1, 3, accessLoad(1000, 2700, 5)) }

func BenchmarkBatchesOfOne(b *testing.B) { raceLua(b, 1, 3, accessLoad(1, 0, 5)) }

func raceLua(b *testing.B, starts, turns int, l *load) costs {
	var all []use
	for _, j := range jobs {
		all = append(all, j.weir, j.lua)
	}
	measured := raceUses(b, starts, turns, all, func(u use) entrant { return u.enter(b, asFilter, l) })
	measured.print("Filter", append([]string{noFilter}, namesOf(all...)...)...)
	for _, j := range jobs {
		b.ReportMetric(measured.ratio(j.lua.name, j.weir.name), j.weir.name+"-times-Lua")
	}
	return measured
}
