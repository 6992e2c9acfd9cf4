package abi

// #include "host.h"
import "C"

import (
	"regexp"
	"strconv"
)

var droppedLine = regexp.MustCompile(`(?m)^\S+ fluentbit_output_dropped_records_total\{.*\} = (\S+)$`)

// Dropped returns how many records the outputs have given up on. The pipeline must have started.
func (e *Engine) Dropped() (records float64) {
	cmt := C.flb_me_get_cmetrics(e.config)
	if cmt == nil {
		return 0
	}
	defer C.cmt_destroy(cmt)
	for _, line := range droppedLine.FindAllStringSubmatch(textOf(cmt), -1) {
		count, _ := strconv.ParseFloat(line[1], 64) // the host has printed it
		records += count
	}
	return records
}
