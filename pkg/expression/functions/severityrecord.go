package functions

import (
	"cmp"

	"weir/pkg/record"
)

// Severity returns the record's severity, from the first of these that has one:
//
//  1. OpenTelemetry's severity, in the metadata.
//  2. A level field of the body, or of the attributes or other metadata.
//  3. The message: a level field of the JSON or logfmt in it, or a level near its start.
//     Without a message, a level field of a map in the record, other than kubernetes.
//  4. The priority that syslog or journald has assigned, which is often the same for all that a service prints.
//  5. A first word of the message that may be a level, or plain English.
//
// Whether a line went to stderr says nothing.
func (l *LineReader) Severity(r *record.Record) Severity {
	l.room = record.Reuse(l.room)
	otlp, attributes, metadata := r.Metadata()
	if level := onScale(openTelemetryLevel, otlp.Member("severity_number")); level != NoSeverity {
		return level
	}
	var found levelFinder
	found.seeMap(otlp)
	for _, member := range r.Members() {
		if found.stated != NoSeverity || !found.see(member.Name, member.Value) {
			break
		}
	}
	inBody := found.messageFinder
	found.seeMap(attributes)
	found.seeMap(metadata)
	found.messageFinder = inBody
	if key := r.MessageKey(); key != nil && found.stated == NoSeverity {
		found.message = r.Get(key)
	}
	return l.conclude(&found, r.Body(), mostNested)
}

// SeverityOf returns the severity of a line, of a map, or of a level's name or number.
func (l *LineReader) SeverityOf(value record.Value) Severity {
	l.room = record.Reuse(l.room)
	var found levelFinder
	if value.Kind() == record.Map {
		found.seeMap(value)
		return l.conclude(&found, value, mostNested)
	}
	found.seeLevel(value)
	found.message = value
	return l.conclude(&found, nil, mostNested)
}

// mostNested is how many messages or maps may lie inside each other, as a program's line does in Docker's, in a record.
const mostNested = 3

func (f *levelFinder) seeMap(members record.Value) {
	for key, value := range members.Pairs() {
		if name, _ := key.Text(); f.stated != NoSeverity || !f.see(name, value) {
			return
		}
	}
}

// conclude weighs what has been found among the members of a map.
func (l *LineReader) conclude(found *levelFinder, members record.Value, depth int) Severity {
	if level := found.level(); level != NoSeverity || depth == 0 {
		return level
	}
	level, sure := l.inMessage(found.message, depth-1)
	if found.message == nil {
		level, sure = l.inMaps(members, depth-1), true
	}
	if found.inContainer || !found.fromSyslog {
		found.priority = NoSeverity
	}
	if sure {
		return cmp.Or(found.terse, level, found.priority)
	}
	return cmp.Or(found.terse, found.priority, level)
}

func (l *LineReader) inMessage(message record.Value, depth int) (level Severity, sure bool) {
	if line, ok := message.Text(); ok {
		return l.inLine(line, depth)
	}
	if message.Kind() == record.Map {
		var found levelFinder
		found.seeMap(message)
		return l.conclude(&found, message, depth), true
	}
	for item := range message.Items() {
		if line, ok := item.Text(); ok {
			one, _ := l.inLine(line, depth)
			level = max(level, one)
		}
	}
	return level, true
}

// inMaps finds a line that was parsed into a map of its own, as Merge_Log_Key does. Only a level's name
// counts in a map without a message, since a player or a floor has a level too.
func (l *LineReader) inMaps(members record.Value, depth int) Severity {
	for key, value := range members.Pairs() {
		if name, _ := key.Text(); value.Kind() != record.Map || isSource(name) {
			continue
		}
		var found levelFinder
		if found.seeMap(value); found.stated != NoSeverity || found.message != nil {
			return l.conclude(&found, nil, depth)
		}
	}
	return NoSeverity
}

// inJSON reads only as far as the level.
func (l *LineReader) inJSON(object []byte, depth int) Severity {
	var found levelFinder
	start := len(l.room)
	members, _ := record.JSONMembers(object, &l.room, func(key, value record.Value) bool {
		name, _ := key.Text()
		return found.see(name, value)
	})
	level := l.conclude(&found, members, depth)
	l.room = l.room[:start]
	return level
}
