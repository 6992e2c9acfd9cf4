package operator

// Reason is a statistic that explains an operator's decision on a record.
type Reason uint8

// A record that passes has at most one of the PassedBy reasons. It may have MissingKey as well, whatever its fate.
const (
	PassedByKeep    Reason = iota // it met keep, or another record of its request did
	PassedByHash                  // the hash of its key was chosen
	PassedByCount                 // it was the Nth, or within a minimum or a rate limit
	PassedByLimit                 // a limit, such as max_memory or max_records, let it go undecided
	PassedAsContext               // it had been dropped, and a copy passed for being just before one that met keep
	MissingKey                    // it lacked a field by which the operator groups, hashes or counts
)
