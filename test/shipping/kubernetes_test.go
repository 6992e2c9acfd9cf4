package shipping

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"weir/pkg/runner"
	. "weir/test/flbtest"
)

func helmValues(t *testing.T) string {
	values, err := os.ReadFile(filepath.Join(Root(), "conf/kubernetes/values.yaml"))
	Must(t, err)
	return string(values)
}

// podConfig joins the sections and fills in the chart's own values as the chart does, and moves the pod's paths and ports to the test's.
func podConfig(t *testing.T, p *Pipeline) string {
	_, sections, _ := strings.Cut(helmValues(t), "\nconfig:\n")
	p.Write("custom_parsers.conf", "[PARSER]\n    Name custom\n    Format json\n")
	sections = strings.NewReplacer(
		"/var/lib/weir", p.Dir,
		"/var/log/containers", p.Path("containers"),
		"Plugins_File", "# the flags load",
		"/fluent-bit/etc/parsers.conf", filepath.Join(Root(), "conf/parsers.conf"),
		"0.0.0.0", "127.0.0.1",
		"/fluent-bit/etc/conf/", p.Dir+"/",
		"Merge_Log", "Use_Tag_For_Meta On\nKube_Tag_Prefix kube"+strings.ReplaceAll(p.Path("containers/")+"/", "/", ".")+"\nMerge_Log", // there is no API server
	).Replace(regexp.MustCompile(`(?m)^  \w+: \|$`).ReplaceAllString(sections, ""))
	var filled strings.Builder
	values := map[string]any{"Values": map[string]any{"flush": 1, "logLevel": "info", "metricsPort": p.Port}}
	Must(t, template.Must(template.New("").Option("missingkey=error").Parse(sections)).Execute(&filled, values))
	return filled.String()
}

// A node may be removed after any stop, so a stop must leave no record on it.
func TestHelmValuesHoldANodeToItsBudgetAndStrandNothing(t *testing.T) {
	t.Parallel()
	p := New(t)
	Must(t, os.Mkdir(p.Path("containers"), 0o755))
	// The time advances within one minute. If it stood still, a slow run would take the backlog for a live log.
	at := time.Date(2026, 1, 15, 9, 0, 0, 0, time.UTC)
	logIn := func(container, format string, lines int) {
		var wrapped []string
		for n := range lines {
			at = at.Add(500 * time.Microsecond)
			wrapped = append(wrapped, CRILine(at, "stdout", fmt.Sprintf(format, n))+"\n")
		}
		appendLines(t, p.Path("containers/"+container+"-"+strings.Repeat("a", 64)+".log"), wrapped)
	}
	const storm, end = 100_000, "the disk is full"
	logIn("logs-x7k2p_logging_fluent-bit", "its own line %d", 10)
	logIn("web-0_shop_web", "ERROR no answer after %d ms", storm)
	logIn("web-0_shop_web", "ERROR "+end+" on node %d", 1)
	logIn("ledger-0_billing_ledger", "booked order %d", 100)
	first := p.Classic(podConfig(t, p)).Start()
	Eventually(t, "the rare line arrives", func() bool { return strings.Contains(first.Stdout(), end) })
	first.Stop()

	lines, weights := map[string]int{}, map[string]int{}
	for text := range strings.Lines(first.Stdout()) {
		var line struct {
			Weight     int `json:"sample_rate"`
			Kubernetes struct {
				Namespace string `json:"namespace_name"`
			}
		}
		Must(t, json.Unmarshal([]byte(text), &line))
		lines[line.Kubernetes.Namespace]++
		weights[line.Kubernetes.Namespace] += line.Weight
	}
	if !maps.Equal(weights, map[string]int{"shop": storm + 1, "billing": 100}) || lines["billing"] != 100 || lines["shop"] > storm/2 {
		t.Errorf("got the lines %v, with the weights %v", lines, weights)
	}
	if strings.Contains(first.Log(), "[ warn] [filter:") {
		t.Error("a filter warns of the values")
	}

	logIn("ledger-0_billing_ledger", "the next pod reads line %d", 1)
	next := p.Start()
	Eventually(t, "the next line arrives", func() bool { return strings.Contains(next.Stdout(), "the next pod") })
	if next.Stop(); strings.Count(next.Stdout(), "\n") != 1 {
		t.Errorf("the next pod sent:\n%.2000s", next.Stdout())
	}
}

func TestHelmValuesJoinATraceAndLoseNoLineOfABacklogToAKill(t *testing.T) {
	t.Parallel()
	p := New(t)
	if p.Version() < "5" {
		t.Skip("SKIPPED: before Fluent Bit 5, tail can resume in the middle of a line")
	}
	const count, end = 150_000, "the last line"
	texts := []string{"java.lang.IllegalStateException: no stock", "\tat com.example.Cart.add(Cart.java:41)"}
	for n := range count {
		texts = append(texts, fmt.Sprintf("booked order %d.", n))
	}
	var wrapped []string
	for i, text := range append(texts, end) { // slowly enough for the budget to pass all
		wrapped = append(wrapped, CRILine(time.Date(2026, 1, 15, 9, 0, i/50, 0, time.UTC), "stdout", text)+"\n")
	}
	Must(t, os.Mkdir(p.Path("containers"), 0o755))
	appendLines(t, p.Path("containers/web-0_shop_web-"+strings.Repeat("a", 64)+".log"), wrapped)
	first := p.Classic(podConfig(t, p)).Start()
	Eventually(t, "the first lines arrive", func() bool { return first.Stdout() != "" })
	first.Kill()
	next := p.Start()
	Eventually(t, "the last line arrives", func() bool { return strings.Contains(first.Stdout()+next.Stdout(), end) })
	next.Stop()

	sent, orders := first.Stdout()+next.Stdout(), map[string]bool{}
	for _, order := range regexp.MustCompile(`order \d+\.`).FindAllString(sent, -1) {
		orders[order] = true
	}
	if len(orders) != count {
		t.Errorf("%d of %d lines arrived", len(orders), count)
	}
	if !strings.Contains(sent, `no stock\n\tat com.example.Cart`) {
		t.Error("the trace is not one record")
	}
}

func TestHelmValuesAgree(t *testing.T) {
	seconds := func(option string) int {
		n, err := strconv.Atoi(regexp.MustCompile(option + ` +(\d+)`).FindStringSubmatch(helmValues(t))[1])
		Must(t, err)
		return n
	}
	if pod, own := seconds("terminationGracePeriodSeconds:"), seconds("Grace"); pod <= own {
		t.Errorf("the pod has %d s to stop, and Fluent Bit takes up to %d s", pod, own)
	}
	if !strings.Contains(helmValues(t), `tag: "`+runner.Version+`"`) {
		t.Errorf("the image's tag is not %s", runner.Version)
	}
}

// The values replace the chart's [SERVICE], through which these of its values take effect.
func TestHelmValuesKeepTheChartsSettings(t *testing.T) {
	for _, setting := range []string{"{{ .Values.flush }}", "{{ .Values.logLevel }}", "{{ .Values.metricsPort }}", "/fluent-bit/etc/conf/custom_parsers.conf"} {
		if !strings.Contains(helmValues(t), setting) {
			t.Errorf("the values do not use %s", setting)
		}
	}
}
