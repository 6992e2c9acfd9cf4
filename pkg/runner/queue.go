package runner

import (
	"sync"

	"weir/pkg/record"
)

// Batch is entries of one tag that wait for delivery.
type Batch struct {
	Tag     []byte
	Records int

	writer record.Writer
	sealed bool
	// leavesAfter is the save that has to finish first, or 0. Saves leave out the batches that have one.
	leavesAfter uint64
}

// Chunk returns the entries.
func (b *Batch) Chunk() []byte { return b.writer.Bytes() }

const (
	// sinkBatchSize is the largest batch of several entries that a sink gets.
	sinkBatchSize = 512 << 10
	// batchOverhead is charged for each batch beside its bytes.
	batchOverhead = 160
)

// spareBatches lets one burst reuse the buffers of the last, until the collector wants them.
var spareBatches = sync.Pool{New: func() any { return new(Batch) }}

// queue holds results until they are delivered. Each tag's keep their order.
type queue struct {
	// ordered keeps the order across tags too, at the price of smaller batches.
	ordered   bool
	batchSize int

	batches        []*Batch
	head           int
	open           map[string]*Batch // by tag
	last           *Batch            // the one added to last
	bytes, records int
}

func newQueue(form Form) queue {
	q := queue{ordered: form == Offline, batchSize: sinkBatchSize, open: map[string]*Batch{}}
	if form == Filter {
		// In a turn of its loop, Fluent Bit frees one chunk and can take in a whole
		// message. So at full rate, a backlog of smaller chunks would only grow.
		q.batchSize = largestChunk
	}
	return q
}

func (q *queue) waiting() []*Batch { return q.batches[q.head:] }

func (q *queue) add(tag, group, entry []byte) {
	b := q.batchFor(tag)
	if b.Records > 0 && len(b.Chunk())+len(entry) > q.batchSize {
		q.seal(b)
		b = q.batchFor(tag)
	}
	before := len(b.Chunk())
	b.writer.Write(group, entry)
	b.Records++
	q.records++
	q.bytes += len(b.Chunk()) - before
}

// addCut ends the batch with the rest of a cut chunk, which would swallow any bytes put after it.
func (q *queue) addCut(tag, rest []byte) {
	q.add(tag, nil, rest)
	if q.last != nil {
		q.seal(q.last)
	}
}

func (q *queue) batchFor(tag []byte) *Batch {
	if b := q.last; b != nil && string(b.Tag) == string(tag) {
		return b
	}
	if q.ordered && q.last != nil {
		q.seal(q.last)
	}
	q.last = q.open[string(tag)]
	if q.last == nil {
		q.last = q.push(tag)
		q.open[record.View(q.last.Tag)] = q.last
	}
	return q.last
}

func (q *queue) push(tag []byte) *Batch {
	b := spareBatches.Get().(*Batch)
	b.Tag = append(b.Tag[:0], tag...)
	q.batches = append(q.batches, b)
	q.bytes += batchOverhead + len(tag)
	return b
}

// restore adds a batch from store_file.
func (q *queue) restore(tag, chunk []byte, records int) {
	b := q.push(tag)
	b.writer.Resume(chunk, nil)
	b.Records, b.sealed = records, true
	q.records, q.bytes = q.records+records, q.bytes+len(chunk)
}

// seal closes the batch to further entries, so it can be read without the lock.
func (q *queue) seal(b *Batch) {
	if b.sealed {
		return
	}
	before := len(b.Chunk())
	b.writer.Enter(nil)
	q.bytes += len(b.Chunk()) - before
	b.sealed = true
	delete(q.open, string(b.Tag))
	if q.last == b {
		q.last = nil
	}
}

// pop removes the first batch, which has been delivered.
func (q *queue) pop() {
	b := q.batches[q.head]
	q.batches[q.head] = nil
	q.head++
	if q.head > len(q.batches)/2 {
		kept := copy(q.batches, q.waiting())
		clear(q.batches[kept:])
		q.batches, q.head = q.batches[:kept], 0
	}
	q.records -= b.Records
	q.bytes -= batchOverhead + len(b.Tag) + len(b.Chunk())
	b.writer.Trim()
	*b = Batch{Tag: b.Tag, writer: b.writer}
	spareBatches.Put(b)
}
