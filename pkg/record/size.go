package record

// These sizes depend on each other. They all follow from the largest message
// that a forward input takes by default, since Fluent Bit sends a chunk as one.
const (
	forwardLimit = 6 << 20
	// hostChunk is the size up to which Fluent Bit still appends to a chunk.
	hostChunk = 2 << 20
	// margin is for a message's envelope, and for what later filters add.
	margin = 512 << 10

	// LargestChunk is the most that is given to Fluent Bit at once.
	LargestChunk = forwardLimit - hostChunk - margin
	// LargestResult is the default bound on one result's records. Its own fields fit in the rest.
	LargestResult = LargestChunk - margin
	// SinkBatch is the largest batch of several entries that a sink gets.
	SinkBatch = margin
	// maxKeptScratch is the largest buffer that is kept for reuse, so that one huge record does not
	// cost its memory for ever. It leaves room for the way a buffer of LargestChunk grows.
	maxKeptScratch = LargestChunk + LargestChunk/2
)
