package countwindow

import (
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

// Weir 0.1.0 wrote the file. Its window has the records 3 and 4, which have been in a result, and 5, which has not.
func TestVersion1SlidingWindowResumes(t *testing.T) {
	start := func() *ot.Instance {
		return ot.Start(t, Definition, "size 4; purge_size 2; within 1h; keep_input false; time_field n"+ot.StoredOption(t, "testdata/sliding-v1.store"))
	}
	in := start()
	in.Feed("log", `{"n":6}`)
	in.Expect(`log {"size":4,"window":[{"n":3},{"n":4},{"n":5},{"n":6}]}`)
	in = start()
	in.Wait(61 * time.Minute)
	in.Expect(`log {"n":5}`)
}
