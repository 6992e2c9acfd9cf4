package record

// search follows paths through values.
type search struct {
	// A path leads into text that is a JSON object if there is a record to keep the object, or else room for it.
	record *Record
	room   *[]byte
	wanted *nameSet // the members of such an object that room needs, or nil for all
	// intoLists makes a key look into each item of a list. It too needs room, or a record and the field that is sought.
	intoLists bool
	field     *Field
	// repeated says that a key on the way occurred twice. The last one wins, as it
	// does for Fluent Bit's own record accessor.
	repeated bool
}

func (r *Record) searchFor(f *Field) search {
	return search{record: r, field: f, intoLists: f.IntoLists}
}

// find returns the value at the path, or nil if it is missing or null.
func (s *search) find(from Value, path Path) Value {
	switch {
	case from.Kind() == Missing:
		return nil
	case len(path) == 0:
		return from
	case path[0].Index == 0 && s.intoLists && from.Kind() != Array: // one value serves as a list of one
		return s.find(from, path[1:])
	case path[0].Index >= 0:
		return s.find(from.Item(path[0].Index), path[1:])
	}
	return s.findKey(from, path[0].Key, path[0].Dotted, path[1:])
}

// findKey tries the whole key first and then, if it is dotted, ever shorter starts of it.
func (s *search) findKey(from Value, key string, dotted bool, rest Path) Value {
	if from.Kind() == Text {
		from = s.jsonObject(from)
	} else if s.intoLists && from.Kind() == Array {
		return s.findInItems(from, key, dotted, rest)
	}
	for longest := len(key); longest >= 0; {
		value, length := s.longestStart(from, key, longest, dotted)
		switch {
		case value == nil:
			return nil
		case length == len(key):
			value = s.find(value, rest)
		default:
			value = s.findKey(value, key[length+1:], true, rest)
		}
		if value != nil {
			return value
		}
		longest = length - 1
	}
	return nil
}

func (s *search) jsonObject(text Value) Value {
	switch {
	case s.record != nil:
		return s.record.jsonObject(text)
	case s.room == nil:
		return nil
	}
	line, _ := text.Text()
	start := len(*s.room)
	*s.room = appendJSONObject(*s.room, line, s.wanted)
	return (*s.room)[start:]
}

// longestStart finds the map's longest name, of at most longest bytes, that is
// the key or, if the key is dotted, its start up to a dot.
func (s *search) longestStart(from Value, key string, longest int, dotted bool) (found Value, length int) {
	if from.Kind() != Map {
		return nil, 0
	}
	at, items := head(from, 0)
	for ; items > 0; items -= 2 {
		valueAt := skipValue(from, at)
		name, isText := from[at:valueAt].Text()
		at = from.endOfItem(valueAt, items == 2)
		n := len(name)
		if n > longest || n < length || !isText || n < len(key) && (!dotted || key[n] != '.') || string(name) != key[:n] {
			continue
		}
		s.repeated = s.repeated || found != nil && n == length
		found, length = from[valueAt:at], n
	}
	return found, length
}

// Member returns the value of exactly this key of a map, or nil.
func (v Value) Member(key string) Value {
	var plain search
	value, _ := plain.longestStart(v, key, len(key), false)
	return value
}

// Len returns how many items an array has, and 0 for any other value.
func (v Value) Len() int {
	if v.Kind() != Array {
		return 0
	}
	_, items := head(v, 0)
	return items
}

// Item returns an array's item, or nil.
func (v Value) Item(index int) Value {
	for item := range v.Items() {
		if index == 0 {
			return item
		}
		index--
	}
	return nil
}
