package record

// InGroup reports whether the chunk so far ends inside a group, and so lacks a closing marker.
func (w *Writer) InGroup() bool { return len(w.group) > 0 }
