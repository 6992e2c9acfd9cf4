package record

import "strings"

// surroundings is the maps beside a record's body, as Fluent Bit's opentelemetry input lays them out.
// Any of them may be nil.
type surroundings struct {
	metadata, otlp, attributes Value
	group, scope, resource     Value // the group marker's body, and the attributes of these two in it
	hasMetadata, hasGroup      bool  // whether the lines above have been filled
}

// hasOnlyBody reports cheaply that the record has the usual empty metadata, and no group.
func (r *Record) hasOnlyBody() bool {
	return r.BodyAt == plainHeaderSize && len(r.Group) == 0 && hasUsualHeader(r.Raw)
}

func (r *Record) readMetadata() *surroundings {
	around := &r.around
	if !around.hasMetadata {
		_, around.metadata = r.Stamp()
		around.otlp = around.metadata.member("otlp")
		around.attributes = around.otlp.member("attributes")
		around.hasMetadata = true
	}
	return around
}

func (r *Record) readGroup() *surroundings {
	around := &r.around
	if !around.hasGroup {
		around.group = nil
		if body, _ := readHeader(r.Group, 0); body > 0 {
			around.group = r.Group[body:]
		}
		around.scope = around.group.member("scope").member("attributes")
		around.resource = around.group.member("resource").member("attributes")
		around.hasGroup = true
	}
	return around
}

// isOTLPField reports whether OTLP's own field of this name goes before an attribute.
func isOTLPField(name string) bool {
	return name == "trace_id" || name == "span_id" || name == "severity_text" || name == "severity_number"
}

// inMetadata looks for a field that the body lacks, from the nearest place to the farthest.
func (r *Record) inMetadata(path Path) Value {
	around := r.readMetadata()
	var value Value
	if isOTLPField(path[0].Key) {
		value = r.inFirstOf(path, around.otlp, around.attributes, around.metadata)
	} else {
		value = r.inFirstOf(path, around.attributes, around.metadata, around.otlp)
	}
	if value != nil || len(r.Group) == 0 {
		return value
	}
	around = r.readGroup()
	value = r.inFirstOf(path, around.scope, around.resource)
	// scope.name is of use, but a missing field called resource must not become the whole resource.
	if value == nil && (len(path) > 1 || strings.Contains(path[0].Key, ".")) {
		return r.inFirstOf(path, around.group)
	}
	return value
}

func (r *Record) inFirstOf(path Path, places ...Value) Value {
	s := search{record: r}
	for _, place := range places {
		if value := s.find(place, path); value != nil {
			return r.hexIfBinary(value)
		}
	}
	return nil
}
