package runner

// Form is what an instance's host can do. The runner asks for these, and never for the kind of host.
type Form struct {
	// Inline hosts take back each chunk with the records that stay in it.
	Inline bool
	// MayRefuseChunk hosts decide only afterwards whether they take that chunk. The sender repeats
	// no more than its own records then, so nothing that was held may go in it.
	MayRefuseChunk bool
	// Delivers is true if the host ticks and takes batches.
	Delivers bool
	// Sink hosts get only results, and send them out of Fluent Bit.
	Sink bool
	// Replays is true if the host reads files. It gets everything in order, and never falls behind.
	Replays bool
}

// The forms in which an instance is hosted.
var (
	Filter          = Form{Inline: true, Delivers: true}
	Processor       = Form{Inline: true, Delivers: true, MayRefuseChunk: true} // under an input's processors:
	OutputProcessor = Form{Inline: true}
	Output          = Form{Delivers: true, Sink: true}
	Offline         = Form{Delivers: true, Replays: true} // weir run
)
