package shipping

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"text/template"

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

func TestHelmValuesResumeInTheNextPod(t *testing.T) {
	t.Parallel()
	p := New(t)
	Must(t, os.Mkdir(p.Path("containers"), 0o755))
	logIn := func(container string, lines []string) {
		var wrapped []string
		for _, line := range lines {
			wrapped = append(wrapped, "2026-01-15T09:00:00.000000000Z stdout F "+line)
		}
		appendLines(t, p.Path("containers/"+container+"-"+strings.Repeat("a", 64)+".log"), wrapped)
	}
	lines := shopLog(200)
	var want outcome
	for _, r := range requestsIn(t, strings.Join(lines, "")) {
		want.count(r, 1)
		want.keep(r)
	}
	last := len(lines) - 1 // the last request is open at the restart

	logIn("logs-x7k2p_logging_fluent-bit", lines)
	logIn("web-0_shop_web", lines[:last])
	first := p.Classic(podConfig(t, p)).Start()
	Eventually(t, "the requests that have ended arrive", func() bool { return len(outcomeOf(t, first.Stdout()).lines) >= len(want.lines)-1 })
	first.Stop()
	logIn("web-0_shop_web", lines[last:])
	next := p.Start()

	printed := func() string { return first.Stdout() + next.Stdout() }
	Eventually(t, "the results arrive", func() bool { return outcomeOf(t, printed()).reaches(want) })
	outcomeOf(t, printed()).require(t, want)
	if !strings.Contains(printed(), `"namespace_name":"shop","fast_count"`) {
		t.Error("the counts do not name their namespace")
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
