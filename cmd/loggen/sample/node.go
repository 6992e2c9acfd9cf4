package sample

import (
	"fmt"
	"hash/fnv"
	"math"
	"strings"
	"time"
)

// Node is a busy Kubernetes node, on which to try a budget.
var Node = Kind{
	Name:    "node",
	Summary: "a folder with 30 pods in 8 namespaces; an error storm from 1:30 to 3:30 of each ten minutes hides 20 rare lines",
	Rate:    300,
	Folder:  true,
	episode: func(s *scene) {
		s.storm()
		share := s.Float64()
		for _, w := range workloads {
			if share -= w.share; share < 0 {
				w.log(s)
				return
			}
		}
	},
}

// What a Node's lines are About, beside their templates.
const (
	Storm = "storm"
	Flood = "flood" // each line is of a new kind
	Rare  = "rare: "
)

// workload is the pods of a deployment. share is its part of the episodes.
type workload struct {
	namespace, name string
	pods            int
	share           float64
	format          func(at time.Time, level, message, trace string, status int) string
}

var workloads = []workload{
	{"shop", "web", 4, 0.2, asJSON}, {"shop", "cart", 2, 0.08, asJSON}, {"shop", "checkout", 2, 0.05, asJSON},
	{"search", "query", 3, 0.24, asLogfmt}, {"search", "indexer", 2, 0.08, asText},
	{"media", "resizer", 3, 0.14, asText}, {"media", "uploader", 1, 0.03, asLogfmt},
	{"platform", "gateway", 2, 0.06, asLogfmt}, {"platform", "queue", 1, 0.015, asText},
	{"batch", "crawler", 1, 0.08, nil}, {"batch", "export", 1, 0.005, asText},
	{"billing", "ledger", 2, 0.006, asText}, {"billing", "invoices", 1, 0.003, asLogfmt},
	{"kube-system", "dns", 2, 0.005, asKlog}, {"kube-system", "proxy", 1, 0.002, asKlog},
	{"audit", "trail", 2, 0.004, asText},
}

func asJSON(at time.Time, level, message, trace string, status int) string {
	return fmt.Sprintf(`{"time":%q,"level":%q,"msg":%q,"trace_id":%q,"status":%d}`, at.Format("2006-01-02T15:04:05.000Z"), level, message, trace, status)
}

func asLogfmt(at time.Time, level, message, _ string, status int) string {
	return fmt.Sprintf("ts=%s level=%s msg=%q status=%d", at.Format(time.RFC3339), level, message, status)
}

func asText(at time.Time, level, message, _ string, _ int) string {
	return fmt.Sprintf("%s %-5s %s", at.Format("2006-01-02 15:04:05,000"), strings.ToUpper(level), message)
}

func asKlog(at time.Time, level, message, _ string, _ int) string {
	letter := map[string]string{"debug": "I", "info": "I", "warn": "W", "error": "E"}[level]
	return fmt.Sprintf("%s%s       1 sync.go:212] %s", letter, at.Format("0102 15:04:05.000000"), message)
}

// Each workload has its own choice of messages, made of these words.
var (
	verbs   = strings.Fields("loaded saved removed fetched checked renewed queued merged skipped published rebuilt compared")
	things  = strings.Fields("session basket thumbnail index lease manifest profile token snapshot invoice route partition cursor")
	endings = []string{"in %[1]d ms", "for %[2]s", "after %[1]d attempts from %[2]s", "with %[1]d items", "of %[1]d bytes"}
	levels  = []string{"info", "debug", "info", "info", "debug", "info", "info", "warn", "info", "debug", "info", "error"}
)

const templates = 24

func (w workload) container(pod int) string {
	return fmt.Sprintf("%s-%d_%s_%s", w.name, pod, w.namespace, w.name)
}

// log writes one line, or the two to four of a request.
func (w workload) log(s *scene) {
	container := w.container(s.IntN(w.pods))
	if w.format == nil {
		s.logContainer(container, "stdout", fmt.Sprintf("INFO found %s %s %s", s.word(), s.word(), s.word()))
		s.about(Flood)
		return
	}
	trace, lines, status := s.hexID(), 1, 200
	if w.namespace == "shop" {
		lines = 2 + s.IntN(3)
	}
	if s.chance(0.15) {
		status = pick(s, 404, 404, 304, 304, 304, 503)
	}
	for range lines {
		rank := int(math.Pow(templates+1, s.Float64())) - 1 // a few messages are most of the lines
		name := fnv.New32a()
		name.Write([]byte(w.name))
		choice := int(name.Sum32()%1000) + rank
		template := fmt.Sprintf("%s the %s %s", verbs[choice%len(verbs)], things[choice%len(things)], endings[choice%len(endings)])
		message, level := fmt.Sprintf(template, int(s.around(300)), s.address()), levels[rank%len(levels)]
		s.writeContainer(container, "stdout", func(at time.Time) string { return w.format(at, level, message, trace, status) })
		s.about(w.name + ": " + template)
		s.waitAround(20 * time.Millisecond)
	}
}

func (s *scene) word() string {
	letters := make([]byte, 8)
	for i := range letters {
		letters[i] = pick(s, []byte([]string{"bdgklmnprstvz", "aeiou"}[i%2])...)
	}
	return string(letters)
}

const (
	stormStart, stormLength, stormPeriod = 90 * time.Second, 2 * time.Minute, 10 * time.Minute
	rareLines                            = 20
)

var (
	rareParts  = []string{"replica", "certificate", "connection pool", "write-ahead log", "failover"}
	rareStates = []string{"is not answering", "was refused by its peer", "has run out of room", "is older than it should be"}
)

// storm adds an error to each episode while it lasts.
func (s *scene) storm() {
	into := s.now.Sub(s.start)%stormPeriod - stormStart
	if into < 0 || into >= stormLength {
		s.rare = 0
		return
	}
	message, about := fmt.Sprintf("cannot reach the database at %s:5432: no answer after %d ms", s.address(), int(s.around(900))), Storm
	if into > stormLength/(rareLines+1)*time.Duration(s.rare+1) && s.rare < rareLines {
		message = fmt.Sprintf("the %s %s", rareParts[s.rare%len(rareParts)], rareStates[s.rare/len(rareParts)])
		about, s.rare = Rare+message, s.rare+1
	}
	trace := s.hexID()
	s.writeContainer(workloads[2].container(0), "stderr", func(at time.Time) string { return asJSON(at, "error", message, trace, 500) })
	s.about(about)
}
