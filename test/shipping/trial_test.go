package shipping

import (
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// The configuration has variables, an include, a parser, a processor and filters, and both programs get the same file.
func TestATrialPrintsWhatFluentBitPrints(t *testing.T) {
	t.Parallel()
	p := New(t)
	run(t, exec.Command(Built(t, "loggen"), "nginx", "-n", "2000", "-o", p.Path("access.log")))
	var regex string
	for _, parser := range strings.Split(run(t, exec.Command("cat", filepath.Join(Root(), "conf/parsers.conf"))), "[PARSER]") {
		if strings.Contains(parser, " weir_nginx\n") {
			_, regex, _ = strings.Cut(parser, "Regex")
			regex, _, _ = strings.Cut(regex, "\n")
		}
	}
	p.Write("parsers.conf", "[PARSER]\n    Name access\n    Format regex\n    Regex"+regex+"\n    Types status:integer request_time:float\n")
	p.Write("filters.yaml", `pipeline:
  filters:
    - name: sampling
      matchRegex: ^(?!other).*
      interval: ${every}
      keep: status >= 400
      rateKey: weight
    - name: sampling
      match: other
      interval: 1000
`)
	p.YAML(`env:
  every: 3
service:
  parsers_file: parsers.conf
includes:
  - filters.yaml
pipeline:
  inputs:
    - name: tail
      path: access.log
      parser: access
      read_from_head: on
      exit_on_eof: on
      processors:
        logs:
          - name: sampling
            interval: "2"
            sample_unit: route
  outputs:
    - {name: stdout, match: "*", format: json_lines, json_date_key: false}
`)
	flb := p.Launch()
	flb.Wait()
	want := decodeLines[map[string]any](t, flb.Stdout())
	got := decodeLines[map[string]any](t, run(t, exec.Command(Built(t, "weir"), "run", "-c", p.Path("fluent-bit.yaml"), p.Path("access.log"))))
	if len(want) < 300 || !reflect.DeepEqual(got, want) {
		t.Errorf("weir run printed %d records and Fluent Bit %d, which differ", len(got), len(want))
	}
}
