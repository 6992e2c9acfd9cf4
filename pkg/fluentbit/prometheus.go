package fluentbit

// #include "host.h"
import "C"

import (
	"time"

	"weir/pkg/metrics"
	"weir/pkg/runner"
)

// exporter puts an instance's totals among its cmetrics, which the host serves
// at /api/v2/metrics/prometheus and frees with the instance.
type exporter struct {
	series  []exportedSeries
	texts   cStrings
	updated time.Time
}

type exportedSeries struct {
	metrics.Exported
	metric *C.weir_metric
	labels []*C.char
	shown  float64
}

// refreshAfter is under the second at which the host collects metrics.
const refreshAfter = 500 * time.Millisecond

func newExporter(cmt *C.weir_cmt, plan *runner.Plan) *exporter {
	e := new(exporter)
	id, plugin := e.texts.add(plan.ID), e.texts.add(definition.Name)
	for _, exported := range metrics.Prometheus {
		e.add(exported, e.create(cmt, exported, "id", "plugin"), id, plugin)
	}
	var matched *C.weir_metric
	for i, name := range plan.MetricNames() {
		exported := metrics.PrometheusMatched
		exported.Value = func(t *metrics.Totals) float64 { return float64(t.Matched[i]) }
		if matched == nil {
			matched = e.create(cmt, exported, "id", "plugin", "metric")
		}
		e.add(exported, matched, id, plugin, e.texts.add(name))
	}
	return e
}

func (e *exporter) create(cmt *C.weir_cmt, exported metrics.Exported, labels ...string) *C.weir_metric {
	var keys []*C.char
	for _, label := range labels {
		keys = append(keys, e.texts.add(label))
	}
	namespace, subsystem := e.texts.add("weir"), e.texts.add("")
	name, help := e.texts.add(exported.Name), e.texts.add(exported.Help)
	if exported.IsGauge {
		return C.cmt_gauge_create(cmt, namespace, subsystem, name, help, C.int(len(keys)), &keys[0])
	}
	return C.cmt_counter_create(cmt, namespace, subsystem, name, help, C.int(len(keys)), &keys[0])
}

func (e *exporter) add(exported metrics.Exported, metric *C.weir_metric, labels ...*C.char) {
	if metric != nil { // the host ran out of memory, and has said so
		e.series = append(e.series, exportedSeries{exported, metric, labels, -1})
	}
}

func (e *exporter) isStale(now time.Time) bool { return now.Sub(e.updated) >= refreshAfter }

func (e *exporter) update(totals metrics.Totals) {
	e.updated = time.Now()
	stamp := C.uint64_t(e.updated.UnixNano())
	for i := range e.series {
		s := &e.series[i]
		value := s.Value(&totals)
		if value == s.shown {
			continue
		}
		s.shown = value
		if s.IsGauge {
			C.cmt_gauge_set(s.metric, stamp, C.double(value), C.int(len(s.labels)), &s.labels[0])
		} else {
			C.cmt_counter_set(s.metric, stamp, C.double(value), C.int(len(s.labels)), &s.labels[0])
		}
	}
}
