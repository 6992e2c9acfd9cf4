package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"weir/pkg/operators"
	"weir/test/flbtest"
)

// transcript is a command, which is one line or ends with a here-document, and its output.
var transcript = regexp.MustCompile("(?s)```console\n\\$ ([^`]*?\nEND\n|[^\n]*\n)([^`]*)```")

func TestPluginPagesShowRealOutput(t *testing.T) {
	for _, plugin := range operators.All {
		shown := transcript.FindAllStringSubmatch(read(t, filepath.Join(flbtest.Root(), "docs", plugin.Name+".md")), -1)
		if len(shown) == 0 {
			t.Errorf("the page of %s has no example", plugin.Name)
		}
		for _, parts := range shown {
			command := exec.Command("sh", "-c", parts[1])
			command.Env = append(os.Environ(), "PATH="+flbtest.Built(t, "")+":"+os.Getenv("PATH"))
			output, err := command.CombinedOutput()
			equal(t, parts[1], string(output), parts[2])
			flbtest.Must(t, err)
		}
	}
}
