package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// conditionalRoutes sends odd records to the file odd, and the others to the file rest.
const conditionalRoutes = `      routes:
        logs:
          - name: odd_route
            condition:
              op: and
              rules:
                - {field: $odd, op: eq, value: "yes"}
            to: {outputs: [odd]}
          - name: other_route
            condition: {default: true}
            to: {outputs: [rest]}
`

func fileNamed(name, match string) string {
	if match != "" {
		match = ", match: '" + match + "'"
	}
	return fmt.Sprintf("    - {name: file, alias: %s, file: %[1]s, path: out, format: msgpack%s}\n", name, match)
}

func routedPipeline(t *testing.T, threaded, routes, weir string) *Pipeline {
	p := newPipeline(t)
	needVersion(t, p, map[string]string{"false": "4.2", "true": "5.0.5"}[threaded])
	return p.YAML(pipelineOf(listeningInput("forward", "threaded: "+threaded)+routes+weir,
		fileNamed("odd", "")+fileNamed("rest", "")+fileNamed("results", "result*")))
}

func sendOddAndEven(p *Pipeline) {
	var bodies []string
	for n := 1; n <= 100; n++ {
		bodies = append(bodies, fmt.Sprintf(`{"n":%d,"odd":%q}`, n, [2]string{"no", "yes"}[n%2]))
	}
	p.Dial().SendJSON("app", bodies...)
}

func TestUnderConditionalRoutesAFilterUsesEachRecordOnce(t *testing.T) {
	t.Parallel()
	counter := use{"numeric_counter", "count_key: n", "pattern1: any 0", "aggregate: all", "tag: result", "count_interval: 3650d"}.asFilter()
	for name, c := range map[string]struct {
		weir, field string
		want        float64
	}{
		"counter":              {counter, "any_count", 100},
		"counter of one route": {strings.Replace(counter, "'*'", "odd_route", 1), "any_count", 50},
		"alert":                {use{"count_window", "size: 10", "tag: result"}.asFilter(), "size", 100},
	} {
		for _, threaded := range []string{"false", "true"} {
			t.Run(name+" threaded "+threaded, func(t *testing.T) {
				p := routedPipeline(t, threaded, conditionalRoutes, c.weir)
				flb := p.Start()
				sendOddAndEven(p)
				flb.Stop()
				wantEqual(t, "in results", p.Output().Tagged("results").Sum(c.field), c.want)
				wantEqual(t, "odd records", len(p.Output().Tagged("odd")), 50)
				wantEqual(t, "other records", len(p.Output().Tagged("rest")), 50)
			})
		}
	}
}

var holdingUses = map[string]use{
	"hold":        {"sampling", "interval: 1", "hash_key: n", "keep: n < 0", "hold: 300ms"},
	"transaction": {"transaction", "group_by: n", "common_fields: odd", "timeout: 300ms"},
}

func TestUnderConditionalRoutesAFilterThatChangesRecordsIsRefused(t *testing.T) {
	t.Parallel()
	for name, u := range map[string]use{"hold": holdingUses["hold"], "transaction": holdingUses["transaction"], "count": {"sampling", "interval: 2"}} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, routedPipeline(t, "false", conditionalRoutes, u.asFilter()).Launch(),
				"forward.0 has conditional routes (odd_route, other_route)", "under that input's processors:")
		})
	}
}

func TestAProcessorsResultsFollowConditionalRoutes(t *testing.T) {
	t.Parallel()
	for name, u := range holdingUses {
		for _, threaded := range []string{"false", "true"} {
			t.Run(name+" threaded "+threaded, func(t *testing.T) {
				p := routedPipeline(t, threaded, conditionalRoutes, u.asProcessor())
				flb := p.Start()
				sendOddAndEven(p)
				p.Await("*", 100)
				sendOddAndEven(p) // these leave at the stop
				flb.Stop()
				wantEqual(t, "odd records", len(p.Output().Tagged("odd")), 100)
				wantEqual(t, "other records", len(p.Output().Tagged("rest")), 100)
			})
		}
	}
}

// The input's route leaves out the output that the new tag matches.
func TestANewTagGoesByMatchAndStillCountsAgainstARoutedInput(t *testing.T) {
	p := newPipeline(t)
	needVersion(t, p, "4.2")
	const records = 20_000
	collector, got := downCollector(t)
	p.Write("in.log", jsonLines(1, records))
	const routes = "      routes:\n        logs:\n          - name: all\n            to: {outputs: [rest]}\n"
	flb := p.YAML(pipelineOf(tailInput("in.log", "mem_buf_limit: 1M")+routes+joining.with("id: w", "stats_dir: stats").asFilter(),
		fileNamed("rest", "in.log")+httpOutput(collector, "joined"))).Start()
	awaitRetries(t, flb, collector)
	if read := columnSum(t, p, "w.IN"); read > records/3 {
		t.Errorf("%d records were read", read)
	}
	collector.Down.Store(false)
	Eventually(t, "all arrive", func() bool { return got.distinct() == records })
}
