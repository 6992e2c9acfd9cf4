package main

import (
	"strings"
	"testing"
)

const parserTrial = `[SERVICE]
    Parsers_File absent.conf
    Parsers_File parsers.yaml
[INPUT]
    Name   tail
    Parser ${PARSER}
[FILTER]
    Name       count_window
    Match      *
    size       2
    within     1m
`

func withParser(t *testing.T, name string) {
	t.Setenv("PARSER", name)
	inFolderWith(t, map[string]string{"etc/main.conf": parserTrial, "etc/parsers.yaml": `parsers:
  - name: access
    format: regex
    regex: '/^(?<é>[[:alpha:]é]++) (\d+ )?\[(?<at>[^\]]*)\] (?<status>\S+) (?<took>\S+) (?<id>\S+) (?<ok>\S+)(?: (?<rest>.*))?$/'
    types: status:integer took:float id:hex ok:bool
    time_key: at
    time_format: "%d/%b/%Y:%H:%M:%S"
    time_offset: "+0200"
  - {name: lines, format: json, time_keep: on, time_format: "%H:%M %d.%m.%Y"}
  - {name: pairs, format: logfmt}
  - {name: tabs, format: ltsv}
  - {name: hex, format: regex, regex: '(?<id>\h+)'}
  - {name: nested, format: regex, regex: '(?<id>[a-c[0-9]]+)'}
  - {name: shared, format: regex, regex: '(?<id>[a-z&&c]+)'}
  - {name: flags, format: regex, regex: '/(?<id> \w+ )/x'}
  - {name: count, format: regex, regex: '(?<id>a{,3})'}
  - {name: plain, format: regex, regex: '/\\h(?<id>[][:digit:]\[{,3}]+)&&/i'}
  - {name: broken, format: regex, regex: "("}
`})
}

func TestATrialUsesTheInputsRegexParserAndItsTime(t *testing.T) {
	withParser(t, "access")
	const log = "é 1 [15/Jan/2026:09:00:00] 200 0.5 0xFF True\nb [15/Jan/2026:10:00:00] - 2 a no\nc [15/Jan/2026:10:00:30] 1.9 - - false more\n"
	const second = `{"é":"b","status":0,"took":2.0,"id":10,"ok":"no"}`
	const third = `{"é":"c","status":1,"took":0.0,"id":0,"ok":false,"rest":"more"}`
	weir(log, "run", "-c", "etc/main.conf").want(t, exitOK,
		`{"é":"é","status":200,"took":0.5,"id":255,"ok":true}`+"\n"+
			second+"\n"+third+"\n"+`{"size":2,"window":[`+second+","+third+`],"_offsets":[-30000,0]}`+"\n", "take the place")
	weir("other\n", "run", "-c", "etc/main.conf").want(t, exitOK, `{"log":"other"}`+"\n", "the parser does not fit 1 of 1 lines")
	weir("{}\n", "run", "-c", "etc/main.conf", "--format", "jsonl").want(t, exitOK, "{}\n", `parser "access", because you chose --format jsonl`)
}

func TestATrialTakesTheTimeOfAJSONParser(t *testing.T) {
	withParser(t, "lines")
	const log = `{"time":"09:00 1.1.2026"}` + "\n" + `{"time":"09:05 1.1.2026"}` + "\n"
	for _, flags := range [][]string{nil, {"--time-field", "time"}} {
		got := weir(log, append([]string{"run", "-c", "etc/main.conf"}, flags...)...)
		if got.stdout != log || strings.Contains(got.stderr, "time") {
			t.Errorf("%v: %+v", flags, got)
		}
	}
}

func TestAParserThatCannotBeUsedIsNamed(t *testing.T) {
	for name, why := range map[string]string{
		"tabs": `the format "ltsv"`, "broken": "its regex", "other": "absent.conf: no such file",
		"hex": `\h, for hex digits`, "nested": "a class inside a class", "shared": "&&", "flags": "/…/x", "count": "write {0,3}",
	} {
		withParser(t, name)
		weir("{}\n", "run", "-c", "etc/main.conf").want(t, exitOK, "{}\n", `skipped the input's parser "`+name, why, "weir test")
	}
	withParser(t, "plain")
	weir(`\H[1]&&`, "run", "-c", "etc/main.conf").want(t, exitOK, `{"id":"[1]"}`+"\n", "take the place")
}

func TestATrialReadsCRIIfTheInputDoes(t *testing.T) {
	inFolderWith(t, map[string]string{"c": "[INPUT]\n Name tail\n multiline.parser cri\n[FILTER]\n Name sampling\n Match *\n interval 1\n"})
	weir("2026-01-15T09:00:03Z stdout F a\n", "run", "-c", "c").
		want(t, exitOK, `{"time":"2026-01-15T09:00:03Z","stream":"stdout","_p":"F","log":"a"}`+"\n", "take the place")
}

func TestATrialReadsLinesAsFluentBitDoes(t *testing.T) {
	withParser(t, "access")
	weir("b [15/Jan/2026:10:00:00] 12ms 1.5e1s 1fz trueish\n", "run", "-c", "etc/main.conf").
		want(t, exitOK, `{"é":"b","status":12,"took":15.0,"id":31,"ok":true}`+"\n", "take the place")
	withParser(t, "lines")
	weir("{cut\n", "run", "-c", "etc/main.conf").want(t, exitOK, `{"log":"{cut"}`+"\n", "does not fit 1 of 1 lines")
	withParser(t, "")
	weir("{}\n", "run", "-c", "etc/main.conf").want(t, exitOK, `{"log":"{}"}`+"\n", "the input has no parser")
}

var containerID = strings.Repeat("ab", 32)

func TestALogfmtParser(t *testing.T) {
	withParser(t, "pairs")
	weir(`level=info msg="a \"b\"" empty= quoted="" bare`+"\n", "run", "-c", "etc/main.conf").
		want(t, exitOK, `{"level":"info","msg":"a \"b\"","empty":true,"quoted":"","bare":true}`+"\n", "take the place")
}

func pipelineWith(input string, filters ...string) string {
	return "pipeline:\n  inputs:\n    - {name: tail, " + input + "}\n  filters:\n    - " + strings.Join(filters, "\n    - ") + "\n"
}

func TestCopiesOfANodesFilesGetTheNodesTagsAndNames(t *testing.T) {
	const line = `2026-01-15T09:00:00Z stdout F {"level":"error"}` + "\n"
	inFolderWith(t, map[string]string{
		"copy/web_shop_app-" + containerID + ".log.1":      line + `2026-01-15T09:00:01Z stdout F {"level":"info"}` + "\n",
		"copy/job_batch_app-" + containerID + ".log":       line,
		"copy/flb_logs_fluent-bit-" + containerID + ".log": line,
		"c.yaml": pipelineWith(`tag: kube.*, path: /var/log/containers/*.log, exclude_path: "*_fluent-bit-*", multiline.parser: "docker, cri"`,
			`{name: kubernetes, match: kube.*, merge_log: on, keep_log: off}`,
			`{name: sampling, match: kube.var.log.containers.*, interval: 9, keep: 'level == "error" && kubernetes.namespace_name == "shop"'}`),
	})
	weir("", "run", "-T", "-c", "c.yaml", "copy").want(t, exitOK, `{"tag":"kube.var.log.containers.web_shop_app-`+containerID+`.log","time":1768467600.000000000,`+
		`"record":{"time":"2026-01-15T09:00:00Z","stream":"stdout","_p":"F","level":"error",`+
		`"kubernetes":{"pod_name":"web","namespace_name":"shop","container_name":"app","docker_id":"`+containerID+`"}}}`+"\n",
		"labels and annotations come from the API server", "exclude_path has it")
}

func TestAFileThatTheTagRegexDoesNotFitIsNamed(t *testing.T) {
	inFolderWith(t, map[string]string{"x.log": "a\n", "c.yaml": pipelineWith(`tag: k.<a>, tag_regex: '(?<a>\d+)_'`, `{name: sampling, match: k.*, interval: 1}`)})
	weir("", "run", "-c", "c.yaml", "x.log").want(t, exitInput, "", `tag_regex does not fit "x.log"`)
	weir("", "run", "-c", "c.yaml", "-t", "k.mine", "x.log").want(t, exitOK, `{"log":"a"}`+"\n", `with the tag "k.mine"`)
}

func TestOnlyASkippedStepThatFeedsARulePointsToWeirTest(t *testing.T) {
	inFolderWith(t, map[string]string{"c.yaml": pipelineWith("tag: app",
		"{name: grep, match: app}", "{name: lua, match: other}", `{name: sampling, match: "*", interval: 1}`, "{name: modify, match: app}")})
	got := weir("", "run", "-c", "c.yaml")
	if strings.Count(got.stderr, "weir test") != 1 || !strings.Contains(got.stderr, `the skipped "grep" feeds "sampling"`) {
		t.Errorf("got %+v", got)
	}
}
