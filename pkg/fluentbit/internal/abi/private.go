package abi

// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"errors"
	"runtime/cgo"
	"slices"
	"unsafe"
)

// Listener is told what happens to a private input, on the engine's thread.
type Listener interface {
	// Tick is called when the descriptor can be read.
	Tick()
	// Stop is called when a stop or a reload has paused the inputs, and may be called again.
	Stop()
	// Leave is the last call. The inputs still exist during it.
	Leave()
}

// PrivateInput is an input instance of a filter's own. It gives the filter a tick on the engine's
// thread, is told when a stop begins, and carries the results that no other input can take.
type PrivateInput struct {
	Input
	Peer      Peer
	anchor    *C.weir_task
	engine    *Engine
	filter    Filter
	owner     Input // of a processor
	listener  Listener
	handle    cgo.Handle
	collector C.int
	// pauses and resumes count the host's calls, which shows that it finds the callbacks.
	pauses, resumes int
}

// NewPrivateInput adds an input to the pipeline. It has no limit, since one that is paused by its limit is not told of a stop.
func (s *Site) NewPrivateInput(alias, storageType string, tickDescriptor int, listener Listener) (*PrivateInput, error) {
	var texts cStrings
	defer texts.free()
	e := s.Engine
	e.matchLoneOutput()
	hostInitialises := s.hostReachesNewInputs()
	p := &PrivateInput{
		Input:  Input{C.flb_input_new(e.config, texts.add(hostEmitter), nil, 0)},
		engine: e, filter: s.Filter, owner: s.Owner, listener: listener,
	}
	if p.c == nil || e.storage.cio == nil {
		return nil, wrongLayout("its storage")
	}
	p.c.plugin = &C.weir_private_input
	// It is never freed, since a processor may read it on another thread while the pipeline ends.
	p.Peer = Peer{(*C.weir_peer)(C.calloc(1, C.sizeof_weir_peer))}
	p.Peer.c.filter, p.Peer.c.owner, p.buffer().peer = s.Filter.c, s.Owner.c, p.Peer.c
	made := p.set("alias", alias) && p.set("storage.type", storageType) && C.flb_storage_input_create(e.storage.cio, p.c) == 0
	if !made || !hostInitialises && C.flb_input_instance_init(p.c, e.config) != 0 {
		return nil, errors.New("the input for the results could not be made; see Fluent Bit's message above")
	}
	// Fluent Bit 4.2 would use the calling thread's event loop, which for a processor may be its input's.
	callersLoop := C.flb_engine_evl_get()
	C.flb_engine_evl_set(nil)
	p.collector = C.flb_input_set_collector_event(p.c, C.weir_tick_callback, C.int(tickDescriptor), e.config)
	C.flb_engine_evl_set(callersLoop)
	if p.collector < 0 {
		return nil, errors.New("the timer could not be registered")
	}
	p.handle = cgo.NewHandle(p)
	C.flb_input_set_context(p.c, C.uintptr_t(p.handle))
	if e.Newer && !hostInitialises && !p.hearsPauseAndResume() {
		p.Close()
		return nil, wrongLayout("struct flb_input_plugin")
	}
	return p, nil
}

// hostReachesNewInputs reports whether the host will initialise an input that is added now. A processor
// starts inside the host's loop over the inputs, which goes on only if it has one left to initialise.
func (s *Site) hostReachesNewInputs() bool {
	if s.Owner == (Input{}) {
		return false
	}
	inputs := s.Engine.Inputs()
	next := slices.Index(inputs, s.Owner) + 1
	return next < len(inputs) && inputs[next].c.events[0] <= 0
}

func (p *PrivateInput) hearsPauseAndResume() bool {
	C.flb_input_pause(p.c)
	paused := p.pauses == 1 && p.resumes == 0
	C.flb_input_resume(p.c)
	return paused && p.pauses == 1 && p.resumes == 1
}

// paused is cb_pause, which a limit and a later rewrite_tag call too.
func (p *PrivateInput) paused() {
	p.pauses++
	switch {
	case p.engine.state.is_running == 0:
		p.listener.Leave()
		p.Close() // a processor exits after its private input is freed
	case p.engine.Stopping():
		p.listener.Stop()
	}
}

// Anchor keeps a stop from ending before its grace period, or lets it. The engine
// ends at the first whole second at which no task is pending, so this is a task without a chunk.
func (p *PrivateInput) Anchor(holds bool) {
	const running = 1 // FLB_TASK_RUNNING
	switch task, head := p.anchor, &p.buffer().tasks; {
	case holds && task == nil:
		task = (*C.weir_task)(C.calloc(1, C.sizeof_weir_task))
		task.id, task.status, task.users = -1, running, 1
		task.routes, task.retries = C.weir_link{prev: &task.routes, next: &task.routes}, C.weir_link{prev: &task.retries, next: &task.retries}
		task.link = C.weir_link{prev: head.prev, next: head}
		head.prev.next, head.prev, p.anchor = &task.link, &task.link, task
	case !holds && task != nil:
		task.link.prev.next, task.link.next.prev, p.anchor = task.link.next, task.link.prev, nil
		C.free(unsafe.Pointer(task))
	}
}

// Close ends the calls to the listener. The host frees the input.
func (p *PrivateInput) Close() {
	if p.handle != 0 {
		p.Anchor(false)
		C.flb_input_collector_pause(p.collector, p.c)
		C.flb_input_set_context(p.c, 0)
		p.handle.Delete()
		p.handle = 0
	}
}
