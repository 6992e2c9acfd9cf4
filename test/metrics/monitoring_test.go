package metrics

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/pkg/metrics"
	. "weir/test/flbtest"
)

func TestTheAlertsPassPromtool(t *testing.T) {
	promtool(t, "", "test", "rules", "testdata/weir.rules.test.yml")
}

const samplingRules = `rules:
  - {name: audit, when: kind == "audit", keep: true}
  - {name: health checks, when: kind == "health", drop: true}
  - {name: debug, when: kind == "debug", interval: 5}
`

// monitored is a Fluent Bit whose own metrics a Prometheus scrapes.
type monitored struct {
	*Pipeline
	flb    *Process
	page   string
	server prometheus
}

func monitor(t *testing.T, c Config) *monitored {
	program(t, "prometheus")
	p, port := New(t), FreePort(t)
	p.Write("rules.yaml", samplingRules)
	c.Service = c.Service.With("flush 0.2", "http_server on", "http_listen 127.0.0.1", fmt.Sprint("http_port ", port))
	c.Inputs = []Options{Plugin("forward", "listen 127.0.0.1", "port ${PORT}")}
	c.Outputs = append(c.Outputs, Plugin("file", "match *", "path out", "format msgpack", "workers 1"))
	m := &monitored{Pipeline: p, flb: p.Configure(c).Start(), page: fmt.Sprintf("http://127.0.0.1:%d%s", port, ownMetrics)}
	m.server = startPrometheusOn(t, ownMetrics, 2*time.Second, exporter(port))
	Eventually(t, "Prometheus has a first sample", func() bool { return len(m.server.query(t, "weir_in_records_total", "id")) > 0 })
	return m
}

const ownMetrics = "/api/v2/metrics/prometheus"

// oddTenants maps JSON text to the label that it must give.
var oddTenants = map[string]string{
	`shop`: "shop", `a\"b`: `a"b`, `c:\\d\\`: `c:\d\`, `e\nf\u0000`: "e\ufffdf\ufffd", "g\xff": "g\ufffd", "g\xfe": "g\ufffd", `=1+1`: "=1+1", `x,y} 1`: "x,y} 1", ``: "_none",
	"日" + strings.Repeat("本", 100): "日" + strings.Repeat("本", 82) + "\ufffd",
}

func TestGroupsAndRulesAgreeWithWhatTheOutputReceived(t *testing.T) {
	t.Parallel()
	for _, form := range []string{"filter", "processor", "dry run"} {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			dryRun := form == "dry run"
			sampler := Plugin("sampling", "match app", "id all", "budget_per_min 100K", "share_by tenant", "rules_file rules.yaml",
				"dropped_tag dropped", "stats_dir stats", fmt.Sprint("dry_run ", dryRun))
			// A second instance has series of the same names.
			c := Config{Filters: []Options{sampler, Plugin("sampling", "match other", "interval 2", "stats_by tag")}}
			if form == "processor" {
				c.Processors, c.Filters = []Options{sampler.With("match")}, c.Filters[1:]
			}
			m := monitor(t, c)

			// Names past the first 1,000 are counted together.
			tenants := slices.Sorted(maps.Keys(oddTenants))
			labels := maps.Clone(oddTenants)
			for n := len(tenants); n < 2000; n++ {
				name := fmt.Sprint("t", n)
				if tenants, labels[name] = append(tenants, name), name; n >= 1000 {
					labels[name] = "_other"
				}
			}
			var bodies []string
			var groupOf []string
			for _, kind := range []string{"audit", "health", "debug", "debug", "info", "info"} {
				for _, tenant := range tenants {
					bodies = append(bodies, fmt.Sprintf(`{"n":%d,"tenant":"%s","kind":%q}`, len(bodies), tenant, kind))
					groupOf = append(groupOf, labels[tenant])
				}
			}
			chunk := Chunk(time.Now(), bodies...)
			m.Dial().Send("app", chunk)
			sent := Decode("app", chunk)

			var dropped Results
			Eventually(t, "each record has left", func() bool {
				output := m.Output()
				dropped = output.Tagged("dropped")
				if dryRun {
					return len(output.Tagged("app")) == len(sent) && float64(len(dropped)) == m.server.query(t, `weir_would_drop_records_total{id="all"}`, "")[""] && len(dropped) > 0
				}
				return len(output) == len(sent)
			})
			isDropped := map[float64]bool{}
			for _, r := range dropped {
				isDropped[r.Fields()["n"].(float64)] = true
			}
			names, want := metrics.FlowNames(dryRun), map[string]map[string]float64{}
			add := func(metric, label string, amount int) {
				if want[metric] == nil {
					want[metric] = map[string]float64{}
				}
				want[metric][label] += float64(amount)
			}
			for n, r := range sent {
				size, kind, out := len(r.Entry.Raw), r.Fields()["kind"].(string), 1
				if isDropped[float64(n)] {
					out = 0
				}
				rule := map[string]string{"audit": "audit", "health": "health checks", "debug": "debug"}[kind]
				for i, amount := range []int{1, size, out, out * size, 1 - out, (1 - out) * size} {
					if add("group_"+names[i], groupOf[n], amount); rule != "" {
						add("rule_"+names[i], rule, amount)
					}
				}
				add(names[5], "", (1-out)*size)
				if kind != "audit" {
					add("budget_used_bytes", "", out*size)
				}
			}
			if used := want["budget_used_bytes"][""]; used == 0 || len(dropped) < 4000 {
				t.Fatalf("the budget passed %v bytes, and %d records were dropped", used, len(dropped))
			}
			for metric, values := range want {
				label, _, _ := strings.Cut(metric, "_")
				var got map[string]float64
				func() {
					defer func() {
						for name, value := range values {
							if got[name] != value && len(got) > 0 {
								t.Errorf("%s of %q is %v, want %v", metric, name, got[name], value)
								break
							}
						}
					}()
					Eventually(t, "Prometheus has "+metric, func() bool {
						got = m.server.query(t, "weir_"+metric+`_total{id="all"}`, label)
						return maps.Equal(got, values)
					})
				}()
			}
			// rate() sees only what is added after a series' first sample.
			if first := m.server.query(t, `max(min_over_time(weir_group_in_bytes_total[5m]))`, ""); first[""] != 0 {
				t.Errorf("a group's first sample is %v", first)
			}
			own := regexp.MustCompile(`(?m)^(# \w+ )?weir_.*\n`).FindAllString(get(m.page), -1)
			promtool(t, strings.Join(own, ""), "check", "metrics")

			m.flb.Stop()
			for label, suffix := range map[string]string{"group": "BY-GROUP", "rule": "BY-RULE"} {
				if dryRun {
					suffix += "-DRY-RUN"
				}
				for i, sums := range columnsByName(t, m.Path("stats/all."+suffix+".csv")) {
					if !maps.Equal(sums, want[label+"_"+names[i]]) {
						t.Errorf("%s does not add up to %s", suffix, names[i])
					}
				}
			}
		})
	}
}

func columnsByName(t *testing.T, path string) (columns [6]map[string]float64) {
	file, err := os.Open(path)
	Must(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	Must(t, err)
	for i := range columns {
		columns[i] = map[string]float64{}
		for _, row := range rows {
			value, err := strconv.ParseFloat(row[2+i], 64)
			Must(t, err)
			columns[i][strings.TrimPrefix(row[1], "'")] += value
		}
	}
	return columns
}

func TestEachPanelAndAlertShowsWhatHappens(t *testing.T) {
	t.Parallel()
	refusing := NewCollector(t, func(string, []byte) {})
	refusing.Down.Store(true)
	sampler := Plugin("sampling", "match app", "budget_per_min 2K", "share_by tenant", "rules_file rules.yaml")
	m := monitor(t, Config{
		Filters: []Options{
			Plugin("numeric_counter", "match app", "id counter", "count_key kind", "pattern1 any 0"),
			sampler.With("id trial", "dry_run on"), sampler.With("id real"),
			Plugin("transaction", "match jobs", "id jobs", "group_by n", "max_keys 2", "tag results"),
		},
		Outputs: []Options{refusing.Options().With("match results", "retry_limit no_retries")},
	})

	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	text, err := os.ReadFile(filepath.Join(Root(), "conf/grafana/weir.json"))
	Must(t, err)
	Must(t, json.Unmarshal(text, &dashboard))
	variables := strings.NewReplacer("$job", "weir", "$instance", ".*", "$id", ".*", "$__rate_interval", "1m", "$__range", "1h")
	// Each query must be above zero for some series, which has the labels of its legend.
	waiting := map[string]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			expression := variables.Replace(target.Expr)
			for _, label := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(target.LegendFormat, -1) {
				expression = fmt.Sprintf(`(%s) unless on (%s) vector(0)`, expression, label[1])
			}
			waiting["("+expression+") > 0"] = panel.Title
		}
	}
	alerts, err := os.ReadFile(filepath.Join(Root(), "conf/prometheus/weir.rules.yml"))
	Must(t, err)
	for _, alert := range regexp.MustCompile(`(?s)alert: (\w+).*?expr: (?:>-)?(.*?)\n +(?:for|labels):`).FindAllStringSubmatch(string(alerts), -1) {
		// The budget's use is over ten minutes, of which the test has a few seconds.
		waiting[strings.Replace(alert[2], "> 0.85", "> 0", 1)] = alert[1]
	}
	if len(waiting) < 20 {
		t.Fatalf("only %d queries were found", len(waiting))
	}

	m.Write("rules.yaml", "rules: [")
	client, n := m.Dial(), 0
	defer func() { t.Logf("these show nothing: %q", slices.Collect(maps.Values(waiting))) }()
	Eventually(t, "each query shows something", func() bool {
		n++
		client.SendJSON("app", `{"tenant":"shop","kind":"health"}`, fmt.Sprintf(`{"tenant":"shop","kind":"info","n":%d}`, n))
		client.SendJSON("jobs", fmt.Sprintf(`{"n":%d}`, n))
		maps.DeleteFunc(waiting, func(expression, _ string) bool { return len(m.server.query(t, expression, "id")) > 0 })
		time.Sleep(200 * time.Millisecond)
		return len(waiting) == 0
	})

	m.Write("rules.yaml", samplingRules)
	Eventually(t, "the gauge falls again", func() bool { return len(m.server.query(t, "weir_rules_file_failed == 0", "id")) == 2 })
	if budgets := m.server.query(t, "weir_budget_bytes_per_minute", "id"); budgets["real"] != 2048 {
		t.Errorf("the budgets are %v", budgets)
	}
}
