// Package changes passes a record only if a field's value differs from the last one of its tag.
package changes

import (
	"bytes"
	"time"

	"weir/pkg/config"
	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Definition is the changes operator.
var Definition = operator.Define(operator.Definition{
	Name:        "changes",
	Summary:     "Passes a record when a field changes.",
	NewSettings: func(fields *record.Fields) operator.Settings { return &settings{fields: fields} },
})

type settings struct {
	fields *record.Fields
	watch  *record.Field
}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "watch", Required: true, AffectsState: true, Value: config.Field(&s.watch, s.fields), Help: "The field to compare."},
	}
}

func (s *settings) Check(*config.Given) (operator.Traits, error) {
	return operator.Traits{InPlace: true, NeedsOrder: true}, nil
}

func (s *settings) Build(env operator.Env) operator.Operator {
	return &watcher{settings: s, tags: keyed.NewTable[struct{}](env.Budget)}
}

// watcher keeps each tag's last value in the Data of its entry.
type watcher struct {
	*settings
	tags *keyed.Table[struct{}]
}

func (w *watcher) Process(now operator.Now, r *record.Record, _ operator.Emitter) operator.Fate {
	value := r.Get(w.watch)
	if value == nil {
		return operator.Unused
	}
	last := w.tags.Find(r.Tag)
	if last == nil {
		last = w.tags.Insert(r.Tag, now.Monotonic)
	}
	w.tags.Touch(last, now.Monotonic)
	if bytes.Equal(last.Data, value) {
		return operator.Dropped
	}
	last.Data = last.Data[:0]
	w.tags.Append(last, value)
	return operator.Passed
}

// Evict forgets a tag, whose next record then passes.
func (w *watcher) Evict(_ operator.Now, out operator.Emitter) bool {
	oldest := w.tags.LeastUsed()
	if oldest != nil {
		w.tags.Remove(oldest)
		out.Evicted()
	}
	return oldest != nil
}

func (w *watcher) State(_ operator.Now, codec *keyed.Codec) {
	w.tags.State(codec, func(*keyed.Entry[struct{}]) {})
}

// It holds no records, so nothing is ever due, and a stop releases nothing.

func (w *watcher) Due(operator.Now) time.Duration            { return keyed.Never }
func (w *watcher) Expire(operator.Now, operator.Emitter)     {}
func (w *watcher) Drain(operator.Now, operator.Emitter) bool { return false }
