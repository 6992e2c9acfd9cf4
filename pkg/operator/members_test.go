package operator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/operator"
	ot "weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/transaction"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// inBoth runs a test on the two operators that have members, set to give a result for each n records.
func inBoth(t *testing.T, n int, options string, test func(t *testing.T, in *ot.Instance, isWindow bool)) {
	for own, definition := range map[string]operator.Definition{
		fmt.Sprint("keep_input false; size ", n):        countwindow.Definition,
		fmt.Sprint("timeout document; max_records ", n): transaction.Definition,
	} {
		t.Run(definition.Name, func(t *testing.T) {
			test(t, ot.StartAs(t, runner.Filter, definition, own+";"+options), definition.Name == "count_window")
		})
	}
}

// wantLists checks what follows the members of the one result.
func wantLists(t *testing.T, in *ot.Instance, want string) {
	t.Helper()
	got := in.Take()
	if len(got) != 1 || !strings.HasSuffix(got[0].JSON, `{"n":2}]`+want+`}`) {
		t.Errorf("got:\n%swant an end of %s", ot.Describe(got), want)
	}
}

func inGroup(service, scope string, entry []byte) []byte {
	chunk, _ := ot.InGroup(fmt.Sprintf(`{"resource":{"attributes":{"service.name":%q}},"scope":{"name":%q}}`, service, scope), entry)
	return chunk
}

func TestOffsetsAreFromTheResultsTime(t *testing.T) {
	inBoth(t, 2, "", func(t *testing.T, in *ot.Instance, isWindow bool) {
		in.FeedAt(0, "a", `{"n":1}`)
		in.FeedAt(1500900*time.Microsecond, "a", `{"n":2}`)
		wantLists(t, in, map[bool]string{true: `,"_offsets":[-1500,0]`, false: `,"_offsets":[0,1500]`}[isWindow])
	})
}

func TestOffsetsAreLeftOutUnderAMillisecondAndWithTimeField(t *testing.T) {
	for options, later := range map[string]time.Duration{"": 999 * time.Microsecond, "time_field n": time.Second} {
		inBoth(t, 2, options, func(t *testing.T, in *ot.Instance, _ bool) {
			in.FeedAt(0, "a", `{"n":1}`)
			in.FeedAt(later, "a", `{"n":2}`)
			wantLists(t, in, "")
		})
	}
}

func TestMetadataKeepsSeverityAttributesAndResource(t *testing.T) {
	const failure, info = `{"otlp":{"severity_text":"ERROR","attributes":{"stack":"at pay"}}`, `{"otlp":{"severity_text":"INFO"}`
	const pay, shop = `,"resource":{"attributes":{"service.name":"pay"}}`, `,"resource":{"attributes":{"service.name":"shop"}}`
	inBoth(t, 2, ot.StoreOption(t), func(t *testing.T, in *ot.Instance, isWindow bool) {
		in.FeedChunk("a", inGroup("pay", "http", ot.Entry(0, failure+"}", `{"n":1}`)))
		in.Restart(0)
		in.FeedChunk("a", inGroup("shop", "http", ot.Entry(0, info+"}", `{"n":2}`)))
		if isWindow {
			wantLists(t, in, `,"_metadata":[`+failure+pay+`},`+info+`}]`)
		} else {
			wantLists(t, in, `,"_metadata":[`+failure+`},`+info+shop+`}]`)
		}
	})
}

func TestMetadataIsLeftOutWhenAllHaveTheResults(t *testing.T) {
	inBoth(t, 2, "", func(t *testing.T, in *ot.Instance, _ bool) {
		in.FeedChunk("a", inGroup("pay", "http", ot.Entry(0, `{"node":1}`, `{"n":1}`)))
		// Fluent Bit numbers the groups of each request, so the markers of one resource can differ.
		renumbered := strings.Replace(string(inGroup("pay", "http", ot.Entry(0, `{"node":1}`, `{"n":2}`))), "otlp", "OTLP", 1)
		in.FeedChunk("a", []byte(renumbered))
		wantLists(t, in, "")
	})
}

func TestMetadataShowsIDsAsHex(t *testing.T) {
	inBoth(t, 2, "", func(t *testing.T, in *ot.Instance, _ bool) {
		entry := record.AppendHeader(nil, ot.Epoch.UnixNano())
		entry = msgp.AppendString(msgp.AppendMapHeader(entry[:len(entry)-1], 1), "otlp")
		entry = msgp.AppendBytes(msgp.AppendString(msgp.AppendMapHeader(entry, 1), "span_id"), []byte{0, 0xf0, 0x67, 0xaa, 0x0b, 0xa9, 2, 0xb7})
		in.FeedChunk("a", slices.Concat(entry, ot.Pack(`{"n":1}`), ot.Chunk(0, `{"n":2}`)))
		wantLists(t, in, `,"_metadata":[{"otlp":{"span_id":"00f067aa0ba902b7"}},{}]`)
	})
}

func TestMetadataTooDeepForAResultGoesOn(t *testing.T) {
	inBoth(t, 2, "", func(t *testing.T, in *ot.Instance, _ bool) {
		in.FeedChunk("a", ot.Entry(0, `{"m":`+ot.Nested(29)+`}`, `{"n":0}`))
		in.Expect(`a {"n":0}`)
		in.FeedChunk("a", slices.Concat(ot.Entry(0, `{"m":`+ot.Nested(28)+`}`, `{"n":1}`), ot.Chunk(0, `{"n":2}`)))
		got := in.Take()
		_, body := record.Cut([]byte(got[0].Raw)[1:])
		if record.Value(body).DeeperThan(record.HostMaxDepth) || !strings.Contains(got[0].JSON, "_metadata") {
			t.Errorf("got %v", got)
		}
	})
}

func TestNoResultIsOverMaxSizeWithItsLists(t *testing.T) {
	const records, maxSize, ownFields = 600, 8 << 10, 128
	for name, entry := range map[string]func(n int) []byte{
		"offsets": func(n int) []byte { return ot.Chunk(time.Duration(n)*2000*time.Hour/10, `{}`) },
		"metadata": func(n int) []byte {
			return ot.Entry(0, fmt.Sprintf(`{"n":%d,"stack":%q}`, n, strings.Repeat("x", 900)), `{}`)
		},
		"groups": func(n int) []byte {
			return inGroup(fmt.Sprint(n, strings.Repeat("x", 900)), fmt.Sprint(n), ot.Chunk(0, `{}`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBoth(t, 2*records, "max_size 8K", func(t *testing.T, in *ot.Instance, _ bool) {
				for n := range 2 * records {
					in.FeedChunk("a", entry(n))
				}
				in.Stop()
				members, results := 0, in.Take()
				for _, o := range results {
					recs, _ := o.Fields()["recs"].([]any)
					window, _ := o.Fields()["window"].([]any)
					members += len(recs) + len(window)
					if len(o.Raw) > maxSize+ownFields {
						t.Fatalf("a result has %d bytes", len(o.Raw))
					}
				}
				if members != 2*records || len(results) < 2 {
					t.Errorf("%d results have %d members", len(results), members)
				}
			})
		})
	}
}
