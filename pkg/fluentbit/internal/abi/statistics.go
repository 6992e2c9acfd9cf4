package abi

// #include "host.h"
import "C"

import "time"

// Statistics is a filter's own metrics, which the host serves at /api/v2/metrics/prometheus and frees with it.
type Statistics struct {
	cmt   *C.weir_cmt
	texts cStrings
}

// Statistics returns the filter's, once it is starting.
func (f Filter) Statistics() *Statistics { return &Statistics{cmt: f.c.cmt} }

// Metric is a counter or a gauge.
type Metric struct {
	c       *C.weir_metric
	isGauge bool
	owner   *Statistics
}

// Add makes a metric with at least one label.
func (s *Statistics) Add(namespace, name, help string, isGauge bool, labels ...string) Metric {
	keys, add := s.copy(labels), s.texts.add
	m := Metric{isGauge: isGauge, owner: s}
	if isGauge {
		m.c = C.cmt_gauge_create(s.cmt, add(namespace), add(""), add(name), add(help), C.int(len(keys)), &keys[0])
	} else {
		m.c = C.cmt_counter_create(s.cmt, add(namespace), add(""), add(name), add(help), C.int(len(keys)), &keys[0])
	}
	return m
}

func (s *Statistics) copy(texts []string) (copies []*C.char) {
	for _, text := range texts {
		copies = append(copies, s.texts.add(text))
	}
	return copies
}

// Series returns the function that sets the metric's value for these labels.
func (m Metric) Series(labels ...string) func(at time.Time, value float64) {
	values := m.owner.copy(labels)
	return func(at time.Time, value float64) {
		switch {
		case m.c == nil: // the host ran out of memory, and has said so
		case m.isGauge:
			C.cmt_gauge_set(m.c, C.uint64_t(at.UnixNano()), C.double(value), C.int(len(values)), &values[0])
		default:
			C.cmt_counter_set(m.c, C.uint64_t(at.UnixNano()), C.double(value), C.int(len(values)), &values[0])
		}
	}
}

// Close frees the names. No series may be set afterwards.
func (s *Statistics) Close() { s.texts.free() }
