// Package recordtest builds msgpack as strings, for tests that join and cut it byte by byte.
package recordtest

import (
	"strings"

	"weir/pkg/operator/operatortest"
	"weir/pkg/record"
)

// Header starts an entry at second 1, with no metadata.
const Header = "\x92\x92\xd7\x00\x00\x00\x00\x01\x00\x00\x00\x00\x80"

// GroupEnd is the entry that closes an OpenTelemetry group.
const GroupEnd = "\x92\x92\xd7\x00\xff\xff\xff\xfe\x00\x00\x00\x00\x80\x80"

// GroupStart returns the entry that opens an OpenTelemetry group with the given JSON attributes.
func GroupStart(attributes string) string {
	return "\x92\x92\xd7\x00\xff\xff\xff\xff\x00\x00\x00\x00\x80" + Pack(attributes)
}

// Pack returns JSON as msgpack. It panics at anything else.
func Pack(json string) string {
	return string(operatortest.Pack(json))
}

// Entries returns an entry at second 1 for each JSON body.
func Entries(bodies ...string) string {
	var chunk strings.Builder
	for _, body := range bodies {
		chunk.WriteString(Header + Pack(body))
	}
	return chunk.String()
}

// Nested returns a msgpack body, {"a":[[…1…]]}, of the given depth.
func Nested(depth int) string { return "\x81\xa1a" + strings.Repeat("\x91", depth-1) + "\x01" }

// First returns the first record of a chunk, with the tag "app".
func First(fields *record.Fields, chunk string) *record.Record {
	reader := record.NewReader(fields)
	reader.Reset([]byte("app"), []byte(chunk))
	reader.Read()
	return reader.Record(0)
}

// AccessLog is a typical parsed record, of about 300 bytes as msgpack.
const AccessLog = `{"host":"192.0.2.17","user":"-","method":"GET","path":"/shop/cart/items/4711?currency=EUR",` +
	`"status":"503","size":18234,"duration":0.231,"referer":"https://example.com/shop/",` +
	`"agent":"Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0","level":"error",` +
	`"kubernetes":{"namespace_name":"shop","pod_name":"cart-5d9c7"}}`
