package examples

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/test/flbtest"
)

func TestSSHAttacksRecipe(t *testing.T) {
	e := prepare(t, "recipes/ssh-attacks.yaml")
	input, at := e.sample("auth.log"), time.Date(2026, time.February, 1, 0, 0, 0, 0, time.UTC)
	add := func(pause time.Duration, times int, format string, args ...any) {
		for range times {
			at = at.Add(pause)
			input = append(input, at.Format(time.RFC3339)+" bastion sshd[1]: "+fmt.Sprintf(format, args...))
		}
	}
	const failed, accepted = "Failed password for %s from %s port 1 ssh2", "Accepted password for root from %s port 1 ssh2"
	for _, user := range []string{"a", "b", "invalid user c", "d from 192.0.2.99 port 1", "e", "f"} {
		add(time.Second, 2, failed, user, "198.51.100.1")
	}
	for _, user := range strings.Fields("a b c d e f") {
		add(3*time.Minute, 1, failed, user, "198.51.100.2") // too slow
	}
	for address, failures := range map[string]int{"198.51.100.3": 4, "198.51.100.4": 5, "198.51.100.5": 40} {
		add(time.Second, failures, failed, "root", address)
		add(time.Second, 2, accepted, address)
	}
	add(time.Second, 1, "message repeated 9 times: [ "+failed+"]", "root", "198.51.100.6")
	add(time.Second, 1, accepted, "198.51.100.6")
	e.rewriteSample("auth.log", input)

	got := map[string]int{}
	for _, a := range decode[struct {
		Keys struct{ Client string }
		Size int
	}](t, e.start().untilText(`"client":"198.51.100.6"`, 1).JSON()) {
		got[a.Keys.Client] += a.Size
	}
	equal(t, "records in the alerts", got, map[string]int{"198.51.100.1": 5, "198.51.100.4": 6, "198.51.100.5": 6, "198.51.100.6": 2, "198.51.100.7": 5})
}

// Fluent Bit gives a syslog line the present year, so last December's is stamped in the future.
func TestAnSSHSessionOfLastYearIsStampedInThePast(t *testing.T) {
	e, now := prepare(t, "recipes/sshd-sessions.yaml"), time.Now()
	at := time.Date(now.Year()-1, time.December, 31, 12, 0, 0, 0, time.Local)
	if now.AddDate(0, 0, 33).Year() > now.Year() {
		t.Skip("SKIPPED: so close to December's end, the line may be from a clock that is ahead")
	}
	e.rewriteSample("auth.log", []string{at.Format(time.Stamp) + " bastion sshd[1]: Connection closed by 192.0.2.1 port 1"})
	equal(t, "date", decode[struct{ Date time.Time }](t, e.start().untilCount(1).JSON())[0].Date, at.UTC())
}

func TestNewErrorsRecipe(t *testing.T) {
	e := prepare(t, "recipes/new-errors.yaml")
	kinds := func(results flbtest.Results) (kinds []string) {
		for _, a := range decode[struct{ Keys struct{ Kind string } }](t, results.JSON()) {
			kinds = append(kinds, a.Keys.Kind)
		}
		return kinds
	}
	equal(t, "kinds", kinds(e.start().untilCount(2)),
		[]string{"ERROR job <*> failed: dial tcp <*>: no answer after <*>", "ERROR cannot write <*>: no space left on device"})
	e.endContainerLogs("crashloop", "ERROR lease 7 was lost")
	e.restart()
	equal(t, "kinds after a restart", kinds(e.untilText("was lost", 1)), []string{"ERROR lease <*> was lost"})
}

func (e *example) restart() { e.Process = flbtest.Launch(e.t, e.shell("exec env "+e.command)) }

func TestSilenceRecipe(t *testing.T) {
	e := prepare(t, "recipes/silence.yaml")
	// The test cannot wait for a day.
	recipe := strings.NewReplacer("10m", "2s", "25h", "3s", "../", filepath.Join(e.folder, "conf")+"/").Replace(read(t, filepath.Join(e.folder, "conf/recipes/silence.yaml")))
	flbtest.Must(t, os.WriteFile(filepath.Join(e.folder, "quick.yaml"), []byte(recipe), 0o644))
	e.replace("conf/recipes/silence.yaml", "quick.yaml")
	type silence struct {
		Tag      string
		LastSeen time.Time `json:"last_seen"`
	}
	want, last := map[silence]bool{{}: true}, map[string]time.Time{} // the backup has never run
	for _, line := range e.containerLogs("services") {
		tag := "kube." + line.namespace + "." + line.pod
		if before, seen := last[tag]; seen && line.at.Sub(before) > 2*time.Second {
			want[silence{tag, before.Truncate(time.Millisecond)}] = true
		}
		last[tag] = line.at
	}
	for tag, at := range last {
		want[silence{tag, at.Truncate(time.Millisecond)}] = true
	}
	got := map[silence]bool{}
	for _, s := range decode[silence](t, e.start().untilCount(len(want)).JSON()) {
		got[s] = true
	}
	equalByKey(t, got, want)
}

func TestTopTalkersRecipe(t *testing.T) {
	e := prepare(t, "recipes/top-talkers.yaml")
	hours := map[time.Time]map[string]float64{}
	for _, line := range e.sample("access.log") {
		a := parseAccess(t, line)
		end := a.at.Truncate(time.Hour).Add(time.Hour).UTC()
		if hours[end] == nil {
			hours[end] = map[string]float64{}
		}
		bytes, _ := strconv.ParseFloat(strings.Fields(strings.Split(line, `"`)[2])[1], 64)
		hours[end][a.client] += bytes
	}
	type report struct {
		Date          time.Time
		Client        string
		Sum, Distinct float64
	}
	var want []report
	for end, clients := range hours {
		names := slices.SortedFunc(maps.Keys(clients), func(a, b string) int { return cmp.Compare(clients[b], clients[a]) })
		other := report{Date: end}
		for i, name := range names {
			if i < 10 {
				want = append(want, report{Date: end, Client: name, Sum: clients[name]})
			} else {
				other.Sum += clients[name]
			}
		}
		want = append(want, other, report{Date: end, Distinct: float64(len(clients))})
	}
	got := decode[report](t, e.start().untilCount(len(want)).JSON())
	for _, reports := range [][]report{got, want} {
		slices.SortFunc(reports, func(a, b report) int { return cmp.Or(a.Date.Compare(b.Date), cmp.Compare(a.Sum, b.Sum)) })
	}
	equal(t, "reports", got, want)
}
