package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/cmd/weir/internal/analysis"
)

func analyzed(t *testing.T, stdin string, args ...string) (found analysis.Analysis) {
	t.Helper()
	got := weir(stdin, append([]string{"analyze", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(got.stdout), &found); err != nil || got.status != exitOK {
		t.Fatalf("%v: %+v", err, got)
	}
	return found
}

// tenMinutes has a line each step, of which every tenth is an error.
func tenMinutes(step time.Duration, format func(at time.Time, text string) string) string {
	var log strings.Builder
	for n := range int(10 * time.Minute / step) {
		text := fmt.Sprint("INFO served request ", n)
		if n%10 == 0 {
			text = fmt.Sprint("ERROR lost request ", n)
		}
		log.WriteString(format(morning.Add(time.Duration(n)*step), text) + "\n")
	}
	return log.String()
}

func asCRI(at time.Time, text string) string {
	return at.Format(time.RFC3339Nano) + " stdout F " + text
}

func asDocker(at time.Time, text string) string {
	return fmt.Sprintf(`{"log":%q,"stream":"stdout","time":%q}`, text+"\n", at.Format(time.RFC3339Nano))
}

func inANode(t *testing.T) {
	loud, name := tenMinutes(100*time.Millisecond, asCRI), "logs/web-1_shop_web-"+containerID+".log"
	half := strings.Index(loud, "2026-01-15T09:05")
	inFolderWith(t, map[string]string{
		name + ".1.gz": gzipped(loud[:half]), name: loud[half:],
		"logs/ledger-0_billing_app-" + containerID + ".log": tenMinutes(10*time.Second, asDocker),
		"logs/idle_other_app-" + containerID + ".log":       "",
	})
}

func TestAnalyzeFindsTheCostsAndABudgetThatSparesTheQuiet(t *testing.T) {
	inANode(t)
	found := analyzed(t, "", "logs", "--save", "70%")
	got := fmt.Sprintln(found.Lines, len(found.Minutes), found.Tenants[0].Name, found.Tenants[1].Lines, found.Sources[0].Name, found.Sources[0].Lines,
		found.Kinds[0].Pattern, found.Kinds[0].Lines, found.Kinds[1].Severity, found.Sample)
	if want := "6060 10 shop 60 shop/web-1/web 6000 INFO served request <*> 5400 error <nil>\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	budget, withErrors := found.Policies[0], found.Policies[1]
	if math.Abs(budget.BytesSaved-0.7) > 0.01 || *budget.KindsLeft != 1 || *withErrors.ErrorsLeft != 1 || len(budget.Losses) != 1 || budget.Losses[0].Tenant != "shop" {
		t.Errorf("got %+v and %+v", budget, withErrors)
	}
	for _, p := range found.Policies {
		if p.Name == "one line in 3.33" && len(p.Losses) != 2 {
			t.Errorf("got %+v", p)
		}
	}
	text := regexp.MustCompile(`\s+`).ReplaceAllString(weir("", "analyze", "logs", "--save", "0.7").stdout, " ")
	for _, want := range []string{"6,060 lines, from 3 files", "billing 60 ", "share_by: namespace", "budget_per_min: " + budget.Options[0].Value} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %s", want, text)
		}
	}
}

var wouldDrop = regexp.MustCompile(`(?s)\n  in +[\d,]+ +([\d,]+).*would drop \(([\d.]+)%`)

// checkWritten tries the written configuration on the same files, with other code than the analysis has used.
func checkWritten(t *testing.T, files string, flags ...string) analysis.Analysis {
	t.Helper()
	found := analyzed(t, "", append(flags, files, "--save", "70", "--write", "weir.yaml")...)
	got := weir("", "run", "--summary", "-c", "weir.yaml", files)
	figures := wouldDrop.FindStringSubmatch(got.stderr)
	if figures == nil {
		t.Fatal(got.stderr)
	}
	saved, _ := strconv.ParseFloat(figures[2], 64)
	if strings.ReplaceAll(figures[1], ",", "") != fmt.Sprint(found.Bytes) || math.Abs(saved-100*found.Policies[0].BytesSaved) > 1.5 || math.Abs(saved-70) > 2 {
		t.Errorf("the analysis has %d bytes and saves %v, and the trial says\n%s", found.Bytes, found.Policies[0].BytesSaved, got.stderr)
	}
	return found
}

func TestTheWrittenConfigurationReadsANode(t *testing.T) {
	inANode(t)
	checkWritten(t, "logs")
}

func TestAnalyzeFindsTimesAsTheyAreWritten(t *testing.T) {
	text := func(layout string) func(time.Time, string) string {
		return func(at time.Time, text string) string { return at.Format(layout) + " " + text }
	}
	for name, format := range map[string]func(time.Time, string) string{
		"RFC 3339": text("2006-01-02T15:04:05.000Z07:00"), "Python": text("2006-01-02 15:04:05,000"), "Go": text("2006/01/02 15:04:05"),
		"access": text("host - - [02/Jan/2006:15:04:05 -0700]"), "Apache": text("[Mon Jan 02 15:04:05 2006]"), "syslog": text("Jan _2 15:04:05"),
		"klog": text("I0102 15:04:05.000000"), "given": text("02.01.06 15h04m05"),
		"a trace": func(at time.Time, s string) string { return text(time.DateTime)(at, s) + "\n\tat main()" },
		"epoch":   func(at time.Time, s string) string { return fmt.Sprint(at.Unix(), " ", s) },
		"JSON": func(at time.Time, s string) string {
			return fmt.Sprintf(`{"ts":%q,"msg":%q}`, at.Format(time.RFC3339), s)
		},
		"Go JSON": func(at time.Time, s string) string {
			return fmt.Sprintf(`{"time":%q,"msg":%q}`, at.Format(time.RFC3339Nano), s)
		},
		"Pino": func(at time.Time, s string) string {
			return fmt.Sprintf(`{"t":5,"time":%d,"msg":%q}`, at.UnixMilli(), s)
		},
		"nested": func(at time.Time, s string) string { return fmt.Sprintf(`{"a":{"b":%d},"msg":%q}`, at.Unix(), s) },
	} {
		t.Run(name, func(t *testing.T) {
			inFolderWith(t, map[string]string{"it's, a [log]": tenMinutes(250*time.Millisecond, format)})
			flags := map[string][]string{"given": {"--time-format", "%d.%m.%y %Hh%Mm%S"}, "nested": {"--time-field", "a.b"}}[name]
			if found := checkWritten(t, "it's, a [log]", flags...); len(found.Minutes) != 10 {
				t.Errorf("got the minutes %v", found.Minutes)
			}
		})
	}
}

func TestLinesWithoutATimeGetNoBudget(t *testing.T) {
	untimed := tenMinutes(time.Second, func(_ time.Time, text string) string { return text })
	inFolderWith(t, map[string]string{"logs/a": untimed})
	if found := checkWritten(t, "logs"); found.HasTime || found.Policies[0].Name != "one line in 3.33" || !strings.Contains(found.Notes[0], "--time-format") {
		t.Errorf("got %+v", found)
	}
	writeFile(t, "logs/b", tenMinutes(time.Second, asCRI))
	if found := analyzed(t, "", "logs"); found.Lines != 600 || !strings.Contains(found.Notes[0], `"logs/a"`) {
		t.Errorf("got %+v", found)
	}
}

func TestAnalyzeSaysWhenNoBudgetCanSaveSoMuch(t *testing.T) {
	found := analyzed(t, tenMinutes(30*time.Second, asCRI))
	if found.Policies[0].BytesSaved != 0 || found.Sources[0].Name != "stdin" || !strings.Contains(strings.Join(found.Notes, ""), "No budget saves 50%") {
		t.Errorf("got %+v", found)
	}
}

func TestUsersTextStaysTextInAnAnalysis(t *testing.T) {
	inFolderWith(t, map[string]string{"<img src=x>\x1b[2J": tenMinutes(time.Second, func(at time.Time, _ string) string { return asCRI(at, "<script>alert(x)</script>\a\u202e") })})
	got := weir("", "analyze", ".", "--html", "page.html")
	page, _ := os.ReadFile("page.html")
	if found := regexp.MustCompile(`<script|<img|://|url\(|NaN|Inf|ZgotmplZ`).Find(page); found != nil || !strings.Contains(string(page), "&lt;script&gt;") ||
		!strings.HasPrefix(string(page), pageStart) || !strings.Contains(string(page), "<svg") {
		t.Errorf("the page has %q:\n%s", found, page)
	}
	if got.status != exitOK || strings.ContainsAny(got.stdout, "\x1b\a\u202e") {
		t.Errorf("got %+v", got)
	}
}

func TestWhatAnalyzeRefuses(t *testing.T) {
	inFolderWith(t, map[string]string{"a.log": "a\n", "mine.yaml": "pipeline:\n", "empty.log": "", "cr.log": "a\rb\r", "zip": "PK\x03\x04\x00\n"})
	for message, args := range map[string][]string{
		"such as 70%":           {"--save", "100%"},
		"ends in .yaml":         {"--write", "a.conf"},
		"mine.yaml exists":      {"--write", "mine.yaml"},
		"a.log exists":          {"--html", "a.log"},
		"cannot look for %j":    {"--time-format", "%j"},
		"save the pipe to a fi": {"--write", "new.yaml", "-"},
	} {
		weir("", append([]string{"analyze", "a.log"}, args...)...).want(t, exitUsage, "", message)
	}
	for name, message := range map[string]string{"empty.log": "no lines", "absent": "no such file", "cr.log": "CR alone", "zip": "is not text"} {
		weir("", "analyze", name).want(t, exitInput, "", message)
	}
}
