package countwindow

import (
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestSuite(t *testing.T) {
	for _, options := range []string{"", "; keep_input false", "; keep_input false; emit_partial true; within 1m"} {
		t.Run(options, func(t *testing.T) {
			ot.Suite(t, ot.Subject{Definition: Definition, Options: "size 3; key_fields k" + options})
		})
	}
}

// startResults starts an instance from which only results leave.
func startResults(t *testing.T, options string) *ot.Instance {
	return ot.StartAs(t, runner.Output, Definition, options)
}

// feedAtSeconds feeds {"s":…} for each of the seconds, as its event time.
func feedAtSeconds(in *ot.Instance, seconds ...int) {
	for _, s := range seconds {
		in.FeedAt(time.Duration(s)*time.Second, "a", ot.Numbered(`{"s":%d}`, s, s)...)
	}
}

func TestRecordsGoOnAndTheirWindowFollows(t *testing.T) {
	in := ot.Start(t, Definition, "size 2; key_fields code")
	in.Feed("a", `{"code":404}`, `{"code":500}`, `{"code":"404"}`)
	in.Stop()
	in.Expect(`a {"code":404}`, `a {"code":500}`, `a {"code":"404"}`,
		`window.a {"keys":{"code":404},"size":2,"window":[{"code":404},{"code":"404"}]}`)
}

func TestMembersAreTheInputByteForByte(t *testing.T) {
	const body = `{"t":[{"e":"x"}],"id":9007199254740993}`
	in := startResults(t, "size 2")
	in.Feed("a", body, body)
	got := in.Take()
	if len(got) != 1 || got[0].JSON != `{"size":2,"window":[`+body+","+body+`]}` ||
		!strings.HasSuffix(got[0].Raw, string(slices.Repeat(ot.Pack(body), 2))) {
		t.Errorf("got %v", got)
	}
}

func TestResultHasItsLastRecordsHeaderAndGroup(t *testing.T) {
	for name, header := range ot.Headers(time.Hour) {
		in := startResults(t, "size 2")
		in.Feed("a", `{"n":1}`)
		chunk, marker := ot.InGroup(`{"service":"shop"}`, slices.Concat(header, ot.Pack(`{"n":2}`)))
		in.FeedChunk("a", chunk)
		got := in.Take()
		if len(got) != 1 || !strings.HasPrefix(got[0].JSON, `{"size":2,"window":[{"n":1},{"n":2}],`) || got[0].Stamp != time.Hour ||
			!strings.HasPrefix(got[0].Raw, string(header)) || got[0].Group != marker {
			t.Errorf("%s header: got %v", name, got)
		}
	}
}

func TestSlidingSkipsAndRepeatsNoneOfEqualTimestamps(t *testing.T) {
	in := ot.Start(t, Definition, "size 3; purge_size 1; within 1s; keep_input false")
	in.Feed("a", ot.Numbered(`{"n":%d}`, 1, 5)...)
	in.Stop()
	in.Expect(`a {"size":3,"window":[{"n":1},{"n":2},{"n":3}]}`, `a {"size":3,"window":[{"n":2},{"n":3},{"n":4}]}`,
		`a {"size":3,"window":[{"n":3},{"n":4},{"n":5}]}`)
	if absorbed := in.Totals().Absorbed; absorbed != 5 {
		t.Errorf("%d were absorbed", absorbed)
	}
}

func TestKeysAreComparedFieldByField(t *testing.T) {
	in := startResults(t, "size 2; key_fields x, $.u.y; keys_field by; size_field count; window_field all; tag alert")
	in.Feed("a", `{"x":"a_b","u":{"y":"c"}}`, `{"x":"a","u":{"y":"b_c"}}`, `{"u":{"y":"b_c"},"x":"a"}`)
	in.Expect(`alert {"by":{"x":"a","y":"b_c"},"count":2,"all":[{"x":"a","u":{"y":"b_c"}},{"u":{"y":"b_c"},"x":"a"}]}`)
}

func TestKeysOfOneLastNameUseTheirWholePaths(t *testing.T) {
	const body = `{"source":{"ip":"a"},"destination":{"ip":"b"}}`
	in := startResults(t, "size 2; key_fields $.source.ip $.destination.ip $TAG[1]; tag $TAG[0].alert")
	in.Feed("fw.edge", body, body)
	in.Expect(`fw.alert {"keys":{"source_ip":"a","destination_ip":"b","TAG_1":"edge"},"size":2,"window":[` + body + "," + body + `]}`)
}

func TestKeysWithoutAValueRaiseNoAlert(t *testing.T) {
	for _, value := range []string{`"-"`, `""`, `"0000000000000000"`, `"00000000-0000-0000-0000-000000000000"`} {
		in := startResults(t, "size 2; key_fields xff")
		in.Feed("a", `{"xff":`+value+`}`, `{"xff":`+value+`}`)
		in.Expect()
		if missing := in.Totals().MissingKey; missing != 2 {
			t.Errorf("%s: %d lacked a key", value, missing)
		}
	}
}

func TestTagsShareAWindowOnlyUnderAggregateAll(t *testing.T) {
	for aggregate, want := range map[string][]string{"tag": nil, "all": {`out {"size":2,"window":[{},{}]}`}} {
		in := startResults(t, "size 2; tag out; aggregate "+aggregate)
		in.Feed("a", `{}`)
		in.Feed("b", `{}`)
		in.Expect(want...)
	}
}

func TestErrorsGoOnAndAreCopiedToErrorTag(t *testing.T) {
	large, deep := `{"k":"`+strings.Repeat("x", 1024)+`"}`, `{"k":`+ot.Nested(29)+`}`
	for body, code := range map[string]string{`{"k":null}`: "missing_key", large: "too_large", deep: "too_deep"} {
		in := ot.Start(t, Definition, "id logins; size 2; key_fields k; keep_input false; error_tag bad; max_memory 2K")
		in.Feed("a", body)
		got := ot.Lines(in.Take())
		wantCopy := "bad " + strings.TrimSuffix(body, "}") + `,"_error":{"plugin":"count_window","id":"logins","code":"` + code + `","message":"`
		if len(got) != 2 || got[0] != "a "+body || !strings.HasPrefix(got[1], wantCopy) || in.Totals().Errors != 1 {
			t.Errorf("%s: got %v", code, got)
		}
	}
}

func TestWithinLetsDistantRecordsLeave(t *testing.T) {
	in := startResults(t, "size 3; within 1m")
	feedAtSeconds(in, 100, 130, 161)
	in.Expect()
	feedAtSeconds(in, 190)
	in.Expect(`window.a {"size":3,"window":[{"s":130},{"s":161},{"s":190}],"_offsets":[-60000,-29000,0]}`)
}

func TestWithinHoldsWhenTimeRunsBackwards(t *testing.T) {
	in := startResults(t, "size 3; within 1m")
	feedAtSeconds(in, 200, 150, 130, 140)
	in.Expect(`window.a {"size":3,"window":[{"s":150},{"s":130},{"s":140}],"_offsets":[10000,-10000,0]}`)
}

func TestQuietKeyIsEmptied(t *testing.T) {
	for partial, want := range map[string][]string{
		"false": {`a {"s":1}`, `a {"s":2}`},
		"true":  {`a {"size":2,"window":[{"s":1},{"s":2}],"_offsets":[-1000,0]}`},
	} {
		in := ot.Start(t, Definition, "size 3; within 1m; keep_input false; emit_partial "+partial)
		feedAtSeconds(in, 1, 2)
		in.Wait(time.Minute)
		in.Expect()
		in.Wait(time.Millisecond)
		in.Expect(want...)
	}
}

func TestCooldownGivesOneAlertForAnAttack(t *testing.T) {
	in := startResults(t, "size 2; cooldown 10s")
	feedAtSeconds(in, 1, 2, 3, 13, 23, 33)
	in.Expect(`window.a {"size":2,"window":[{"s":1},{"s":2}],"_offsets":[-1000,0]}`)
	feedAtSeconds(in, 44, 45, 46)
	in.Expect(`window.a {"size":2,"window":[{"s":44},{"s":45}],"_offsets":[-1000,0]}`)
	in.Wait(11 * time.Second)
	feedAtSeconds(in, 47, 48)
	in.Expect(`window.a {"size":2,"window":[{"s":47},{"s":48}],"_offsets":[-1000,0]}`)
	in.Wait(11 * time.Second)
	if in.Totals().HeldBytes != 0 {
		t.Errorf("the cooldown is still held: %+v", in.Totals())
	}
}

func TestStateOfAnotherSizeIsDeliveredAtTheStart(t *testing.T) {
	store := ot.StoreOption(t)
	in := ot.Start(t, Definition, "size 3; keep_input false"+store)
	feedAtSeconds(in, 1, 2)
	in.RestartWith("size 2; keep_input false" + store)
	in.Expect(`a {"s":1}`, `a {"s":2}`)
}

const batchesOfFive = "size 5; key_fields client; keep_input false"

func TestNoAllocation(t *testing.T) {
	ot.CheckNoAllocation(t, Definition, batchesOfFive,
		"size 5; purge_size 1; key_fields client; within 1m",
		"size 5; key_fields status; cooldown 1m",
		"size 5; key_fields client; keep_input false; emit_partial true; max_keys 500")
}

func BenchmarkBatchesOfFive(b *testing.B) { ot.Benchmark(b, Definition, batchesOfFive) }

func BenchmarkAlerts(b *testing.B) {
	ot.Benchmark(b, Definition, "size 5; key_fields client; within 1m")
}
