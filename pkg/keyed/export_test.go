package keyed

// BufferOf returns the size of the buffer that an entry's Data lies in.
func BufferOf[T any](e *Entry[T]) int { return cap(e.buffer()) }
