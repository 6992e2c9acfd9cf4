package abi

// #include "host.h"
import "C"

import "time"

// FlushInterval returns the service's Flush.
func (e *Engine) FlushInterval() time.Duration {
	return time.Duration(float64(e.state.flush) * float64(time.Second))
}

// CarryMetrics appends metrics, in cmetrics's msgpack, to the private input. They pass no filters.
// They stay in one chunk, and so in order, while flb_input_metrics_append would make a chunk of each.
func (p *PrivateInput) CarryMetrics(tag string, encoded []byte) error {
	const inputMetrics = 1 // FLB_INPUT_METRICS
	return refusal(C.flb_input_chunk_append_raw(p.c, inputMetrics, 1, terminated([]byte(tag)), C.size_t(len(tag)), pointerTo(encoded), C.size_t(len(encoded))))
}
