package runner

// NeedsTimeField reports whether the instance depends on event time, and takes it from the records' timestamps.
// A file has no timestamps but those in its fields.
func (p *Plan) NeedsTimeField() bool { return p.traits.UsesEventTime && p.timeField == nil }
