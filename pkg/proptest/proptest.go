// Package proptest runs property tests with a fixed seed.
package proptest

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Check tests a property on the same cases in every run, unless rapid's flags
// or environment variables say otherwise.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"seed": "1", "checks": "400", "nofailfile": "true"} {
		if !given["rapid."+name] && os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			if err := flag.Set("rapid."+name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}
