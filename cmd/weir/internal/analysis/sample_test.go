package analysis

import (
	"math"
	"os"
	"testing"

	loggen "weir/cmd/loggen/sample"
	"weir/cmd/weir/internal/logfile"
)

func TestASampleGivesTheFiguresOfAllTheLines(t *testing.T) {
	folder := t.TempDir()
	out := loggen.NewFileWriter(folder, os.O_TRUNC)
	for line := range loggen.New(loggen.Node, 1, loggen.Epoch, 10, 36_000).Lines() {
		if err := out.Write(line); err != nil {
			t.Fatal(err)
		}
	}
	if err := out.Close(); err != nil {
		t.Fatal(err)
	}
	analyze := func(sampleSize float64) *Analysis {
		input := &logfile.Input{Console: silent{}}
		found, err := Run(input, input.Expand([]string{folder}), Settings{Save: 0.7, sampleSize: sampleSize})
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	whole, sampled := analyze(0), analyze(1)
	if whole.Sample != nil || sampled.Sample == nil || sampled.Sample.Bytes > whole.Bytes/3 || sampled.Bytes != whole.Bytes {
		t.Fatalf("the samples are %v and %v of %d bytes", whole.Sample, sampled.Sample, whole.Bytes)
	}
	near := func(what string, got, want, within float64) {
		if math.Abs(got-want) > within {
			t.Errorf("%s: %.3f in the sample, and %.3f in all", what, got, want)
		}
	}
	near("the budget", float64(sampled.Budget)/float64(whole.Budget), 1, 0.1)
	near("a backlog", sampled.SavedInBacklog, whole.SavedInBacklog, 0.04)
	near("the costliest kind", float64(sampled.Kinds[0].Bytes)/float64(whole.Bytes), float64(whole.Kinds[0].Bytes)/float64(whole.Bytes), 0.04)
	for i, p := range whole.Policies {
		near(p.Name, sampled.Policies[i].BytesSaved, p.BytesSaved, 0.04)
	}
}
