package operator

import (
	"weir/pkg/config"
	"weir/pkg/record"
)

// Routing is the aggregate and tag options of the operators that put whole records in their results.
type Routing struct {
	Tag       record.TagTemplate
	aggregate string
}

// AggregateOption returns the aggregate option.
func (r *Routing) AggregateOption() config.Option {
	return config.Option{
		Name: "aggregate", Default: "tag", AffectsState: true, Value: config.Choice(&r.aggregate, "tag", "all"),
		Help: "With `tag`, records of different tags are never grouped together. `all` groups across tags, and needs the option `tag`.",
	}
}

// AcrossTags reports whether a group may have records of several tags.
func (r *Routing) AcrossTags() bool { return r.aggregate == "all" }

// Check refuses settings that would send one tag's records to another tag's output.
func (r *Routing) Check(given *config.Given) error {
	if r.aggregate == "all" && !r.Tag.IsSet() {
		return given.Errorf("aggregate", "a result would mix records of several tags; set tag to say where results go")
	}
	return nil
}

// AppendKey appends the key of the record's group. missing is the index of the
// first field that the record lacks or has no value in, or -1.
func (r *Routing) AppendKey(key []byte, rec *record.Record, fields []*record.Field) (_ []byte, missing int) {
	if r.aggregate == "tag" {
		key = record.AppendTagKey(key, rec.Tag)
	}
	return rec.AppendIdentifiers(key, fields)
}
