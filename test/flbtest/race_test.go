package flbtest

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// errorTrap is a test whose errors are kept, and do not fail it.
type errorTrap struct {
	*testing.T
	errors string
}

func (t *errorTrap) Errorf(format string, values ...any) { t.errors += fmt.Sprintf(format, values...) }

// The object with the race is loaded after the four plugins, so their detectors must not blind its own.
func TestARaceFailsTheTest(t *testing.T) {
	Binary(t)
	racy := Built(t, "out_racy.so")
	if _, err := os.Stat(racy); err != nil {
		t.Skip("SKIPPED: this needs the objects of make race")
	}
	var trap errorTrap
	t.Run("", func(t *testing.T) {
		trap.T = t
		p := New(&trap)
		p.Flags = append(p.Flags, "-e", racy)
		flb := p.Classic(Service, "[INPUT]\nname dummy\nrate 10", Filter("sampling", "interval 1"), Output("racy")).Start()
		flb.AwaitLog("DATA RACE", 1)
		flb.Stop()
	})
	if !strings.Contains(trap.errors, "main.FLBPluginFlush") {
		t.Errorf("the errors do not name the race: %q", trap.errors)
	}
}
