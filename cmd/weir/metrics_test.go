package main

import "testing"

func TestMetricNamePrintsPrometheusText(t *testing.T) {
	const input = `{"route":"/a","ms":100}` + "\n" + `{"route":"/a","ms":"101"}` + "\n"
	weir(input, "run", "--results-only", "-F", "numeric_counter", "-p", "metric_name=took_ms", "-p", "metric_description=How long.",
		"-p", "count_key=ms", "-p", "buckets=100", "-p", "group_by=route", "-p", "aggregate=all").want(t, 0, `# HELP took_ms How long.
# TYPE took_ms histogram
took_ms_bucket{route="/a",le="100"} 1
took_ms_bucket{route="/a",le="+Inf"} 2
took_ms_sum{route="/a"} 201
took_ms_count{route="/a"} 2
`)
}
