package main

import (
	"os/exec"
	"slices"
	"testing"

	. "weir/test/flbtest"
)

func TestTheExampleRunsInFluentBit(t *testing.T) {
	p := New(t)
	object := p.Path("flb-filter_changes.so")
	// With the flags of the Makefile, nearly all of it is in the build cache.
	if output, err := exec.Command("go", "build", "-trimpath", "-tags=codec.notmono,codec.notfastpath", "-buildmode=c-shared", "-o", object, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p.Flags = []string{"-e", object}
	flb := p.Classic(Service, ForwardInput, Filter("changes", "watch state"), FileOutput).Start()
	p.Dial().SendJSON("db", `{"state":"up"}`, `{"state":"up"}`, `{"state":"down"}`)
	flb.Stop()
	if got := p.Output().JSON(); !slices.Equal(got, []string{`{"state":"up"}`, `{"state":"down"}`}) {
		t.Errorf("got %v", got)
	}
}
