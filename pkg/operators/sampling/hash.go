package sampling

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/record"
)

// randomRange is the number of values of OpenTelemetry's 56 bits of randomness.
const randomRange = 1 << 56

// traceIDDigits is the length of a trace id in hex.
const traceIDDigits = 32

// requestID returns the text of the record's hash_key, or nil if it has none that names a request.
func (s *sampler) requestID(r *record.Record) []byte {
	if s.hashKey == nil {
		return nil
	}
	id := traceIDOr(r.Get(s.hashKey).TextOr(&s.text))
	if record.IsPlaceholder(id) || string(id) == "0" {
		return nil
	}
	return id
}

// traceIDOr returns the trace id of a W3C traceparent, and any other text as it is.
// A traceparent is version-trace-span-flags, to which versions after 00 may add.
func traceIDOr(text []byte) []byte {
	const traceAt, spanAt, flagsAt, length = 3, 36, 53, 55
	if len(text) < length {
		return text
	}
	p := bytes.TrimSpace(text)
	if len(p) < length || len(p) > length && p[length] != '-' || p[traceAt-1] != '-' || p[spanAt-1] != '-' || p[flagsAt-1] != '-' {
		return text
	}
	var decoded [traceIDDigits / 2]byte
	for _, digits := range [...][]byte{p[:traceAt-1], p[traceAt : spanAt-1], p[spanAt : flagsAt-1], p[flagsAt:length]} {
		if _, err := hex.Decode(decoded[:], digits); err != nil {
			return text
		}
	}
	return p[traceAt : spanAt-1]
}

// decodeTraceID reports whether the text is a trace id.
func decodeTraceID(text []byte) (traceID [traceIDDigits / 2]byte, ok bool) {
	if len(text) != traceIDDigits {
		return traceID, false
	}
	_, err := hex.Decode(traceID[:], text)
	return traceID, err == nil
}

// appendRequestKey appends an id, in lower case if it is a trace id, so that its spellings are one request.
func appendRequestKey(key, id []byte) []byte {
	if traceID, ok := decodeTraceID(id); ok {
		return hex.AppendEncode(key, traceID[:])
	}
	return append(key, id...)
}

// randomness is the end of a trace id, as in OpenTelemetry's consistent sampling, or else a hash.
// Every node must agree on it, in every release.
type randomness uint64

func randomnessOf(id []byte) randomness {
	if traceID, ok := decodeTraceID(id); ok {
		return randomness(binary.BigEndian.Uint64(traceID[8:]) % randomRange)
	}
	return randomness(xxhash.Sum64(id) % randomRange)
}

// largestInterval is the largest N for which R ≥ 2^56 × (1 − 1/N), and so at which the id passes.
func (r randomness) largestInterval() int64 { return int64(randomRange / (randomRange - r)) }

func (s *sampler) hashPasses(id []byte) bool {
	return randomnessOf(id).largestInterval() >= int64(s.interval)
}
