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
  - {name: lines, format: json, time_format: "%H:%M %d.%m.%Y"}
  - {name: pairs, format: logfmt}
  - {name: broken, format: regex, regex: "("}
`})
}

func TestATrialUsesTheInputsRegexParserAndItsTime(t *testing.T) {
	withParser(t, "access")
	const log = "é 1 [15/Jan/2026:09:00:00] 200 0.5 0xFF True\nb [15/Jan/2026:10:00:00] - 2 a no\nc [15/Jan/2026:10:00:30] 1.9 - - false more\n"
	const second = `{"é":"b","at":"15/Jan/2026:10:00:00","status":0,"took":2.0,"id":10,"ok":"no"}`
	const third = `{"é":"c","at":"15/Jan/2026:10:00:30","status":1,"took":0.0,"id":0,"ok":false,"rest":"more"}`
	weir(log, "run", "-c", "etc/main.conf").want(t, exitOK,
		`{"é":"é","at":"15/Jan/2026:09:00:00","status":200,"took":0.5,"id":255,"ok":true}`+"\n"+
			second+"\n"+third+"\n"+`{"size":2,"window":[`+second+","+third+"]}\n", "take the place")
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
	for name, why := range map[string]string{"pairs": `the format "logfmt"`, "broken": "its regex", "other": "absent.conf: no such file"} {
		withParser(t, name)
		weir("{}\n", "run", "-c", "etc/main.conf").want(t, exitOK, "{}\n", `skipped the input's parser "`+name, why)
	}
}

func TestATrialReadsCRIIfTheInputDoes(t *testing.T) {
	inFolderWith(t, map[string]string{"c": "[INPUT]\n Name tail\n multiline.parser cri\n[FILTER]\n Name sampling\n Match *\n interval 1\n"})
	weir("2026-01-15T09:00:03Z stdout F a\n", "run", "-c", "c").
		want(t, exitOK, `{"time":"2026-01-15T09:00:03Z","stream":"stdout","_p":"F","log":"a"}`+"\n", "take the place")
}

func TestATrialReadsLinesAsFluentBitDoes(t *testing.T) {
	withParser(t, "access")
	weir("b [15/Jan/2026:10:00:00] 12ms 1.5e1s 1fz trueish\n", "run", "-c", "etc/main.conf").
		want(t, exitOK, `{"é":"b","at":"15/Jan/2026:10:00:00","status":12,"took":15.0,"id":31,"ok":true}`+"\n", "take the place")
	withParser(t, "lines")
	weir("{cut\n", "run", "-c", "etc/main.conf").want(t, exitOK, `{"log":"{cut"}`+"\n", "does not fit 1 of 1 lines")
	withParser(t, "")
	weir("{}\n", "run", "-c", "etc/main.conf").want(t, exitOK, `{"log":"{}"}`+"\n", "the input has no parser")
}
