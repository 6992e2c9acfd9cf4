package abi

// #include "host.h"
import "C"

import (
	"errors"
	"time"
)

// FlushInterval returns the service's Flush.
func (e *Engine) FlushInterval() time.Duration {
	return time.Duration(float64(e.state.flush) * float64(time.Second))
}

// CarryMetrics appends metrics, in cmetrics's msgpack, to the private input. They pass no filters.
func (p *PrivateInput) CarryMetrics(tag string, encoded []byte) error {
	var cmt *C.weir_cmt
	var offset C.size_t
	if C.cmt_decode_msgpack_create(&cmt, pointerTo(encoded), C.size_t(len(encoded)), &offset) != 0 {
		return errors.New("it could not read them")
	}
	defer C.cmt_destroy(cmt)
	return refusal(C.flb_input_metrics_append(p.c, terminated([]byte(tag)), C.size_t(len(tag)), cmt))
}
