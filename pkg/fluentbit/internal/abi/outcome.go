package abi

// #include "host.h"
import "C"

import (
	"regexp"
	"strconv"
	"unsafe"
)

// Chunk is one that outputs have yet to take. A later chunk of its input may get the same ID.
type Chunk struct {
	ID uintptr
	// Tag is "" if it was not asked for, or is not known.
	Tag string
}

// Chunks returns the input's chunks. Tags are read only from memory, since the host would load a file for its tag.
func (in Input) Chunks(withTags bool) (chunks []Chunk) {
	withTags = withTags && !in.Durable()
	for link := range items[C.weir_link](&in.buffer().chunks, 0) {
		chunk := Chunk{ID: uintptr(unsafe.Pointer(link))}
		if withTags {
			chunk.Tag = in.tagAt(link)
		}
		chunks = append(chunks, chunk)
	}
	return chunks
}

// tagAt returns the tag of the chunk that has this link. The fields before the link vary, so it looks for those that name the chunk and its input.
func (in Input) tagAt(link *C.weir_link) string {
	const mostWords, largestChunk = 11, 256
	for words := 3; words <= mostWords; words++ {
		owner := (*C.weir_chunk_owner)(unsafe.Add(unsafe.Pointer(link), -words*int(wordWidth)))
		if uintptr(owner.input) != uintptr(unsafe.Pointer(in.c)) || uintptr(unsafe.Pointer(link))-uintptr(owner.chunk) > largestChunk {
			continue
		}
		tag := C.weir_chunk_tag(owner.chunk)
		return C.GoStringN(tag.text, tag.length)
	}
	return ""
}

// Dropped is how many records each output has given up on, by its name.
type Dropped map[string]float64

var droppedLine = regexp.MustCompile(`(?m)^\S+ fluentbit_output_dropped_records_total\{name="(.*)"\} = (\S+)$`)

// Dropped reads the host's own metrics. The pipeline must have started.
func (e *Engine) Dropped() Dropped {
	dropped := Dropped{}
	cmt := C.flb_me_get_cmetrics(e.config)
	if cmt == nil {
		return dropped
	}
	defer C.cmt_destroy(cmt)
	for _, line := range droppedLine.FindAllStringSubmatch(textOf(cmt), -1) {
		dropped[line[1]], _ = strconv.ParseFloat(line[2], 64) // the host has printed it
	}
	return dropped
}

// DroppingSince returns a test of tags for each output that has given up on records since then.
func (e *Engine) DroppingSince(before Dropped) (matches []func(tag string) bool) {
	now := e.Dropped()
	for id := C.int(0); ; id++ {
		output := C.flb_output_get_instance(e.config, id)
		if output == nil {
			return matches
		}
		if name := C.GoString(C.flb_output_name(output)); now[name] > before[name] {
			matches = append(matches, func(tag string) bool { return outputMatches(output, tag) })
		}
	}
}

func outputMatches(output *C.weir_output, tag string) bool {
	if layout.match == 0 {
		return true
	}
	var texts cStrings
	defer texts.free()
	match := at[C.weir_match](output, layout.match)
	return C.flb_router_match(texts.add(tag), C.int(len(tag)), match.pattern, match.regex) != 0
}
