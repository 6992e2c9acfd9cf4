package abi

// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"errors"
	"unsafe"
)

// Entries is records of one tag, which continue from a filter's place.
type Entries struct {
	Tag, Chunk []byte
	Records    int
}

// ErrRefused is the error of an append that the host did not take. It gives no reason.
var ErrRefused = errors.New("its buffer could not be written")

const (
	inputLogs     = 0 // FLB_INPUT_LOGS
	processorLogs = 1 // FLB_PROCESSOR_LOGS
)

// CanReturn reports whether the engine's thread can append to an input. Before 5.0.5,
// an append to a threaded one only joins a queue, which belongs to that input's thread.
func CanReturn(to Input) bool {
	return !to.Threaded() || C.weir_has_flb_input_chunk_append_raw_local() != 0 && C.weir_has_flb_input_log_append_processed() != 0
}

// Return appends entries to the input that fed them, under its limits unless the pipeline is stopping.
// It must not be called from a filter, while the host is in the middle of that input's own append.
func (p *PrivateInput) Return(to Input, entries Entries) error {
	if p.engine.Stopping() {
		defer to.liftLimits()()
	}
	switch {
	case !p.filter.IsProcessor():
		return refusal(p.afterFilter(to, entries))
	case !to.Threaded():
		return refusal(p.atNextProcessor(entries))
	}
	return refusal(p.afterProcessors(entries, func(e Entries) C.int {
		return C.flb_input_log_append_processed(to.c, C.size_t(e.Records), pointerTo(e.Tag), C.size_t(len(e.Tag)), pointerTo(e.Chunk), C.size_t(len(e.Chunk)))
	}))
}

// Carry appends entries to the private input, so they are routed by Match alone. It may be called from a filter.
// A later filter of Weir's takes them for those of principal.
func (p *PrivateInput) Carry(principal Input, entries Entries) error {
	defer swap(&p.Peer.c.principal, principal.c)()
	if !p.filter.IsProcessor() {
		return refusal(p.afterFilter(p.Input, entries))
	}
	return refusal(p.afterProcessors(entries, func(e Entries) C.int { return appendRaw(p.Input, e) }))
}

// CarryFor is Carry with another input's storage and limits, so the entries count as that input's
// own, and it is paused if the host finds a limit reached. Input.ReviewLimits resumes it.
func (p *PrivateInput) CarryFor(principal Input, entries Entries) error {
	own, theirs := p.buffer(), principal.buffer()
	defer swap(&own.storage, theirs.storage)()
	if p.engine.Stopping() {
		return p.Carry(principal, entries)
	}
	defer swap(&own.mem_buf_limit, theirs.mem_buf_limit)()
	defer swap(at[C.int](p.c, layout.pausesOnChunks), *at[C.int](principal.c, layout.pausesOnChunks))()
	err := p.Carry(principal, entries)
	for i, status := range p.statuses() {
		if status != nil && *status == statusPaused {
			C.flb_input_pause(principal.c)
			*principal.statuses()[i], *status = statusPaused, statusRunning
			C.flb_input_resume(p.c)
		}
	}
	return err
}

// afterFilter appends without the input's processors and routes. An append runs the list
// of filters from its head, so for the length of the call the head points past this filter.
func (p *PrivateInput) afterFilter(to Input, entries Entries) C.int {
	defer swap(&p.engine.filters.next, p.filter.c.link.next)()
	return appendRaw(to, entries)
}

func appendRaw(to Input, e Entries) C.int {
	records, tagSize, size := C.size_t(e.Records), C.size_t(len(e.Tag)), C.size_t(len(e.Chunk))
	if to.Threaded() {
		return C.flb_input_chunk_append_raw_local(to.c, inputLogs, records, pointerTo(e.Tag), tagSize, pointerTo(e.Chunk), size)
	}
	return C.flb_input_chunk_append_raw(to.c, inputLogs, records, pointerTo(e.Tag), tagSize, pointerTo(e.Chunk), size)
}

// terminated returns a copy of a tag that ends in a zero, since filters under processors: may read it as a C string.
func terminated(tag []byte) unsafe.Pointer { return pointerTo(append(tag[:len(tag):len(tag)], 0)) }

func (p *PrivateInput) atNextProcessor(e Entries) C.int {
	return C.flb_input_log_append_skip_processor_stages(p.owner.c, p.filter.c.unit.stage+1,
		terminated(e.Tag), C.size_t(len(e.Tag)), pointerTo(e.Chunk), C.size_t(len(e.Chunk)))
}

// afterProcessors runs the later processors, each of which has a lock, and gives what they leave to next.
func (p *PrivateInput) afterProcessors(e Entries, next func(Entries) C.int) C.int {
	// The host may return the pointer that it was given, and must not store one of Go's.
	given := C.CBytes(e.Chunk)
	defer C.free(given)
	var left unsafe.Pointer
	var size C.size_t
	status := C.flb_processor_run(p.owner.c.processor, p.filter.c.unit.stage+1, processorLogs,
		terminated(e.Tag), C.size_t(len(e.Tag)), given, C.size_t(len(e.Chunk)), &left, &size)
	if status != 0 || size == 0 {
		return status
	}
	if left != given {
		defer C.free(left)
		e.Chunk, e.Records = unsafe.Slice((*byte)(left), size), int(C.flb_mp_count(left, size))
	}
	return next(e)
}

func refusal(status C.int) error {
	if status != 0 {
		return ErrRefused
	}
	return nil
}
