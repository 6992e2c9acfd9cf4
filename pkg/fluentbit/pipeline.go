package fluentbit

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"weir/pkg/delivery"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

// What a filter of Weir's shows to the others.
const (
	peerJournals  = 1 << iota
	peerFull      // it has no room for more of a burst
	peerSettled   // its stop has nothing more for later filters, or is stuck
	peerAppending // the host is running its batch through the later filters
	peerRelaying  // that batch was held
	peerBursting  // it is no traffic
)

// pipeline is what results meet after the filter.
type pipeline struct {
	// later has the filters that take results out of their chunk: rewrite_tag and Weir's own.
	later []filterConfig
	// throttles are the later filters that drop what comes too fast.
	throttles []filterConfig
	outputs   []abi.Destination

	mu     sync.Mutex // a processor looks routes up on its input's thread
	routes map[string]*route

	// These exist only once all filters have started.
	met          bool
	peers        atomic.Pointer[[]abi.Peer] // with the filter itself
	before, next []abi.Peer
	emitters     []abi.Input
	// pausesOnChunks is true if storage.max_chunks_up pauses some input.
	pausesOnChunks bool
}

// route is where the results of some tags go.
type route struct {
	delivery.Route
	outputs []abi.Destination
	// filters are Weir's later ones that take them. rewrites is true if a rewrite_tag does, after which they may go anywhere.
	filters  []abi.Filter
	rewrites bool
}

func (p *pipeline) describe(site *abi.Site) {
	filters := site.Engine.Filters()
	for _, f := range describeFilters(filters[slices.Index(filters, site.Filter)+1:]) {
		switch {
		case f.isInactive():
		case f.isWeir || f.emitterName() != "":
			p.later = append(p.later, f)
		case f.plugin == "throttle":
			p.throttles = append(p.throttles, f)
		}
	}
	p.outputs, p.routes = site.Engine.Destinations(), map[string]*route{}
}

// meet looks at what did not exist yet when the filter started, and reports whether this was the first time.
func (p *pipeline) meet(engine *abi.Engine, self abi.Peer) bool {
	if p.met {
		return false
	}
	p.met = true
	var peers []abi.Peer
	filters := engine.Filters()
	for _, in := range engine.Inputs() {
		p.pausesOnChunks = p.pausesOnChunks || in.PausesOnChunks()
		if in.IsEmitter() && slices.ContainsFunc(p.later, func(f filterConfig) bool { return f.emitterName() == in.Name() }) {
			p.emitters = append(p.emitters, in)
		}
		peer, isPeer := in.Peer()
		if !isPeer {
			continue
		}
		if peers = append(peers, peer); feeds(peer, self, filters) {
			p.before = append(p.before, peer)
		} else if feeds(self, peer, filters) {
			p.next = append(p.next, peer)
		}
	}
	p.peers.Store(&peers)
	return true
}

// feeds reports whether what leaves one of Weir's filters may come to another.
func feeds(from, to abi.Peer, filters []abi.Filter) bool {
	first, firstOwner := from.Site()
	second, secondOwner := to.Site()
	if second.IsProcessor() {
		return firstOwner == secondOwner && first.Stage() < second.Stage()
	}
	return slices.Index(filters, first) < slices.Index(filters, second)
}

// routeOf returns the same route for the tags that meet the same filters and outputs.
func (p *pipeline) routeOf(tag string, routed bool) *delivery.Route {
	r := new(route)
	for _, f := range p.later {
		if f.matches(tag) && f.isWeir {
			r.filters = append(r.filters, f.instance)
		} else if f.matches(tag) {
			r.rewrites = true
		}
	}
	for _, f := range p.throttles {
		if rate := f.throttleRate(); f.matches(tag) && (r.Rate == 0 || rate < r.Rate) {
			r.Rate = rate
		}
	}
	r.outputs = slices.DeleteFunc(slices.Clone(p.outputs), func(d abi.Destination) bool { return !d.Matches(tag) })
	name := fmt.Sprint(r.outputs, r.filters, r.rewrites, r.Rate, routed)
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.routes[name]; known != nil {
		return &known.Route
	}
	if r.rewrites || routed {
		r.outputs = p.outputs
	}
	for _, output := range r.outputs {
		if _, limit := output.Storage(); limit > 0 && (r.Limit == 0 || limit < r.Limit) {
			r.Limit = limit
		}
	}
	r.Owner, p.routes[name] = r, r
	return &r.Route
}

// noteRelay reports whether a chunk is the batch of one of Weir's filters. If that one held the records, this one takes
// them over, so that each is in one journal at a time, and no resend brings it to a filter that has had it.
func (p *pipeline) noteRelay(in *runner.Arrival, journals bool) (isBatch bool) {
	peers := p.peers.Load()
	if peers == nil {
		return false
	}
	for _, peer := range *peers {
		if state := peer.State(); state&peerAppending != 0 {
			in.Relayed = in.Relayed || state&peerRelaying != 0 && (journals || state&peerJournals == 0)
			in.Burst, isBatch = in.Burst || state&peerBursting != 0, true
		}
	}
	return isBatch
}

// nextIsFull reports whether one of Weir's later filters on the route has no room.
func (p *pipeline) nextIsFull(r *route) bool {
	return slices.ContainsFunc(p.next, func(peer abi.Peer) bool {
		filter, _ := peer.Site()
		return peer.State()&peerFull != 0 && (r.rewrites || filter.IsProcessor() || slices.Contains(r.filters, filter))
	})
}

// awaitsEarlier reports whether the stop of one of Weir's earlier filters may bring more for this one's groups.
func (p *pipeline) awaitsEarlier() bool {
	return slices.ContainsFunc(p.before, func(peer abi.Peer) bool { return peer.State()&peerSettled == 0 })
}
