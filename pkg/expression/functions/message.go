package functions

import "weir/pkg/record"

// LineReader reads what a record says: its message, its severity, and the pattern of a text. The zero value is ready.
// It is not safe for concurrent use. What a method returns borrows from the record or from the reader, and is
// valid until that method is next called.
type LineReader struct {
	message, pattern, decoded []byte
	places                    [][]byte
	// room is where a severity or fields are taken apart.
	room []byte
}

// MessageRank orders the usual names of a message. It is 0 for any other.
func MessageRank(name []byte) int {
	switch string(name) {
	case "log":
		return 5
	case "message":
		return 4
	case "msg":
		return 3
	case "MESSAGE":
		return 2
	case "body":
		return 1
	}
	return 0
}

// messageFinder is shown the members of a map, and finds the message. A map is none, as log is in Elastic's schema.
type messageFinder struct {
	name    []byte
	message record.Value
	rank    int
}

func (f *messageFinder) see(name []byte, value record.Value) {
	if rank := MessageRank(name); rank > f.rank && value.Kind() != record.Missing && value.Kind() != record.Map {
		f.name, f.message, f.rank = name, value, rank
	}
}

// MessageField returns the record's message, and its top-level name if it has one of the usual names. That is the
// field record.Fields.MessageKey or, without one, the first of log, message, msg, MESSAGE and body. It is nil if the record has none.
func MessageField(r *record.Record) (name []byte, message record.Value) {
	if key := r.MessageKey(); key != nil {
		return nil, r.Get(key)
	}
	var found messageFinder
	for _, member := range r.Members() {
		found.see(member.Name, member.Value)
	}
	return found.name, found.message
}

// Message returns the text of the record's MessageField. Without one, it is the whole record, as key="value" pairs,
// but for the map kubernetes, which says where the record came from.
func (l *LineReader) Message(r *record.Record) []byte {
	_, message := MessageField(r)
	if text, ok := message.Text(); ok {
		return text
	}
	if message == nil {
		message = r.Body()
	}
	l.message = appendSpelled(record.Reuse(l.message), message)
	if message.Kind() == record.Map {
		return l.message[1 : len(l.message)-1]
	}
	return l.message
}

func isSource(name []byte) bool { return string(name) == "kubernetes" }

// appendSpelled writes a value for a pattern, and so escapes nothing.
func appendSpelled(dst []byte, v record.Value) []byte {
	separator := ""
	switch v.Kind() {
	case record.Text:
		return append(v.AppendText(append(dst, '"')), '"')
	case record.Array:
		dst = append(dst, '[')
		for item := range v.Items() {
			dst, separator = appendSpelled(append(dst, separator...), item), " "
		}
		return append(dst, ']')
	case record.Map:
		dst = append(dst, '{')
		for key, value := range v.Pairs() {
			if name, _ := key.Text(); !isSource(name) {
				dst, separator = appendSpelled(append(key.AppendText(append(dst, separator...)), '='), value), " "
			}
		}
		return append(dst, '}')
	case record.Extension:
		return append(dst, '0') // a time, which is to be masked
	}
	return v.AppendText(dst)
}
