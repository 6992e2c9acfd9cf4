package shipping

import (
	"cmp"
	"maps"
	"os"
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

// The counter adds up size() for each tag, so the two programs are seen to count the same bytes.
func TestATrialBuildsFluentBitsRecordsByteForByte(t *testing.T) {
	t.Parallel()
	const containers = `multiline.parser: "docker, cri"`
	const kubernetes = "{name: kubernetes, match: '*', use_tag_for_meta: on, kube_tag_prefix: kube.logs., "
	const cri = `2026-01-15T09:00:00.5Z stdout P {"level":"error","n":[200,{"a":
2026-01-15T09:00:01.0Z stderr F {"level":"warn","text":"end\n"}
2026-01-15T09:00:02.0Z stdout F 70000}]}
2026-01-15T09:00:03.0Z stdout F
2026-01-15T09:00:03.5Z stdout F` + " \n" + `2026-01-15T09:00:04.0Z stdout F {"a":NaN}
2026-01-15T09:00:05.0Z stdout F {}
2026-01-15T09:00:06.0Z stdout F {"a":1} {"b":2}

neither
{"log":"{\"a\":","stream":"stdout","time":"2026-01-15T09:00:07.0Z"}
{"log":"\"\u003c\"}\n","stream":"stdout","time":"2026-01-15T09:00:08.0Z"}
`
	const pairs = "at=2026-01-15T09:00:00 n=300 msg=\"a \\\"b\\\"\" bare empty= quoted=\"\"\n\n==\nn=x \"open\n"
	for name, c := range map[string]struct{ input, filter, log string }{
		"text":          {input: "key: line, path_key: file", log: "a\n\n b \n"},
		"no empty line": {input: "skip_empty_lines: on", log: "a\n\nb\r\n"},
		"json":          {input: "parser: j, path_key: file", log: `{"at":"2026-01-15T09:00:00","n":[200,{"a":-1.5}]}` + "\n" + `{"at":5}` + "\n" + `{"a":NaN}` + "\n[1]\n"},
		"logfmt":        {input: "parser: l", log: pairs},
		"typed logfmt":  {input: "parser: typed", log: pairs},
		"containers":    {input: containers, log: cri},
		"with a path":   {input: containers + ", path_key: file", log: cri},
		"names":         {containers, kubernetes + "merge_log: off}", cri},
		"merged":        {containers, kubernetes + "merge_log: on, keep_log: off}", cri},
		"under a key":   {containers, kubernetes + "merge_log: on, merge_log_key: app, merge_log_trim: off}", cri},
		"by a parser":   {containers, kubernetes + "merge_log: on, merge_parser: l}", "2026-01-15T09:00:00.5Z stdout F a=b\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := New(t)
			Must(t, os.Mkdir(p.Path("logs"), 0o755))
			p.Write("logs/web-0_shop_app-"+strings.Repeat("0a", 32)+".log", c.log)
			p.YAML(`parsers:
  - {name: j, format: json, time_key: at, time_format: "%Y-%m-%dT%H:%M:%S"}
  - {name: l, format: logfmt, time_key: at, time_format: "%Y-%m-%dT%H:%M:%S"}
  - {name: typed, format: logfmt, types: "n:integer"}
pipeline:
  inputs:
    - {name: tail, tag: kube.*, path: logs/*.log, read_from_head: on, exit_on_eof: on, ` + c.input + `}
  filters:
    - ` + cmp.Or(c.filter, "{name: sampling, match: '*', interval: 1}") + `
    - {name: numeric_counter, match: kube.*, field1: bytes size(), field2: source $TAG, count_key: bytes, group_by: source,
       summary: true, aggregate: all, count_interval: 1000d, tag: sizes}
  outputs:
    - {name: stdout, match: "*", format: json_lines, json_date_key: false}
`)
			flb := p.Launch()
			flb.Wait()
			results := func(printed string) []map[string]any {
				all := decodeLines[map[string]any](t, printed)
				for _, result := range all {
					maps.DeleteFunc(result, func(key string, _ any) bool { return key == "rate" || key == "mean" })
				}
				return all
			}
			want, got := results(flb.Stdout()), results(run(t, exec.Command(Built(t, "weir"), "run", "-c", p.Path("fluent-bit.yaml"), p.Path("logs"))))
			if sizes := got[len(got)-1]; p.Version() < "5" { // an older header has eight more bytes
				for key, records := range map[string]float64{"min": 1, "max": 1, "sum": sizes["count"].(float64)} {
					sizes[key] = sizes[key].(float64) + 8*records
				}
			}
			if len(want) < 2 || want[len(want)-1]["sum"] == nil || !reflect.DeepEqual(got, want) {
				t.Errorf("weir run printed\n%v\nand Fluent Bit\n%v", got, want)
			}
		})
	}
}
