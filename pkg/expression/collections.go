package expression

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"
	"unsafe"

	"weir/pkg/record"
)

// visit moves the loop on to an item, and returns the predicate's value for it. Without a predicate, that is the item.
func (c *call) visit(item value) value {
	if c.loop.eval == nil {
		return item
	}
	c.loop.item, c.loop.index.bits = item, c.loop.index.bits+1
	return c.loop.eval()
}

// passes is visit for a test. What that has made is freed, so that a long list needs no more memory than one item.
func (c *call) passes(item value) (truth bool) {
	if c.loop.holds == nil {
		truth, _ = c.asTest(item)
		return truth
	}
	used, bytes, pinned := len(c.room), c.bytes, c.pinned
	c.loop.item, c.loop.index.bits = item, c.loop.index.bits+1
	if truth = c.loop.holds(); c.pinned == pinned {
		c.room, c.bytes = c.room[:used], bytes
	}
	return truth
}

// count counts the items that pass, or those that do not, up to a most.
func (c *call) count(from value, passing bool, most int) (count int) {
	for item := range c.items(from) {
		if c.passes(item) == passing {
			count++
		}
		if count == most {
			break
		}
	}
	return count
}

func (c *call) find(from value, last bool) (found, index value) {
	for item := range c.items(from) {
		if c.passes(item) {
			if found, index = item, c.loop.index; !last {
				break
			}
		}
	}
	return found, index
}

func (m *machine) filter(from value, keeps func(value) bool) value {
	kept := m.newList()
	for item := range m.items(from) {
		if keeps(item) {
			kept.add(item)
		}
	}
	return kept.finish()
}

func (c *call) mapped(from value) value {
	results := c.newList()
	for item := range c.items(from) {
		results.add(c.visit(item))
	}
	return results.finish()
}

func (c *call) reduce(a []value) value {
	started := len(a) > 1
	c.loop.acc = optional(a, 1, value{})
	for item := range c.items(a[0]) {
		if started {
			c.loop.acc = c.visit(item)
		} else {
			c.loop.acc, c.loop.index, started = item, intOf(0), true
		}
	}
	return c.loop.acc
}

// valueSize is the memory of a value in a Go slice or map.
const valueSize = int(unsafe.Sizeof(value{}))

func (c *call) groupBy(a []value) value {
	groups := map[string][]value{}
	for item := range c.items(a[0]) {
		c.need(2 * valueSize * a[0].length())
		key := c.display(c.visit(item), c.scales[1])
		groups[key] = append(groups[key], item)
	}
	return c.ofGo(groups)
}

// sort is sort and sortBy.
func (c *call) sort(a []value) value {
	type entry struct{ key, item value }
	s, order := c.scales[0], optional(a, 1, textOf("asc"))
	if c.loop.eval != nil {
		s = c.scales[len(a)]
	}
	c.need(2 * valueSize * a[0].length())
	entries := make([]entry, 0, a[0].length())
	for item := range c.items(a[0]) {
		entries = append(entries, entry{c.visit(item), item})
	}
	slices.SortStableFunc(entries, func(x, y entry) int {
		if order.data == "desc" {
			x, y = y, x
		}
		return c.order(s, x.key, y.key)
	})
	sorted := c.newList()
	for _, e := range entries {
		sorted.add(e.item)
	}
	return c.unless(order != textOf("asc") && order != textOf("desc"), sorted.finish())
}

// order is compare for values that must all have a place. A missing one is the least, and other text goes
// where it would by its letters: before the numbers, or after.
func (c *call) order(s scale, a, b value) int {
	c.spend(bytesPerStep + len(a.data) + len(b.data))
	group := func(v value) int {
		c.failed = c.failed || v.kind != text && v.kind != missing && !v.isNumber()
		if s.has(v) {
			return 0
		} else if v.kind == missing {
			return -2
		} else if v.data < "0" || s == severities {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(group(a), group(b)), [...]int{less: -1, greater: 1}[s.compare(a, b)])
}

func (c *call) uniq(a []value) value {
	seen := map[value]bool{}
	return c.filter(a[0], func(item value) bool {
		c.spend(goCost / 4)
		c.need(2 * valueSize * len(seen))
		before := len(seen)
		seen[c.identity(item)] = true
		return len(seen) > before
	})
}

// slice takes items of a list, or bytes of a text. A negative place counts from the end.
func (c *call) slice(from value, start, end int) value {
	letters, isText := c.asText(from)
	length, index := from.length(), -1
	if isText {
		length = len(letters.data)
	}
	place := func(at int) int {
		if at < 0 {
			at += length
		}
		return max(0, min(at, length))
	}
	if start, end = min(place(start), place(end)), place(end); isText {
		return textOf(letters.data[start:end])
	}
	return c.unless(from.kind != list, c.filter(from, func(value) bool { index++; return start <= index && index < end }))
}

func (c *call) size(a []value) value {
	if letters, ok := c.asText(a[0]); ok {
		return intOf(utf8.RuneCountInString(letters.data))
	} else if a[0].kind != object {
		return c.unless(a[0].kind != list, intOf(a[0].length()))
	}
	count := 0
	for range c.members(a[0]) {
		count++
	}
	return intOf(count)
}

// member is a[b], where b is no literal.
func (c *call) member(a []value) value {
	switch a[1].kind {
	case text:
		return c.follow(a[0], record.Path{record.KeyStep(a[1].data)})
	case integer:
		return c.item(a[0], a[1].int())
	}
	return value{}
}

// ofMembers returns a function that makes a list of a map, in the order of the keys.
func ofMembers(itemOf func(key string, member any) any) function {
	return function{takes: "map", body: func(c *call, a []value) value {
		members, items := c.goValue(a[0], plain, 0).(map[string]any), []any{}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			items = append(items, itemOf(key, members[key]))
		}
		return c.ofGo(items)
	}}
}
