package examples

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/test/flbtest"
)

var parsersFile = filepath.Join(flbtest.Root(), "conf/parsers.conf")

// parse sends each text through the first of the parsers that fits it.
func parse(t *testing.T, texts []string, parsers ...string) flbtest.Results {
	p := flbtest.New(t)
	p.Write("in.log", strings.Join(texts, "\n")+"\n")
	p.Classic(flbtest.Service+"parsers_file "+parsersFile, "[INPUT]\nname tail\npath in.log\ntag in\nread_from_head on",
		flbtest.Filter("parser", "key_name log", "parser "+strings.Join(parsers, "\nparser ")), flbtest.FileOutput).Launch()
	t.Parallel()
	return p.Await("in", len(texts))
}

// checkFields takes pairs of a text and the fields that it gives, joined by "|".
func checkFields(t *testing.T, parser string, names []string, cases [][2]string) {
	var texts []string
	for _, c := range cases {
		texts = append(texts, c[0])
	}
	for i, result := range parse(t, texts, parser) {
		var got []string
		for _, name := range names {
			got = append(got, strings.TrimPrefix(fmt.Sprint(result.Fields()[name]), "<nil>"))
		}
		equal(t, texts[i], strings.Join(got, "|"), cases[i][1])
	}
}

func TestNginxParser(t *testing.T) {
	const usual = ` 9 "-" "-" 0.250`
	line := func(user, request, rest string) string {
		return fmt.Sprintf(`192.0.2.1 - %s [15/Jan/2026:09:00:00 +0000] "%s" 401%s`, user, request, rest)
	}
	checkFields(t, "weir_nginx", strings.Fields("user method path route status request_time"), [][2]string{
		{line("-", "POST /login?next=/a HTTP/2.0", usual), "-|POST|/login?next=/a|/login|401|0.25"},
		{line("-", "GET / HTTP/1.1", usual), "-|GET|/|/|401|0.25"},
		{line("-", "GET http://example.com/login/a HTTP/1.1", usual), "-|GET|http://example.com/login/a|/login|401|0.25"},
		{line("-", "GET http://example.com?a=/b HTTP/1.1", usual), "-|GET|http://example.com?a=/b||401|0.25"},
		{line("-", "POST  //login#x HTTP/1.1", usual), "-|POST|//login#x|/login|401|0.25"},
		{line("-", "CONNECT example.com:443 HTTP/1.1", usual), "-|CONNECT|example.com:443||401|0.25"},
		{line("-", "OPTIONS * HTTP/1.1", usual), "-|OPTIONS|*||401|0.25"},
		{line("-", "M-SEARCH /a b HTTP/1.1", usual), "-|M-SEARCH|/a|/a|401|0.25"},
		{line("-", "GET /old", usual), "-|GET|/old|/old|401|0.25"},
		{line("-", "", usual), "-||||401|0.25"},
		{line("-", "-", usual), "-||||401|0.25"},
		{line("-", `\x16\x03\x01\x02`, usual), "-||||401|0.25"},
		{line("front desk", "GET /a HTTP/1.1", usual), "front desk|GET|/a|/a|401|0.25"},
		{line(`a [b] \x22c`, "GET /a HTTP/1.1", usual), `a [b] \x22c|GET|/a|/a|401|0.25`},
		{line("-", "GET /a HTTP/1.1", ` 9 "" "say \"hi\"" 0.250`), "-|GET|/a|/a|401|0.25"},
		{line("-", "GET /a HTTP/1.1", ` 9 "-" "-" "192.0.2.7" 0.250`+"\r"), "-|GET|/a|/a|401|0.25"},
		{line("-", "GET /a HTTP/1.1", ` 9 "-" "-" 192.0.2.7`), "-|GET|/a|/a|401|"},
		{line("-", "GET /a HTTP/1.0", " -"), "-|GET|/a|/a|401|"},
	})
}

func TestPostfixParser(t *testing.T) {
	const envelope = "; from=<a@example.com> to=<b@example.org> proto=SMTP helo=<example.net>"
	checkFields(t, "postfix", strings.Fields("queue_id from to status"), [][2]string{
		{"90762986DF1: from=<a@example.com>, size=337, nrcpt=2 (queue active)", "90762986DF1|a@example.com||"},
		{"4dS9Yq1xkzz6Wv2: uid=0 from=<root>", "4dS9Yq1xkzz6Wv2|root||"},
		{"90762986DF1: to=<b@example.org>, orig_to=<b>, relay=none, delays=0/0/0/0, dsn=4.4.1, status=deferred (said: a, status=sent)", "90762986DF1||b@example.org|deferred"},
		{"90762986DF1: from=<a@example.com>, status=force-expired, returned to sender", "90762986DF1|a@example.com||force-expired"},
		{"90762986DF1: milter-reject: END-OF-MESSAGE from unknown[192.0.2.1]: 5.7.1 Command rejected" + envelope, "90762986DF1|a@example.com|b@example.org|reject"},
		{"90762986DF1: discard: header Subject: a from unknown[192.0.2.1]" + envelope + ": no", "90762986DF1|a@example.com|b@example.org|discard"},
		{"90762986DF1: reject_warning: RCPT from unknown[192.0.2.1]: 554 5.7.1 no" + envelope, "90762986DF1|||"},
		{"90762986DF1: info: header Subject: to=<c>, status=sent from unknown[192.0.2.1]" + envelope, "90762986DF1|||"},
		{"NOQUEUE: reject: RCPT from unknown[192.0.2.1]: 554 5.7.1 no" + envelope, "|||"},
		{"authentication: failed", "|||"},
	})
}

func TestRFC3339TimesWithAndWithoutAFraction(t *testing.T) {
	stamps := []string{"2026-01-15T09:00:00Z", "2026-01-15T11:00:00+02:00", "2026-01-15T04:00:00-0500", "2026-01-15T09:00:00.000Z", "2026-01-15T10:00:00.000000+01:00"}
	for suffix, parsers := range map[string][]string{
		"":                      {"rfc3339_fraction", "rfc3339_seconds"},
		" host cron[7]: v1.2 a": {"syslog_rfc3339_seconds", "syslog_rfc3339", "syslog_traditional"},
	} {
		t.Run(parsers[0], func(t *testing.T) {
			var texts []string
			for _, stamp := range stamps {
				texts = append(texts, stamp+suffix)
			}
			for i, result := range parse(t, texts, parsers...) {
				equal(t, texts[i], result.Time.UTC().Format(time.RFC3339), stamps[0])
			}
		})
	}
}

// Fluent Bit refuses a second parser of the same name.
func TestParsersLoadBesideFluentBitsOwn(t *testing.T) {
	stock := strings.Fields(`apache apache2 apache_error nginx k8s-nginx-ingress json logfmt docker docker-daemon syslog-rfc5424
		syslog-rfc3164-local syslog-rfc3164 mongodb envoy istio-envoy-proxy cri kube-custom kmsg-netfilter-log`)
	names := regexp.MustCompile(`(?m)^ +Name +(\S+)`).FindAllStringSubmatch(read(t, parsersFile), -1)
	if len(names) == 0 {
		t.Fatal("no parser was found")
	}
	for _, name := range names {
		if slices.Contains(stock, name[1]) {
			t.Errorf("Fluent Bit's parsers.conf also has %s", name[1])
		}
	}
}
