// Package abi is all of Weir's cgo, and all that it knows of Fluent Bit's internals.
// It decides nothing: the package above it does, in plain Go.
//
// host.h declares those internals, and layout.go checks them before use. Unless a method says
// otherwise, it must be called on the engine's thread, or while the pipeline starts.
package abi

// #cgo LDFLAGS: -Wl,--wrap=pthread_getattr_np
// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"iter"
	"unsafe"

	"weir/pkg/config"
)

// Log writes a line to Fluent Bit's log. It finds a Log_File only on one of the host's threads.
func Log(level int, line string) {
	var texts cStrings
	defer texts.free()
	C.weir_log(C.int(level), texts.add(line))
}

// cStrings is C copies of strings that are freed together.
type cStrings []*C.char

func (s *cStrings) add(text string) *C.char {
	*s = append(*s, C.CString(text))
	return (*s)[len(*s)-1]
}

func (s *cStrings) free() {
	for _, text := range *s {
		C.free(unsafe.Pointer(text))
	}
	*s = nil
}

func pointerTo(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// at returns the field that lies at an offset in one of the host's structs.
func at[Field, Struct any](base *Struct, offset uintptr) *Field {
	return (*Field)(unsafe.Add(unsafe.Pointer(base), offset))
}

// items yields the structs of one of the host's lists, whose links lie at the given offset in them.
func items[T any](head *C.weir_link, linkOffset uintptr) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for link := head.next; link != head; link = link.next {
			if !yield((*T)(unsafe.Add(unsafe.Pointer(link), -int(linkOffset)))) {
				return
			}
		}
	}
}

func isLinked(link *C.weir_link) bool { return link.next != nil && link.next.prev == link }

func isEmpty(head *C.weir_link) bool { return head.next == head && head.prev == head }

func properties(head *C.weir_link) (all []config.Property) {
	for p := range items[C.weir_property](head, unsafe.Offsetof(C.weir_property{}.link)) {
		all = append(all, config.Property{Key: C.GoString(p.key), Value: C.GoString(p.value)})
	}
	return all
}
