package metrics

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("SKIPPED: this needs %s, which is in Debian's package prometheus", name)
	}
	return path
}

// get returns a page, or "" while its server is not ready.
func get(address string) string {
	response, err := (&http.Client{Timeout: Patience}).Get(address)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return string(page)
}

// exporter is the port of a prometheus_exporter output.
type exporter int

func newExporter(t *testing.T) exporter { return exporter(FreePort(t)) }

func (e exporter) section() string {
	return Output("prometheus_exporter", "match numcount", "host 127.0.0.1", fmt.Sprint("port ", e))
}

func (e exporter) page() string { return get(fmt.Sprintf("http://127.0.0.1:%d/metrics", e)) }

// samples returns a page's lines without comments. Fluent Bit versions differ in how they write a whole bound.
func samples(page string) (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(page, `.0"`, `"`)) {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// await waits until the page has exactly these samples, and returns it.
func (e exporter) await(t *testing.T, want ...string) (page string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the page is:\n%.3000s", page)
		}
	}()
	Eventually(t, fmt.Sprintf("the page has %.1000q", want), func() bool {
		page = e.page()
		return slices.Equal(samples(page), want)
	})
	return page
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	command := exec.Command(program(t, "promtool"), args...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %q: %v\n%s", args, err, output)
	}
}

// prometheus is the port of a running Prometheus.
type prometheus int

// startPrometheus scrapes the exporters five times a second, and takes remote writes.
func startPrometheus(t *testing.T, exporters ...exporter) prometheus {
	return startPrometheusOn(t, "/metrics", 200*time.Millisecond, exporters...)
}

func startPrometheusOn(t *testing.T, path string, every time.Duration, exporters ...exporter) prometheus {
	config := fmt.Sprintf("global: {scrape_interval: %v}\nscrape_configs:\n- job_name: weir\n  metrics_path: %s\n  static_configs:\n", every, path)
	for _, e := range exporters {
		config += fmt.Sprintf("  - targets: ['127.0.0.1:%d']\n", e)
	}
	dir, port := t.TempDir(), FreePort(t)
	Must(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o644))
	Launch(t, exec.Command(program(t, "prometheus"), "--config.file", filepath.Join(dir, "prometheus.yml"),
		"--storage.tsdb.path", filepath.Join(dir, "data"), "--web.enable-remote-write-receiver", "--web.listen-address", fmt.Sprint("127.0.0.1:", port)))
	Eventually(t, "Prometheus is ready", func() bool { return get(fmt.Sprintf("http://127.0.0.1:%d/-/ready", port)) != "" })
	return prometheus(port)
}

// query returns an instant vector's values by one of its labels.
func (p prometheus) query(t *testing.T, expression, label string) map[string]float64 {
	t.Helper()
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	Must(t, json.Unmarshal([]byte(get(fmt.Sprintf("http://127.0.0.1:%d/api/v1/query?query=%s", p, url.QueryEscape(expression)))), &answer))
	values := map[string]float64{}
	for _, result := range answer.Data.Result {
		value, err := strconv.ParseFloat(result.Value[1].(string), 64)
		Must(t, err)
		values[result.Metric[label]] = value
	}
	return values
}
