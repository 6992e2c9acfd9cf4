package operator

// Adviser is an Operator that can tell when one of its rules does nothing.
type Adviser interface {
	// Advice returns a warning for each rule that has done nothing so far, such as an end that no
	// record matched. The runner asks within the first minute of traffic, now and then after that,
	// and at the stop, but never before the first record. It logs each text once, so a text must
	// not vary. It names options and fields, never a record's values.
	Advice() []string
}
