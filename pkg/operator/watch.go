package operator

import "weir/pkg/metrics"

// WatchedFile is one that an option names. The runner reads it at the start, and again whenever it has changed.
type WatchedFile struct {
	Option, Path string
	// Load takes the file's contents. After an error, what it had before stays in force.
	Load func(content []byte) (warnings []string, err error)
}

// Reporter is an Operator that has statistics of its own.
type Reporter interface {
	Report(*metrics.Totals)
}
