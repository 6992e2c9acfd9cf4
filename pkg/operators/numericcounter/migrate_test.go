package numericcounter

import (
	"os"
	"path/filepath"
	"testing"

	ot "weir/pkg/operator/operatortest"
)

// Weir 0.1.0 wrote the file with these options, from the values -8, 0, 100 and 900 of one key, and 5 and "-" of two others.
func TestVersion1SketchesAndOverflowResume(t *testing.T) {
	const options = "group_by k; quantiles 0.25 0.5 0.75; summary true; clock event; time_field t; max_keys 1; store_file "
	saved, err := os.ReadFile("testdata/v1-overflow.store")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "state")
	if err := os.WriteFile(path, saved, 0o600); err != nil {
		t.Fatal(err)
	}
	in := start(t, options+path)
	in.Feed("log", `{"t":"2036-03-01T00:00:03Z","k":4,"v":7}`)
	in.RestartWith("count_key other; summary true; store_file " + path) // delivers what was saved
	results := in.Take()
	for i, want := range []string{
		`{"k":1,"tag":"log","count":4,"rate":0.06666666666666667,"sum":992,"min":-8,"max":900,"mean":248,"p25":-8,"p50":0,"p75":100}`,
		`{"k":null,"tag":null,"overflow":true,"count":3,"rate":0.05,"sum":12,"min":5,"max":7,"mean":6,"p25":5,"p50":5,"p75":7}`,
	} {
		if len(results) != 2 || !sameFigures(results[i].Fields(), ot.Output{JSON: want}.Fields()) {
			t.Fatalf("got:\n%swant %s", ot.Describe(results), want)
		}
	}
}
