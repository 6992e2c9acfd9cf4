package abi

// #include "host.h"
import "C"

import "unsafe"

// HasConditionBlock reports whether a processor has the host's own condition. It is for Fluent Bit 4.0 and later.
func (f Filter) HasConditionBlock() bool { return f.c.unit.condition != nil }

// ProcessorsBefore names the log processors that an input's records pass before they reach this processor.
func (f Filter) ProcessorsBefore(in Input) (names []string) {
	if in.c.processor == nil {
		return nil
	}
	// A unit's link follows the list in which its filter is alone.
	linkAt := uintptr(unsafe.Pointer(f.c.link.next)) + unsafe.Sizeof(f.c.link) - uintptr(unsafe.Pointer(f.c.unit))
	head := &(*C.weir_processors)(in.c.processor).logs
	for link := head.next; link != head; link = link.next {
		unit := at[C.weir_processor_unit](link, -linkAt)
		if unit == f.c.unit {
			break
		}
		names = append(names, C.GoString(unit.name))
	}
	return names
}
