package runner_test

import (
	"strings"
	"testing"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/transaction"
	"weir/pkg/runner"
)

func TestWhenAndConditionAreOneOption(t *testing.T) {
	ot.Refuses(t, runner.Filter, countwindow.Definition, map[string]string{
		"size 2; when a; Condition a": `option condition "a": is another name of when`,
		"size 2; when a = 1":          `option when "a = 1"`,
		"size 2; where a":             "here it is called when",
	})
	for _, names := range [][2]string{{"condition", "when"}, {"when", "condition"}} {
		options := "size 2; keep_input false; " + ot.StoreOption(t) + "; "
		in := ot.Start(t, countwindow.Definition, options+names[0]+" n > 0")
		in.Feed("app", `{"n":1}`)
		in.RestartWith(options + names[1] + " n > 0")
		in.Feed("app", `{"n":0}`, `{"n":2}`)
		if got := in.Take(); len(got) != 2 || !strings.Contains(got[1].String(), `[{"n":1},{"n":2}]`) {
			t.Errorf("from %s to %s: got %v", names[0], names[1], got)
		}
	}
}

func TestMessageKeyNamesWhatPatternReads(t *testing.T) {
	for _, key := range []string{"message_key text", "message_key said; field2 said text ?? log"} {
		in := ot.Start(t, transaction.Definition, "field1 kind pattern(); group_by kind; max_records 2; "+key)
		in.Feed("app", `{"log":"a","text":"took 1 s"}`, `{"log":"b","text":"took 2 s"}`)
		in.Stop()
		if got := in.Take(); len(got) != 1 || !strings.Contains(got[0].String(), `"reason":"max_records"`) {
			t.Errorf("%s: got %v", key, got)
		}
	}
}
