package record

import (
	"slices"
	"strings"
)

// surroundings is the maps beside a record's body, as Fluent Bit's opentelemetry input lays them out.
// Any of them may be nil.
type surroundings struct {
	metadata, otlp, attributes Value
	own                        [len(otlpFields)]Value
	group, scope, resource     Value // the group marker's body, and the attributes of these two in it
	hasMetadata, hasGroup      bool  // whether the lines above have been filled
}

// hasOnlyBody reports cheaply that the record has the usual empty metadata, and no group.
func (r *Record) hasOnlyBody() bool {
	return r.BodyAt == plainHeaderSize && len(r.Group) == 0 && hasUsualHeader(r.Raw)
}

// Metadata returns the maps beside the body: OpenTelemetry's own fields, its attributes, and all of the metadata. Each may be nil.
func (r *Record) Metadata() (otlp, attributes, all Value) {
	if r.hasOnlyBody() {
		return nil, nil, nil
	}
	around := r.readMetadata()
	return around.otlp, around.attributes, around.metadata
}

func (r *Record) readMetadata() *surroundings {
	around := &r.around
	if !around.hasMetadata {
		_, around.metadata = r.Stamp()
		around.otlp = around.metadata.Member("otlp")
		around.readOTLP()
		around.hasMetadata = true
	}
	return around
}

// readOTLP finds the attributes and OTLP's own fields in one pass.
func (around *surroundings) readOTLP() {
	around.attributes, around.own = nil, [len(otlpFields)]Value{}
	for key, value := range around.otlp.Pairs() {
		name, _ := key.Text()
		if string(name) == "attributes" {
			around.attributes = value
		} else if i := slices.Index(otlpFields[:], View(name)); i >= 0 {
			around.own[i] = value
		}
	}
}

func (r *Record) readGroup() *surroundings {
	around := &r.around
	if !around.hasGroup {
		around.group = nil
		if body, _ := readHeader(r.Group, 0); body > 0 {
			around.group = r.Group[body:]
		}
		around.scope = around.group.Member("scope").Member("attributes")
		around.resource = around.group.Member("resource").Member("attributes")
		around.hasGroup = true
	}
	return around
}

// otlpFields is OTLP's own fields that go before an attribute of the same name.
var otlpFields = [...]string{"trace_id", "span_id", "severity_text", "severity_number"}

// inMetadata looks for a field that the body lacks, from the nearest place to the farthest.
func (r *Record) inMetadata(f *Field) Value {
	path := f.Path
	around := r.readMetadata()
	var value Value
	if i := slices.Index(otlpFields[:], path[0].Key); i >= 0 {
		value = r.inFirstOf(f, path[1:], around.own[i])
		if value == nil {
			value = r.inFirstOf(f, path, around.attributes, around.metadata)
		}
	} else {
		value = r.inFirstOf(f, path, around.attributes, around.metadata, around.otlp)
	}
	if value != nil || len(r.Group) == 0 {
		return value
	}
	around = r.readGroup()
	value = r.inFirstOf(f, path, around.scope, around.resource)
	// scope.name is of use, but a missing field called resource must not become the whole resource.
	if value == nil && (len(path) > 1 || strings.Contains(path[0].Key, ".")) {
		return r.inFirstOf(f, path, around.group)
	}
	return value
}

func (r *Record) inFirstOf(f *Field, path Path, places ...Value) Value {
	s := r.searchFor(f)
	for _, place := range places {
		if value := s.find(place, path); value != nil {
			return r.hexIfBinary(value)
		}
	}
	return nil
}
