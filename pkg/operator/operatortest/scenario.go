package operatortest

import (
	"fmt"
	"strconv"
	"time"

	"pgregory.net/rapid"
)

// Options draws an instance's options.
type Options struct {
	T *rapid.T
	// Replay asks for options under which results depend on event times alone.
	Replay  bool
	text    string
	limited bool
}

// Set gives an option.
func (o *Options) Set(name string, value any) { o.text += fmt.Sprintf("%s %v; ", name, value) }

// Maybe gives the option in half of the cases, and says whether it did.
func (o *Options) Maybe(name string, value any) bool {
	given := rapid.Bool().Draw(o.T, name)
	if given {
		o.Set(name, value)
	}
	return given
}

// Pick gives an option one of the values. The zero value leaves it out.
func Pick[V comparable](o *Options, name string, values ...V) V {
	var zero V
	value := rapid.SampledFrom(values).Draw(o.T, name)
	if value != zero {
		o.Set(name, value)
	}
	return value
}

// MaxKeys draws a limit that scenarios reach, or the default.
func (o *Options) MaxKeys() int {
	if !o.Replay {
		if limit := Pick(o, "max_keys", 0, 0, 1, 2, 4); limit > 0 {
			o.limited = true
			return limit
		}
	}
	return 100000
}

// Choices is the JSON values that a field of a scenario's records may have. "" leaves it out.
type Choices struct {
	Name   string
	Values []string
}

// Keys is a field whose values make few keys, one of them in three spellings.
func Keys(name string) Choices {
	return Choices{name, []string{`7`, `7`, `"7"`, `7.0`, `"007"`, `"007"`, `"007"`, `"x"`, `null`, ``, `"-"`, `"` + zeroID + `"`}}
}

// Pods is the map of the kubernetes filter.
var Pods = Choices{"kubernetes", []string{``, ``, `{"pod_name":"a"}`, `{"pod_name":"a"}`, `{"pod_name":"b"}`}}

// Key draws the name of a field to group by: k, or a computed field that falls back on another.
func (o *Options) Key() string {
	if o.Maybe("field1", computedKey+" k ?? other") {
		return computedKey
	}
	return "k"
}

// Scenario is what is particular to an operator in a drawn case.
type Scenario struct {
	Model  Model
	Fields []Choices
	// Once says that each record is to come out exactly once, alone or in a result.
	Once bool
	// Linger is how long a live stream goes on in silence, to give the results of a replay.
	Linger time.Duration
	// Patient says that a group which is due may go on while the host has no room, and so give other results.
	Patient bool
}

// step is a record, and what may happen before it.
type step struct {
	Input
	cut, restart, blocked bool
}

var (
	pauses = []time.Duration{0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 5, 6, 20, 60, 601}
	skews  = []time.Duration{0, 0, 0, 0, 0, 0, 0, 0, -1, 1, -3, 3, -6, 6, -40, 40}
)

// drawSteps draws records, and the shared options that go with them. Each has its own id.
func drawSteps(o *Options, fields []Choices, timeField bool) []step {
	hasCondition := o.Maybe("condition", "skip != true")
	if timeField {
		o.Set("time_field", "t")
	}
	fields = append(fields, Choices{"skip", []string{"", "", "", "", "", "true"}}, Choices{"other", []string{``, `7`, `"x"`}})
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) (s step) {
		s.Tag = rapid.SampledFrom([]string{"in.a", "in.a", "in.a", "a", "b"}).Draw(t, "tag")
		s.Arrived = rapid.SampledFrom(pauses).Draw(t, "pause") * time.Second
		if !o.Replay {
			s.EventTime = rapid.SampledFrom(skews).Draw(t, "skew") * time.Second
			s.cut, s.restart = rapid.IntRange(0, 4).Draw(t, "cut") == 3, rapid.IntRange(0, 9).Draw(t, "restart") == 7
			s.blocked = rapid.IntRange(0, 5).Draw(t, "blocked") > 0
		}
		for _, field := range fields {
			if value := rapid.SampledFrom(field.Values).Draw(t, field.Name); value != "" {
				s.Object = append(s.Object, Field{field.Name, value})
			}
		}
		return s
	}), rapid.SampledFrom([]int{1, 20, 40}).Draw(o.T, "fewest"), 80).Draw(o.T, "steps")
	var now time.Duration
	for i := range steps {
		s := &steps[i]
		now += s.Arrived
		s.Arrived, s.EventTime, s.Excluded = now, now+s.EventTime, hasCondition && s.Get("skip") != ""
		s.Object, s.Stamp = s.With("id", idOf(i)), s.EventTime
		s.TimeField = timeField
		if timeField {
			s.Object, s.Stamp = s.With("t", Epoch.Add(s.EventTime).UnixMilli()), time.Duration(i)*time.Hour
		}
	}
	return steps
}

func idOf(place int) string { return strconv.Quote("r" + strconv.Itoa(place)) }
