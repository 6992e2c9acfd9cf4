package sample

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func text(kind Kind, seed uint64) string {
	var log strings.Builder
	for line := range New(kind, seed, Epoch, kind.Rate, 300).Lines() {
		log.WriteString(line.String() + "\n")
	}
	return log.String()
}

func TestEveryKind(t *testing.T) {
	address := regexp.MustCompile(`[ "\[](\d+\.\d+\.\d+)\.\d+`)
	for _, kind := range Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			log := text(kind, 1)
			if log != text(kind, 1) || log == text(kind, 2) {
				t.Error("the log does not follow from the seed")
			}
			lines := slices.Collect(New(kind, 1, Epoch, kind.Rate, 300).Lines())
			if len(lines) < 300 || !slices.IsSortedFunc(lines, func(a, b Line) int { return a.At.Compare(b.At) }) {
				t.Errorf("%d lines are too few, or out of order", len(lines))
			}
			for _, found := range address.FindAllStringSubmatch(log, -1) {
				if !slices.Contains([]string{"192.0.2", "198.51.100", "203.0.113"}, found[1]) {
					t.Fatalf("%s is not a documentation address", found[0])
				}
			}
		})
	}
}

func TestAppRequests(t *testing.T) {
	const count = 2000
	events, attacks := map[string]string{}, map[string][]time.Time{}
	failed, open, mostOpen := 0, 0, 0
	for line := range New(App, 1, Epoch, App.Rate, count).Lines() {
		var r struct {
			Time                        time.Time
			ID                          string `json:"request_id"`
			Event, Level, Route, Client string
			Status                      int
		}
		if err := json.Unmarshal([]byte(line.String()), &r); err != nil || len(r.ID) != 32 || (r.Level == "error") != (r.Status >= 500) {
			t.Fatalf("%s: %v", line, err)
		}
		events[r.ID] += r.Event + " "
		open += map[string]int{"start": 1, "end": -1}[r.Event]
		mostOpen = max(mostOpen, open)
		if r.Status >= 500 {
			failed++
		} else if r.Status == 401 && r.Route == "/login" && strings.HasPrefix(r.Client, "203.0.113.") {
			attacks[r.Client] = append(attacks[r.Client], r.Time)
		}
	}
	whole := regexp.MustCompile(`^start (step ){1,3}end $`)
	for id, sequence := range events {
		if !whole.MatchString(sequence) {
			t.Errorf("request %s is %q", id, sequence)
		}
	}
	if len(events) != count || mostOpen < 3 || failed < count*2/100 || failed > count*4/100 {
		t.Errorf("%d requests, at most %d at once, %d failed", len(events), mostOpen, failed)
	}
	for i := range 3 {
		times, due := attacks[attackerAddress(i)], Epoch.Add(time.Duration(i)*attackPeriod)
		if len(times) != attackLength || times[0].Sub(due).Abs() > 2*time.Second {
			t.Errorf("attack %d came at %v", i, times)
		}
	}
}

func TestNode(t *testing.T) {
	pods, namespaces, kinds, rare := map[string]bool{}, map[string]int{}, map[string]bool{}, 0
	for line := range New(Node, 1, Epoch, 100, 30000).Lines() {
		pods[line.File], kinds[line.About] = true, true
		namespaces[strings.Split(line.File, "_")[1]]++
		if strings.HasPrefix(line.About, Rare) {
			rare++
		}
		if text := line.String(); strings.Contains(text, "%!") {
			t.Fatal(text)
		}
	}
	if len(pods) != 30 || len(namespaces) != 8 || len(kinds) < 300 || rare != 20 || namespaces["shop"] < 200*namespaces["audit"] {
		t.Errorf("%d pods, %d kinds, %d rare lines, %v", len(pods), len(kinds), rare, namespaces)
	}
}
