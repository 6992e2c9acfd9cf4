// Package kubernetes does to records what Fluent Bit's kubernetes filter does without an API server:
// it merges the JSON in log, and adds the names that the tag has.
package kubernetes

import (
	"bytes"
	"cmp"

	"github.com/dlclark/regexp2/v2"
	"github.com/tinylib/msgp/msgp"

	"weir/cmd/weir/internal/logfile"
	"weir/pkg/record"
)

const (
	defaultPrefix = "kube.var.log.containers."
	defaultNames  = `(?<pod_name>[a-z0-9][-a-z0-9.]*)_(?<namespace_name>[^_]+)_(?<container_name>.+)-(?<docker_id>[a-z0-9]{64})\.log$`
)

// Settings is the filter's options.
type Settings struct {
	// TagPrefix and Names are kube_tag_prefix and the regex of regex_parser. Each may be empty.
	TagPrefix, Names             string
	MergeLog, KeepLog, TrimMerge bool
	MergeKey                     string
	// MergeParser takes the place of JSON, if it is set.
	MergeParser *logfile.Parser
	// Unfit is told of each tag that has no names. Its records stay as they are.
	Unfit func(tag string)
}

// Filter is one instance.
type Filter struct {
	Settings
	names        *regexp2.Regexp
	byTag        map[string]record.Value
	reader       *record.Reader
	chunk, taken []byte
}

// New returns a filter.
func New(settings Settings) (*Filter, error) {
	names, err := logfile.CompileRegex(cmp.Or(settings.Names, defaultNames))
	return &Filter{Settings: settings, names: names, byTag: map[string]record.Value{}, reader: record.NewReader(nil)}, err
}

// Apply returns the chunk that goes on, which is valid until the next call.
func (f *Filter) Apply(tag, chunk []byte) []byte {
	names, known := f.byTag[string(tag)]
	if !known {
		names = f.namesIn(string(tag))
		f.byTag[string(tag)] = names
	}
	if names == nil {
		return chunk
	}
	f.chunk = record.Reuse(f.chunk)
	f.reader.Records(tag, chunk, func(r *record.Record) {
		if r.Malformed != nil {
			f.chunk = append(f.chunk, r.Raw...)
		} else {
			f.chunk = f.appendRecord(f.chunk, r, names)
		}
	})
	return f.chunk
}

// namesIn cuts off as much as the prefix is long, whatever the tag has there, as Fluent Bit does.
func (f *Filter) namesIn(tag string) record.Value {
	found := logfile.Captures(f.names, tag[min(len(tag), len(cmp.Or(f.TagPrefix, defaultPrefix))):])
	if found == nil {
		f.Unfit(tag)
		return nil
	}
	names, fields := logfile.BeginMap(nil)
	for _, name := range []string{"pod_name", "namespace_name", "container_name", "docker_id"} {
		if found[name] != "" {
			names = msgp.AppendString(fields.Key(names, name), found[name])
		}
	}
	return names
}

func (f *Filter) appendRecord(dst []byte, r *record.Record, names record.Value) []byte {
	merged, at := f.parse(r.Body().Member("log"))
	dst, fields := logfile.BeginMap(logfile.AppendHeader(dst, cmp.Or(at, r.Timestamp())))
	for key, value := range r.Body().Pairs() {
		if merged == nil || f.KeepLog || !key.Is("log") {
			dst = fields.Put(dst, key, value)
		}
	}
	into := fields
	if f.MergeKey != "" && logfile.MapSize(merged) > 0 {
		dst, into = logfile.BeginMap(fields.Key(dst, f.MergeKey))
	}
	for key, value := range merged.Pairs() {
		if text, isText := value.Text(); isText && f.TrimMerge {
			name, _ := key.Text()
			dst = msgp.AppendStringFromBytes(into.Key(dst, record.View(name)), trimLineEnds(text))
		} else {
			dst = into.Put(dst, key, value)
		}
	}
	return append(fields.Key(dst, "kubernetes"), names...)
}

// parse returns the fields to merge, or nil, and the time that they have, or 0.
func (f *Filter) parse(log record.Value) (merged record.Value, at int64) {
	text, isText := log.Text()
	var fits bool
	switch f.taken = record.Reuse(f.taken); {
	case f.MergeLog && log.Kind() == record.Map:
		return log, 0
	case !f.MergeLog || !isText:
		return nil, 0
	case f.MergeParser == nil:
		return logfile.ParseObject(text, &f.taken), 0
	}
	if f.taken, at, fits = f.MergeParser.Append(f.taken, text); !fits {
		return nil, 0
	}
	return f.taken, at
}

// trimLineEnds removes line feeds from the end, and also \n and \r that are spelled out.
func trimLineEnds(text []byte) []byte {
	for before := 0; len(text) > 1 && len(text) != before; {
		before = len(text)
		for _, end := range [...]string{"\n", `\n`, `\r`} {
			text = bytes.TrimSuffix(text, []byte(end))
		}
	}
	return text
}
