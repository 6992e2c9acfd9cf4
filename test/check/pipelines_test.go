package check

import (
	"testing"

	. "weir/test/flbtest"
)

func TestAClassicConfigurationWithIncludesVariablesAndParsers(t *testing.T) {
	t.Parallel()
	weirTest(t, map[string]string{
		"etc/main.conf": `@SET every=4
[SERVICE]
    Parsers_File parsers.conf
[INPUT]
    Name      tail
    Path      ${LOGS}/*/*.log
    Tag       app.<name>
    Tag_Regex ^/srv/(?<name>\w+)/
    Parser    pairs
    Path_Key  file
@INCLUDE /etc/fluent-bit/more/*.conf
[OUTPUT]
    Name  es
    Match app.*
[OUTPUT]
    Name  s3
    Match dropped.*
`,
		"etc/parsers.conf": "[PARSER]\n    Name pairs\n    Format logfmt\n",
		"more/filters.conf": `[FILTER]
    Name   modify
    Match  *
    Remove password
    Add    first  "a b"
    Add    second yes
[FILTER]
    Name        sampling
    Match       app.*
    Interval    ${every}
    Pick        last
    dropped_tag dropped.$TAG
`,
		"samples/a.txt": "n=1 password=x\r\nn=2\r\nn=3\r\nn=4 password=x",
		"test.yaml": `config: etc/main.conf
env: {LOGS: /srv}
paths: {/etc/fluent-bit: .}
cases:
  - name: passes
    inputs: &inputs [{path: /srv/shop/a.log, file: samples/a.txt}]
    expect:
      - {output: es, count: 1, where: 'n == 4 && $TAG == "app.shop" && file == "/srv/shop/a.log" && first == "a b" && second == "yes"'}
      - {output: es, count: 0, where: password != nil}
      - {output: s3.1, all: n < 4}
  - name: fails
    inputs: *inputs
    expect:
      - {output: es, all: password != nil}
      - {output: s3, none: n == 2}
      - {output: es, count: 2..}
`}).want(1, "ok    test.yaml:5: passes", "FAIL", "1 of 2 records with password != nil did not reach es.0", `dropped by the filter sampling (`, `"count"`, "went to s3.1",
		"1 of 1 records with n == 2 reached s3.1", `"tag":"dropped.app.shop"`, "the count of records at es.0 is 1, where 2.. was expected", "1 passed, 1 failed")
}

func TestRecordsAreFollowedThroughEmittersScriptsAndProcessors(t *testing.T) {
	t.Parallel()
	weirTest(t, map[string]string{
		"drop.lua": `function drop(tag, time, record) return record.log == "by lua" and -1 or 0, time, record end`,
		"main.yaml": `includes: [outputs.yaml]
multiline_parsers:
  - name: indented
    type: regex
    rules: [{state: start_state, regex: '/^\S/', next_state: more}, {state: more, regex: '/^\s/', next_state: more}]
pipeline:
  inputs:
    - name: tail
      path: /var/log/app.log
      tag: raw
      processors:
        logs:
          - {name: lua, script: drop.lua, call: drop}
          - {name: content_modifier, action: insert, key: team, value: pay}
  filters:
    - {name: multiline, match: raw, multiline.parser: indented, multiline.key_content: log}
    - {name: rewrite_tag, match: raw, rule: $team .+ team.$team false, emitter_storage.type: filesystem}
    - {name: sampling, match: team.*, interval: 1000, keep: log contains "by" || log contains "panic"}
`,
		"outputs.yaml": `pipeline:
  outputs:
    - name: loki
      match_regex: ^team\.pay$
      processors: {logs: [{name: grep, exclude: log output}]}
`,
		"test.yaml": `config: main.yaml
cases:
  - name: all
    inputs: [{lines: [by lua, "panic: boom", "  at main.go:1", routine, by the output]}]
    expect:
      - all: log contains "main.go"
      - count: 1
      - all: team == "pay"
`}).want(1, "line 8: 3 of 5 records", "1 dropped by the filter sampling (main.yaml:18)", `"log":"routine`,
		"1 dropped by the processor grep (outputs.yaml:5)", `"log":"by the output`, "1 dropped by the processor lua (main.yaml:13)", `"log":"by lua"`, "0 passed")
}

func TestConditionalRoutesLeadToTheirOutputs(t *testing.T) {
	t.Parallel()
	if New(t).Version() < "4.2" {
		t.Skip("SKIPPED: conditional routes need Fluent Bit 4.2")
	}
	weirTest(t, map[string]string{
		"main.yaml": `pipeline:
  inputs:
    - name: http
      tag: app
      processors: {logs: [{name: count_window, when: status >= 500, size: 2, tag: app}]}
      routes:
        logs:
          - {name: failed, condition: {op: and, rules: [{field: $status, op: gte, value: 400}]}, to: {outputs: [pager]}}
          - {name: rest, condition: {default: true}, to: {outputs: [s3]}}
  outputs: [{name: http, alias: pager}, {name: s3}]
`,
		"test.yaml": `config: main.yaml
cases:
  - name: routes
    inputs: [{lines: [{status: 200}, {status: 404}, {status: 500}, {status: 503}]}]
    expect:
      - {output: pager, all: status >= 400}
      - {output: pager, none: status == 200}
      - {output: s3, all: status == 200}
      - {output: s3, count: 1, where: size == 2}
`}).want(0, "1 passed")
}

func TestTimeIsTheRecordsOwnAndRunsOn(t *testing.T) {
	t.Parallel()
	weirTest(t, map[string]string{
		"rules.yaml": `rules: [{name: incident, when: 'step != nil', keep: true, until: "2020-03-01T10:05:00Z"}]`,
		"main.yaml": `parsers: [{name: time, format: regex, regex: '^(?<time>.*)$', time_key: time, time_format: '%Y-%m-%dT%H:%M:%SZ'}]
pipeline:
  inputs: [{name: forward}]
  filters:
    - {name: parser, match: "*", key_name: time, parser: time, reserve_data: on}
    - {name: transaction, match: jobs.*, group_by: job, end_when: step == "end", timeout: 5m, aggregate: all, common_fields: job, tag: job}
    - {name: numeric_counter, match: web, count_key: ms, pattern1: any 0, unit: minute, aggregate: all, tag: minutes}
    - {name: sampling, match: pay, interval: 1000, rules_file: rules.yaml}
    - {name: sampling, match: loud, max_rate_per_min: 10}
  outputs: [{name: stdout, match: "*"}]
`,
		"test.yaml": `config: main.yaml
cases:
  - name: files are merged by time, and groups time out between records and after the last
    inputs:
      - tag: jobs.a
        lines:
          - {time: "2020-03-01T10:00:00Z", job: quick, step: start}
          - {time: "2020-03-01T10:00:01Z", job: slow, step: start}
          - {time: "2020-03-01T10:30:00Z", job: last, step: start}
      - tag: jobs.b
        lines:
          - {time: "2020-03-01T10:04:59Z", job: quick, step: end}
          - {time: "2020-03-01T10:05:02Z", job: slow, step: end}
    expect:
      - {count: 1, where: job == "quick" && complete && len(recs) == 2}
      - {count: 2, where: 'job in ["slow", "last"] && reason == "timeout"'}
  - name: a counter's minutes pass
    wait: 0
    inputs: [{tag: web, lines: '{"ms":5}', repeat: 301, every: 1s}]
    expect: [{count: 5, where: any_count == 60}]
  - name: a rule ends
    inputs: [{tag: pay, lines: [{time: "2020-03-01T10:04:59Z", step: 1}, {time: "2020-03-01T10:05:01Z", step: 2}]}]
    expect: [{all: step == 1}, {none: step == 2}]
  - name: a limit holds a burst, and not the same lines over ten minutes
    inputs:
      - {tag: loud, lines: '{"pace":"slow"}', repeat: 60, every: 10s}
      - {tag: loud, lines: '{"pace":"fast"}', repeat: 60, after: 20m}
    expect: [{all: pace == "slow"}, {count: 10, where: pace == "fast"}]
`}).want(0, "4 passed")
}

func TestAWarningFailsUnlessItIsAllowed(t *testing.T) {
	t.Parallel()
	weirTest(t, map[string]string{
		"main.yaml": `service: {log_level: error}
pipeline:
  inputs: [{name: stdin}]
  filters: [{name: sampling, match: "*", interval: 1, keep: levle == "error", log_level: "off"}]
  outputs: [{name: stdout, match: "*"}]
`,
		"test.yaml": `config: main.yaml
cases:
  - &warns {name: warns, inputs: {lines: {level: error}}, expect: {all: true}}
  - {<<: *warns, name: allowed, allow_warnings: levle}
`}).want(1, "FAIL", "Fluent Bit logged [ warn] [filter:sampling:sampling_0]", `"levle"`, "ok    test.yaml:4: allowed")
}

func TestAConfigurationThatFluentBitRefusesFailsWithItsReason(t *testing.T) {
	t.Parallel()
	weirTest(t, map[string]string{
		"main.yaml": `pipeline: {inputs: [{name: stdin}], filters: [{name: sampling, match: "*", intervall: 2}], outputs: [{name: stdout, match: "*"}]}`,
		"test.yaml": "config: main.yaml\ncases: {name: refused, inputs: {lines: a}, expect: {count: 0}}",
	}).want(1, "Fluent Bit failed", "intervall")
}

// The filter's own timer would fire several times meanwhile.
func TestNoStackTraceIsCutHoweverLongTheLinesTake(t *testing.T) {
	t.Parallel()
	weirTest(t, map[string]string{
		"main.yaml": `pipeline:
  inputs: [{name: tcp, format: none}]
  filters: [{name: multiline, match: "*", multiline.parser: go, multiline.key_content: log, flush_ms: 500}]
  outputs: [{name: stdout, match: "*", processors: {logs: [{name: sampling, interval: 2}]}}]
`,
		"test.yaml": `config: main.yaml
cases:
  - name: traces
    inputs: {lines: ["panic: {{n}}", "", "goroutine 1 [running]:", "main.main()", "\t/src/main.go:12 +0x1d", '{"n":{{n}}}'], repeat: 500}
    expect:
      - {count: 500, where: 'log startsWith "panic" && log contains "main.go" || log startsWith "{"'}
      - count: 500
      - all: true
`}).want(1, "traces\n      line 8: ", "dropped by the processor sampling (main.yaml:4), for the reason \"count\"")
}
