package fluentbit

// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"weir/pkg/runner"
)

const filesystem = "filesystem"

// privateInput is an input instance of the filter's own. It carries the results
// that cannot go back in a chunk, gives the filter a tick on the engine's
// thread, and is told when a stop begins.
type privateInput struct {
	input     *C.weir_input
	config    *C.weir_config
	head, own *C.weir_link // in the list of filters
	onDisk    bool
	timer     *timer
	collector C.int

	appending bool // our own append is on the stack
	unflushed int  // records appended since the input's buffer was last empty
}

func newPrivateInput(f *filter) (*privateInput, error) {
	storage := "memory"
	if f.engine.storage.path != nil {
		storage = filesystem
	}
	storage = cmp.Or(f.plan.QueueStorage, storage)
	p := &privateInput{
		config: f.engine.config, head: f.head, own: &f.instance.link,
		onDisk: storage == filesystem,
	}
	var texts cStrings
	defer texts.free()
	p.input = C.flb_input_new(p.config, texts.add(hostEmitter), nil, 0)
	if p.input == nil {
		return nil, unsupported("this Fluent Bit has no %s input", hostEmitter)
	}
	if !inputLayoutHolds(p.input) || f.engine.storage.cio == nil {
		return nil, wrongLayout("struct flb_input_instance")
	}
	// No mem_buf_limit is set: an input that is paused by one is not told of a stop.
	p.input.plugin = &C.weir_private_input
	if C.flb_input_set_property(p.input, texts.add("alias"), texts.add("emitter_for_"+f.plan.ID)) != 0 ||
		C.flb_input_set_property(p.input, texts.add("storage.type"), texts.add(storage)) != 0 ||
		C.flb_input_instance_init(p.input, p.config) != 0 ||
		C.flb_storage_input_create(f.engine.storage.cio, p.input) != 0 {
		return nil, errors.New("the input for the results could not be made; see Fluent Bit's message above")
	}
	var err error
	p.timer, err = newTimer()
	if err != nil {
		return nil, err
	}
	p.collector = C.flb_input_set_collector_event(p.input, C.weir_tick_callback, C.int(p.timer.fd), p.config)
	if p.collector < 0 {
		return nil, errors.Join(errors.New("the timer could not be registered"), p.timer.close())
	}
	C.flb_input_set_context(p.input, C.uintptr_t(f.handle))
	p.timer.fireWithin(0)
	return p, nil
}

// send appends a batch so that it continues from the filter's place. An append
// runs the list of filters from its head, so for the length of the call the
// head points past this filter.
func (p *privateInput) send(batch *runner.Batch) error {
	chunk, first := batch.Chunk(), p.head.next
	p.head.next, p.appending = p.own.next, true
	status := C.flb_input_log_append(p.input,
		unsafe.Pointer(unsafe.SliceData(batch.Tag)), C.size_t(len(batch.Tag)),
		unsafe.Pointer(unsafe.SliceData(chunk)), C.size_t(len(chunk)))
	p.head.next, p.appending = first, false
	if status != 0 {
		return errors.New("its buffer could not be written")
	}
	p.unflushed += batch.Records
	return nil
}

// backlog returns the bytes that outputs have yet to take. On disk they cost
// no memory, and the outputs' storage.total_limit_size bounds them.
func (p *privateInput) backlog() int {
	if p.onDisk {
		return 0
	}
	size := int(C.flb_input_chunk_total_size(p.input))
	if size == 0 {
		p.unflushed = 0
	}
	return size
}

// close is called while the input still exists: filters exit before inputs.
func (p *privateInput) close(log *logger) {
	if size := p.backlog(); size > 0 {
		log.log(runner.Error, fmt.Sprintf("lost at exit, since an output did not take them in the grace period: up to %d results "+
			"(%d bytes); a storage.path would have kept them", p.unflushed, size))
	}
	C.flb_input_collector_pause(p.collector, p.input)
	C.flb_input_set_context(p.input, 0)
	if err := p.timer.close(); err != nil {
		log.log(runner.Warning, err.Error())
	}
}

// cStrings is C copies of strings that are freed together.
type cStrings []*C.char

func (s *cStrings) add(text string) *C.char {
	*s = append(*s, C.CString(text))
	return (*s)[len(*s)-1]
}

func (s *cStrings) free() {
	for _, text := range *s {
		C.free(unsafe.Pointer(text))
	}
	*s = nil
}
