package metrics

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/cmd/loggen/sample"
	. "weir/test/flbtest"
)

// route is what the test counts for itself in the lines of one route.
type route struct {
	errors  float64
	seconds []float64
}

var accessLine = regexp.MustCompile(`\] "[A-Z]+ (/[^/? ]*)\S* HTTP/[\d.]+" (\d+) .* ([\d.]+)$`)

// accessLog returns a node's log, and adds its requests to routes.
func accessLog(t *testing.T, seed uint64, routes map[string]*route) (log string) {
	var text strings.Builder
	for line := range sample.New(sample.Nginx, seed, time.Now().Add(-time.Hour), 20, 3000).Lines() {
		parts := accessLine.FindStringSubmatch(line.String())
		if parts == nil {
			continue // a request without a route
		}
		text.WriteString(line.String() + "\n")
		if parts[2] == "404" {
			continue
		}
		if routes[parts[1]] == nil {
			routes[parts[1]] = new(route)
		}
		seconds, err := strconv.ParseFloat(parts[3], 64)
		Must(t, err)
		r := routes[parts[1]]
		r.seconds = append(r.seconds, seconds)
		if parts[2] >= "500" {
			r.errors++
		}
	}
	return text.String()
}

// p99 interpolates in the recipe's buckets, as Prometheus's manual says that histogram_quantile does.
func (r *route) p99() float64 {
	rank := 0.99 * float64(len(r.seconds))
	var lower, below float64
	for _, bound := range []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10} {
		within := float64(len(slices.DeleteFunc(slices.Clone(r.seconds), func(s float64) bool { return s > bound })))
		if within >= rank {
			return lower + (bound-lower)*(rank-below)/(within-below)
		}
		lower, below = bound, within
	}
	return lower
}

func TestPrometheusAgreesWithTheLinesOfThreeNodes(t *testing.T) {
	t.Parallel()
	rulesFile := filepath.Join(Root(), "conf", "prometheus", "red.rules.yml")
	promtool(t, "", "check", "rules", rulesFile)
	routes, logs := map[string]*route{}, map[string]string{}
	var exporters []exporter
	for node := range uint64(3) {
		p, e := New(t), newExporter(t)
		p.Flags = nil // the recipe loads the plugins from build/
		Must(t, os.Symlink(Built(t, ""), p.Path("build")))
		p.Env["LOG"], p.Env["METRICS_PORT"] = p.Path("access.log"), fmt.Sprint(e)
		logs[p.Env["LOG"]] = accessLog(t, node+1, routes)
		p.Write("access.log", logs[p.Env["LOG"]])
		p.Use(filepath.Join(Root(), "conf", "recipes", "red-metrics.yaml")).Start()
		exporters = append(exporters, e)
	}
	server := startPrometheus(t, exporters...)
	awaitRounds := func(rounds int) {
		want := perRoute(routes, func(r *route) float64 { return float64(rounds * len(r.seconds)) })
		Eventually(t, "Prometheus has every request", func() bool {
			return maps.Equal(server.query(t, "sum by (route) (http_requests_total)", "route"), want) &&
				maps.Equal(server.query(t, "sum by (route) (http_request_duration_seconds_count)", "route"), want)
		})
	}

	// A rate needs samples from before the requests, so each log is read twice, and the second reading is measured.
	awaitRounds(1)
	begin := time.Now()
	Eventually(t, "each node is scraped again", func() bool {
		return server.query(t, "min(timestamp(http_requests_total))", "")[""] > float64(begin.UnixMilli())/1000+1
	})
	for path, log := range logs {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		Must(t, err)
		_, err = file.WriteString(log)
		Must(t, err)
		Must(t, file.Close())
	}
	awaitRounds(2)

	rules, err := os.ReadFile(rulesFile)
	Must(t, err)
	expressions := regexp.MustCompile(`(?m)record: .*\n +expr: (.*)$`).FindAllStringSubmatch(string(rules), -1)
	var differences []string
	defer func() {
		for _, difference := range differences {
			t.Log(difference)
		}
	}()
	// Prometheus extrapolates to the ends of the window, which matters less as the window grows.
	Eventually(t, "the recipe's PromQL agrees with the lines", func() bool {
		differences = nil
		window := time.Since(begin)
		for i, exact := range []func(*route) float64{
			func(r *route) float64 { return float64(len(r.seconds)) / window.Seconds() },
			func(r *route) float64 { return r.errors / float64(len(r.seconds)) },
			(*route).p99,
		} {
			expression := strings.ReplaceAll(expressions[i][1], "[5m]", fmt.Sprintf("[%dms]", window.Milliseconds()))
			got := server.query(t, expression, "route")
			for name, want := range perRoute(routes, exact) {
				value, found := got[name]
				if !found || !(math.Abs(value-want) <= 0.03*want) {
					differences = append(differences, fmt.Sprintf("%s for %s is %v, want %v", expression, name, value, want))
				}
			}
		}
		return len(differences) == 0
	})
	if len(routes) < 3 || !slices.ContainsFunc(slices.Collect(maps.Values(routes)), func(r *route) bool { return r.errors > 0 }) {
		t.Errorf("the logs have %d routes, or no errors", len(routes))
	}
	for _, e := range exporters {
		promtool(t, e.page(), "check", "metrics")
	}
}

func perRoute(routes map[string]*route, figure func(*route) float64) map[string]float64 {
	values := map[string]float64{}
	for name, r := range routes {
		values[name] = figure(r)
	}
	return values
}
