package configtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// line is a record as an input makes it, of one line or several.
type line struct {
	record.Entry
	from *source
	file string
	// stamped is true if it has no time but that of its arrival.
	stamped bool
	// at is when it arrives, in Unix nanoseconds.
	at int64
	// undropped is its way through the pipeline had nothing dropped it, and trail the way that it took.
	undropped, trail *sighting
}

const (
	jsonParser = "weir_test_json"
	pathKey    = "weir_test_path"
)

// read has Fluent Bit's tail input turn a source's files into records, and returns them with its warnings.
func (f *FluentBit) read(ctx context.Context, s *Suite, from *source) (lines []*line, problems []string, err error) {
	p, err := prepare()
	if err != nil {
		return nil, nil, err
	}
	defer p.close()
	options, prefix := from.tailOptions()
	paths := map[string]string{}
	for _, file := range from.files {
		// A relative path gives the same tag as one from the root.
		name := filepath.Join("/", file.path)[1:]
		paths[prefix+name] = file.path
		err = errors.Join(err, os.MkdirAll(filepath.Dir(p.path("root/"+name)), 0o700), os.WriteFile(p.path("root/"+name), file.content, 0o600))
		options = options.without("path").with("path", prefix+strings.Repeat("*/", strings.Count(name, "/"))+"*")
	}
	document, documentErr := s.config.document([]section{options}, nil, []section{nullOutput.with("match", "*")})
	began := time.Now()
	if err = cmp.Or(err, documentErr); err == nil {
		err = p.start(ctx, f, s, document, p.path("root"), []string{tapPlugin})
	}
	if err == nil {
		err = p.await(0)
	}
	if err != nil {
		return nil, nil, err
	}
	events, err := p.Read()
	key := options.value("path_key")
	for _, e := range events {
		for _, entry := range entriesOf(e.Tag, e.Chunk) {
			stamp := time.Unix(0, entry.Timestamp())
			l := &line{Entry: entry, from: from, file: paths[textOf(entry.Body().Member(key))], stamped: !stamp.Before(began) && !stamp.After(time.Now())}
			l.restorePath(key)
			lines = append(lines, l)
		}
	}
	return lines, p.problems(), err
}

// tailOptions returns those of an input that reads the source's files to their end. prefix goes before their paths.
func (from *source) tailOptions() (options section, prefix string) {
	in := from.input
	options = in.options.only(readingKeys...)
	if in.name != "tail" {
		options = section{}.with("buffer_max_size", "64M")
		if parser := in.options.value("parser"); parser != "" || !strings.EqualFold(in.options.value("format"), "none") {
			options = options.with("parser", cmp.Or(parser, jsonParser))
		}
	}
	regex := options.value("tag_regex")
	options = options.without("tag_regex")
	if regex != "" && from.tag == "" {
		options, prefix = options.with("tag_regex", afterDot(regex, filepath.IsAbs(from.files[0].path))), "./"
	}
	tag := cmp.Or(from.tag, in.options.value("tag"), in.instance)
	if in.name != "tail" {
		tag = strings.ReplaceAll(tag, "*", "")
	}
	if options.value("path_key") == "" {
		options = options.with("path_key", pathKey)
	}
	own := section{}.with("name", "tail").with("tag", tag).with("read_from_head", "on").with("exit_on_eof", "on").with("inotify_watcher", "off")
	return append(own, options...).withProcessors([]section{tapAt(tapPlugin, "0")}), prefix
}

var slashed = regexp.MustCompile(`^/(.*)/([imx]*)$`)

// afterDot makes a tag_regex fit a path that has ./ before it as it fits the path itself.
func afterDot(regex string, isAbsolute bool) string {
	if parts := slashed.FindStringSubmatch(regex); parts != nil {
		regex = parts[1]
		if parts[2] != "" {
			return afterDot("(?"+parts[2]+")"+regex, isAbsolute)
		}
	}
	start := `(?<=\A\./)`
	if isAbsolute {
		start = `(?<=\A\.)`
	}
	return start + ".*?(?:" + anchor.ReplaceAllString(regex, "${1}"+start) + ")"
}

var anchor = regexp.MustCompile(`(^|[^\[\\])(?:\^|\\A)`)

// restorePath takes out the field that told the files apart or, if the input has a path_key, gives it the path of the case.
func (l *line) restorePath(key string) {
	var pairs []byte
	var count uint32
	for name, value := range l.Body().Pairs() {
		if name.Is(pathKey) {
			continue
		} else if name.Is(key) && l.file != "" {
			value = msgp.AppendString(nil, l.file)
		}
		pairs, count = append(append(pairs, name...), value...), count+1
	}
	// The size of a record counts toward a budget, so its map keeps the width of its header.
	header := msgp.AppendMapHeader(nil, count)
	if l.Body()[0] == 0xdf {
		header = binary.BigEndian.AppendUint32([]byte{0xdf}, count)
	}
	l.Raw = slices.Concat(l.Header(), header, pairs)
}

// stamp sets the time of a line that has none of its own.
func (l *line) stamp(at int64) {
	if l.at = at; l.stamped {
		stamp, _ := l.Stamp()
		fresh := record.Entry{Raw: record.AppendHeader(nil, at)}
		fresh.BodyAt = len(fresh.Raw)
		value, _ := fresh.Stamp()
		l.Raw = bytes.Replace(l.Raw, stamp, value, 1)
	}
}

func entriesOf(tag, chunk []byte) (entries []record.Entry) {
	record.NewReader(nil).Records(tag, chunk, func(r *record.Record) {
		if r.Malformed == nil {
			entries = append(entries, r.Entry)
		}
	})
	return entries
}
