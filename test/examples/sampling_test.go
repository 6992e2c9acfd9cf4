package examples

import (
	"path/filepath"
	"testing"

	"weir/test/flbtest"
)

func TestSamplingExamples(t *testing.T) {
	all := func(_, _ string) string { return "" }
	byFile := func(file, _ string) string { return file }
	byUser := func(_, user string) string { return user }
	for file, c := range map[string]struct {
		unit            func(file, user string) string
		interval, total int
		tagPrefix       string
	}{
		"sampling-all.conf":            {all, 10, 20, "input."},
		"sampling-tag.conf":            {byFile, 10, 19, "input."},
		"sampling-field.conf":          {byUser, 10, 19, "input."},
		"sampling-add-prefix.conf":     {byFile, 10, 19, "sampled.input."},
		"sampling-replace-prefix.conf": {all, 100, 2, "output."},
		"sampling-replace-prefix.yaml": {all, 100, 2, "output."},
	} {
		t.Run(file, func(t *testing.T) {
			results := prepare(t, "examples/"+file).start().untilExit()
			got, want, seen := map[string][]string{}, map[string][]string{}, map[string]int{}
			for _, result := range results {
				got[result.Tag] = append(got[result.Tag], result.JSON)
			}
			// tail reads each of these small files whole, in order of name.
			for _, name := range []string{"bar", "baz", "foo"} {
				input := lines(read(t, filepath.Join(flbtest.Root(), "conf/examples/input", name+".jsonl")))
				for i, record := range decode[struct{ User struct{ Name string } }](t, input) {
					unit := c.unit(name, record.User.Name)
					seen[unit]++
					if seen[unit]%c.interval == 0 {
						want[c.tagPrefix+name] = append(want[c.tagPrefix+name], input[i])
					}
				}
			}
			equalByKey(t, got, want)
			equal(t, "records passed", len(results), c.total)
		})
	}
}
