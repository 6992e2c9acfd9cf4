package examples

import (
	"fmt"
	"testing"
	"time"

	"weir/cmd/loggen/sample"
	"weir/test/flbtest"
)

type alert struct {
	Date         time.Time
	Keys         struct{ Client string }
	FailedLogins []page `json:"failed_logins"`
	NotFound     []page `json:"not_found"`
}

type page struct{ Path string }

// attempts returns a failed login and a 404 from one client, repeated after each pause.
func attempts(client string, from time.Duration, count int, pause time.Duration) (lines []string) {
	for i := range count {
		at := sample.Epoch.Add(from + time.Duration(i)*pause).Format(accessTime)
		for _, request := range []string{`"POST /login HTTP/1.1" 401`, `"GET /old HTTP/1.1" 404`} {
			lines = append(lines, fmt.Sprintf(`%s - - %s %s 150 "-" "-" 0.010`, client, at, request))
		}
	}
	return lines
}

func TestAlertsRecipe(t *testing.T) { inBothSyntaxes(t, "alerts", testAlerts) }

func testAlerts(t *testing.T, e *example) {
	input := e.sample("access.log")
	input = append(input, attempts("203.0.113.251", time.Hour, 9, 16*time.Second)...) // too slow
	input = append(input, attempts("203.0.113.252", 2*time.Hour, 40, time.Second)...) // one attack
	input = append(input, attempts("203.0.113.252", 3*time.Hour, 5, time.Second)...)  // and another
	e.rewriteSample("access.log", input)
	want := expectedAlerts(t, input)
	equal(t, "alerts: two for each of the sample's four attacks and the two added", len(want), 12)

	hook := e.listen()
	e.start().until(func(flbtest.Results) bool { return len(hook.received()) >= len(want) })
	got := map[string]alert{}
	for _, a := range decode[alert](t, hook.received()) {
		got[a.name()] = a
	}
	equal(t, "alerts posted", len(hook.received()), len(want))
	equalByKey(t, got, want)
}

func (a alert) name() string { return fmt.Sprint(a.Keys.Client, " ", a.Date, " ", len(a.NotFound)) }

// expectedAlerts splits each client's failures into runs without five quiet
// minutes. The first five of a run that fit in a minute are its one alert.
func expectedAlerts(t *testing.T, input []string) map[string]alert {
	alerts, runs, alerted := map[string]alert{}, map[string][]access{}, map[string]bool{}
	for _, line := range input {
		a := parseAccess(t, line)
		if a.status != "404" && (a.status != "401" || a.route != "/login") {
			continue
		}
		key := a.client + " " + a.status
		run := runs[key]
		if len(run) > 0 && a.at.Sub(run[len(run)-1].at) > 5*time.Minute {
			run, alerted[key] = nil, false
		}
		run = append(run, a)
		runs[key] = run
		if alerted[key] || len(run) < 5 || a.at.Sub(run[len(run)-5].at) > time.Minute {
			continue
		}
		raised := alert{Date: a.at, Keys: struct{ Client string }{a.client}}
		window := &raised.FailedLogins
		if a.status == "404" {
			window = &raised.NotFound
		}
		for _, member := range run[len(run)-5:] {
			*window = append(*window, page{member.path})
		}
		alerts[raised.name()], alerted[key] = raised, true
	}
	return alerts
}
