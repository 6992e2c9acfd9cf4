package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/record"
	. "weir/test/flbtest"
)

// stamped is a body with its time in Unix seconds.
type stamped struct {
	seconds int64
	body    string
}

func at(seconds int64, bodies ...string) (records []stamped) {
	for _, body := range bodies {
		records = append(records, stamped{seconds, body})
	}
	return records
}

// Each case is sent as one chunk, and then Fluent Bit is stopped. Every record is used, so both forms give the same.
var behaviours = map[string]struct {
	plugin []string
	input  []stamped
	want   []string
}{
	"members keep their types, digits and key order": {
		[]string{"count_window", "size 2", "keep_input false"},
		at(1, `{"t":[{"e":"x"}],"id":9007199254740993}`, `{"t":[{"e":"x"}],"id":9007199254740993}`),
		[]string{`{"size":2,"window":[{"t":[{"e":"x"}],"id":9007199254740993},{"t":[{"e":"x"}],"id":9007199254740993}]}`},
	},
	"times after 2038 are not group markers": {
		[]string{"transaction", "group_by k"},
		slices.Concat(at(2209161600, `{"k":1}`), at(2209161602, `{"k":1}`)),
		[]string{`{"complete":false,"reason":"shutdown","duration":2000,"recs":[{"k":1},{"k":1}]}`},
	},
	"any value or none is a sampling unit": {
		[]string{"sampling", "interval 1", "sample_unit $.u"},
		at(1, `{}`, `{"u":7}`, `{"u":null}`, `{"u":["x"]}`),
		[]string{`{}`, `{"u":7}`, `{"u":null}`, `{"u":["x"]}`},
	},
	"a number and its text are one key": {
		[]string{"transaction", "group_by pid", "common_fields pid"},
		at(1, `{"pid":7}`, `{"pid":8}`, `{"pid":"7"}`),
		[]string{`{"complete":false,"reason":"shutdown","duration":0,"pid":7,"recs":[{"pid":7},{"pid":"7"}]}`, `{"complete":false,"reason":"shutdown","duration":0,"pid":8,"recs":[{"pid":8}]}`},
	},
	"a sliding window over equal timestamps": {
		[]string{"count_window", "size 2", "purge_size 1", "keep_input false"},
		at(1, numbered(1, 4)...),
		[]string{`{"size":2,"window":[{"n":1},{"n":2}]}`, `{"size":2,"window":[{"n":2},{"n":3}]}`, `{"size":2,"window":[{"n":3},{"n":4}]}`},
	},
	"within, cooldown and emit_partial": {
		[]string{"count_window", "size 2", "keep_input false", "within 60s", "cooldown 60s", "emit_partial on"},
		slices.Concat(at(1, `{"n":1}`), at(100, `{"n":2}`, `{"n":3}`), at(200, `{"n":4}`)),
		[]string{`{"size":1,"window":[{"n":1}]}`, `{"size":2,"window":[{"n":2},{"n":3}]}`, `{"size":1,"window":[{"n":4}]}`},
	},
	"merge strategies": {
		[]string{"transaction", "group_by k", "combined_output on", "merge1 n sum", "merge2 m join"},
		at(1, `{"k":1,"n":1,"m":"a","x":1}`, `{"k":1,"n":"2","m":"b","x":2}`),
		[]string{`{"complete":false,"reason":"shutdown","duration":0,"k":1,"n":3.0,"m":"a\nb","x":[1,2]}`},
	},
	"tail sampling": {
		[]string{"sampling", "interval 2000000000", "hash_key id", "keep failed", "hold 10m", "rate_key w"},
		slices.Concat(at(1, `{"id":"a"}`, `{"id":"b"}`, `{"id":"a","failed":true}`), at(1000, `{"id":"b","late":1}`)),
		[]string{`{"id":"a","w":1}`, `{"id":"a","failed":true,"w":1}`, `{"id":"b","w":1}`, `{"id":"b","late":1,"w":1}`},
	},
	"a budget keeps the weight of a burst": {
		[]string{"sampling", "interval 1", "max_rate_per_min 2", "rate_key w"},
		at(1, numbered(1, 100)...),
		[]string{`{"n":1,"w":1}`, `{"n":2,"w":1}`, `{"n":100,"w":98}`},
	},
	"groups, weights and quantiles by event time": {
		[]string{"numeric_counter", "count_key ms", "pattern1 any 0", "aggregate all", "group_by r", "weight_key w", "summary on",
			"quantiles 1", "clock event", "count_interval 10s", "outcast_unmatched on", "keep_input false"},
		at(15, `{"r":"/","ms":4,"w":9}`, `{"r":"/","ms":4}`),
		[]string{`{"r":"/","any_count":10,"any_rate":1.0,"any_percentage":100.0,"unmatched_count":0,"unmatched_rate":0.0,` +
			`"sum":40.0,"min":4.0,"max":4.0,"mean":4.0,"p100":4.0}`},
	},
}

func TestBehaviour(t *testing.T) {
	t.Parallel()
	for name, c := range behaviours {
		t.Run(name, func(t *testing.T) {
			inBothForms(t, func(t *testing.T, f form) {
				p, flb, client := startWith(t, f.section(c.plugin[0], c.plugin[1:]...))
				var chunk []byte
				for _, r := range c.input {
					chunk = append(chunk, Chunk(time.Unix(r.seconds, 0), r.body)...)
				}
				client.Send("app", chunk)
				flb.Stop()
				wantJSON(t, f.results(t, p), c.want...)
			})
		})
	}
}

func TestWhatIsNotANumberIsUnmatchedAndWhatIsMissingIsNotCounted(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p, flb, client := startWith(t, f.section("numeric_counter", "count_key v", "pattern1 low 0 100", "pattern2 high 100", longInterval))
		client.SendJSON("app", `{"v":5}`, `{"v":"100"}`, `{"v":"-"}`, `{"v":null}`, `{}`)
		flb.Stop()
		for _, name := range []string{"low", "high", "unmatched"} {
			wantEqual(t, name, f.results(t, p).Sum("app_"+name+"_count"), 1)
		}
	})
}

func TestEventTimeClosesAtOnceAndSilenceLater(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p, _, client := startWith(t, f.section("transaction", "group_by k", "timeout 5s"))
		sent := time.Now()
		client.Send("app", Chunk(time.Unix(100, 0), `{"k":1}`), Chunk(time.Unix(101, 0), `{"k":1}`), Chunk(time.Unix(110, 0), `{"k":1}`))
		wantJSON(t, f.await(t, p, "app", 1), `{"complete":true,"duration":1000,"recs":[{"k":1},{"k":1}],"_offsets":[0,1000]}`)
		last := f.await(t, p, "app", 2)[1]
		wantEqual(t, "its time", last.Time.Unix(), 110)
		wantEqual(t, "it waited for the timeout", time.Since(sent) >= 5*time.Second, true)
	})
}

func TestStrayTimesAreCountedUnderEitherClock(t *testing.T) {
	t.Parallel()
	for _, clock := range []string{"arrival", "event"} {
		t.Run(clock, func(t *testing.T) {
			p, flb, client := startWith(t, Filter("numeric_counter", "count_key n", "pattern1 any 0", "clock "+clock, "unit day", "keep_input off"))
			for _, stamp := range []time.Time{time.Now(), time.Unix(0, 0), time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)} {
				client.Send("app", Chunk(stamp, `{"n":1}`))
			}
			flb.Stop()
			wantEqual(t, "counted", p.Output().Sum("app_any_count"), 3)
			wantEqual(t, "no run of empty intervals", len(p.Output()) <= 3, true)
		})
	}
}

func TestEveryKindOfHeaderIsReadAndKept(t *testing.T) {
	body := ot.Pack(`{"k":1}`)
	extension := record.AppendHeader(nil, 102e9+5)[2:12]
	entries := [][]byte{
		slices.Concat([]byte{0x92, 0x92}, extension, ot.Pack(`{"m":1}`), body),
		slices.Concat([]byte{0x92, 100}, body),
		slices.Concat([]byte{0x92}, msgp.AppendFloat64(nil, 100.5), body),
		slices.Concat([]byte{0x92}, extension, body),
		slices.Concat([]byte{0x92, 0x92, 101, 0x80}, body),
	}
	p, flb, client := startWith(t, Filter("transaction", "group_by k", "keep_input on", "tag joined"))
	client.Send("app", entries...)
	flb.Stop()
	wantEqual(t, "the records go on byte for byte", bytes.Equal(p.Chunks()["app"], slices.Concat(entries...)), true)
	joined := p.Output().Tagged("joined")
	wantJSON(t, joined, `{"complete":false,"reason":"shutdown","duration":2000,"recs":[{"k":1},{"k":1},{"k":1},{"k":1},{"k":1}],`+
		`"_offsets":[0,-2000,-1500,0,-1000],"_metadata":[{"m":1},{},{},{},{}]}`)
	wantEqual(t, "the result has the first record's time and metadata", bytes.HasPrefix(entries[0], joined[0].Entry.Header()), true)
}

func TestWhatPassesStaysInItsOpenTelemetryGroup(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]string{
		"by count": {"interval 2", "pick last"},
		"held":     {"interval 2000000000", "hash_key n", "keep n == 2", "hold 1h", "condition n != 2", "add_prefix held"},
	} {
		t.Run(name, func(t *testing.T) {
			p, flb, client := startWith(t, Filter("sampling", options...))
			grouped, marker := ot.InGroup(`{"resource":{"attributes":{"service":"shop"}}}`, Chunk(time.Now(), numbered(1, 4)...))
			client.Send("app", grouped, Chunk(time.Now(), numbered(5, 6)...))
			flb.Stop()
			var got []string
			for _, r := range p.Output() {
				got = append(got, fmt.Sprint(r.Fields()["n"], string(r.Entry.Group) == marker))
			}
			slices.Sort(got)
			want := map[string]string{"by count": "2 true,4 true,6 false", "held": "1 true,2 true,3 true,4 true,5 false,6 false"}[name]
			wantEqual(t, "records, and whether in the group", strings.Join(got, ","), want)
		})
	}
}

func TestCountsAreExactOverSeveralInputsAndIntervals(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p := newPipeline(t)
		sections, ports := []string{Service}, []int{FreePort(t), FreePort(t), FreePort(t), FreePort(t)}
		for i, port := range ports {
			sections = append(sections, fmt.Sprintf("[INPUT]\nname forward\nlisten 127.0.0.1\nport %d\nthreaded %t", port, i%2 == 1))
		}
		counter := f.section("numeric_counter", "count_key n", "pattern1 any 0", "count_interval 1s", "aggregate all", "keep_input off")
		flb := p.Classic(append(sections, strings.Replace(counter, "workers 1", "workers 3", 1), Output("file", "match numcount", "path out", "format msgpack"))...).Start()
		chunk := Chunk(time.Now(), numbered(1, 1000)...)
		var senders sync.WaitGroup
		for i, port := range ports {
			client := Dial(t, port)
			senders.Go(func() {
				for range 125 {
					if err := client.Try(fmt.Sprint("app.", i), chunk); err != nil {
						t.Error(err)
					}
					time.Sleep(10 * time.Millisecond) // so that intervals end meanwhile
				}
			})
		}
		senders.Wait()
		Eventually(t, "all are counted", func() bool { return f.results(t, p).Sum("any_count") >= 500_000 })
		flb.Stop()
		wantEqual(t, "counted", f.results(t, p).Sum("any_count"), 500_000)
	})
}

func TestRatesUseTheTimeThatReallyPassed(t *testing.T) {
	p, flb, client := startWith(t, Filter("numeric_counter", "count_key n", "pattern1 any 0", "count_interval 1s", "aggregate all"))
	p.Await("numcount", 1)
	flb.Freeze()
	Must(t, client.Write("app", Chunk(time.Now(), numbered(1, 300)...)))
	time.Sleep(3 * time.Second)
	flb.Signal(syscall.SIGCONT)
	Eventually(t, "the records are counted", func() bool { return p.Output().Sum("any_count") == 300 })
	if rate := p.Output().Sum("any_rate"); rate > 101 {
		t.Errorf("300 records that waited for 3 s have a rate of %v", rate)
	}
}

func TestTwoNodesPassTheSameRequests(t *testing.T) {
	t.Parallel()
	var bodies []string
	for n := range 2000 {
		bodies = append(bodies, fmt.Sprintf(`{"id":"req-%d"}`, n), fmt.Sprintf(`{"id":"%032x"}`, uint64(n)*0x9e3779b97f4a7c15))
	}
	var passed [2][]string
	for i, f := range []form{asFilter, asOutput} {
		p := New(t)
		flb := configure(p, f.section("sampling", "interval 10", "hash_key id")).Start()
		p.Dial().SendJSON(fmt.Sprint("node", i), bodies...)
		flb.Stop()
		passed[i] = slices.Sorted(slices.Values(f.results(t, p).JSON()))
		slices.Reverse(bodies)
	}
	wantEqual(t, "the sets are equal", slices.Equal(passed[0], passed[1]), true)
	wantEqual(t, "about a tenth passes", len(passed[0]) > 340 && len(passed[0]) < 460, true)
}
