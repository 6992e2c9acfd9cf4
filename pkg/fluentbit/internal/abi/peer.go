package abi

// #include "host.h"
import "C"

import "sync/atomic"

// Peer is what a running filter of Weir's shows to the others. Any thread may use its state.
type Peer struct{ c *C.weir_peer }

// Peer returns the filter whose private input this is, if it is one.
func (in Input) Peer() (Peer, bool) {
	peer := in.buffer().peer
	return Peer{peer}, peer != nil && in.Plugin() == C.GoString(C.weir_private_input.name)
}

// Site returns the filter, and the input under whose processors: it stands, if it does.
func (p Peer) Site() (Filter, Input) { return Filter{p.c.filter}, Input{p.c.owner} }

func (p Peer) state() *uint32 { return (*uint32)(&p.c.state) }

// State returns the flags that the peer has set.
func (p Peer) State() uint32 { return atomic.LoadUint32(p.state()) }

// Set sets or clears flags.
func (p Peer) Set(flags uint32, on bool) {
	if on {
		atomic.OrUint32(p.state(), flags)
	} else {
		atomic.AndUint32(p.state(), ^flags)
	}
}
