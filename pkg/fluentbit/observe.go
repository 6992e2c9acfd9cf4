package fluentbit

import (
	"weir/pkg/delivery"
	"weir/pkg/fluentbit/internal/abi"
)

// change is a chunk that an append has added records to.
type change struct {
	input abi.Input
	chunk abi.Chunk
	added int
}

// observation is the chunks that an append may add to, as they were before it. The host
// does not say where records go, and later filters may drop them or give them another tag.
type observation struct {
	carrier abi.Input
	tag     []byte
	// others have their chunks under tags that are not known.
	others  []abi.Input
	records map[uint64]int
}

// observe also seals each of those chunks that the batch could make too large.
func observe(carrier abi.Input, batch *delivery.Batch, splits bool, emitters []abi.Input) observation {
	o := observation{carrier: carrier, tag: batch.Tag, others: emitters, records: map[uint64]int{}}
	if splits {
		o.others = append([]abi.Input{carrier}, emitters...)
	}
	for _, chunk := range o.chunks {
		o.records[chunk.ID()] = chunk.Records()
		if chunk.Size()+len(batch.Chunk()) > batch.Largest {
			chunk.Seal()
		}
	}
	return o
}

func (o *observation) chunks(yield func(abi.Input, abi.Chunk) bool) {
	if len(o.others) == 0 || o.others[0] != o.carrier {
		if chunk := o.carrier.NewestChunk(o.tag); chunk != (abi.Chunk{}) && !chunk.Flushed() {
			yield(o.carrier, chunk)
		}
	}
	for _, in := range o.others {
		for chunk := range in.Chunks() {
			if chunk.Flushed() {
				break
			}
			yield(in, chunk)
		}
	}
}

func (o *observation) changes() (changes []change) {
	for in, chunk := range o.chunks {
		if added := chunk.Records() - o.records[chunk.ID()]; added > 0 {
			changes = append(changes, change{in, chunk, added})
		}
	}
	return changes
}
