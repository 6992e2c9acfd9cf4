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

// hasher is the state of sampling by hash.
type hasher struct {
	upstream  upstream
	audit     hashAudit
	text, key []byte
}

// requestID returns the record's hash_key in its usual spelling, or nil if it has none that names a request.
func (s *sampler) requestID(c *candidate) []byte {
	if s.hashKey == nil {
		return nil
	}
	h := &s.hasher
	id := traceIDOr(c.r.Get(s.hashKey).TextOr(&h.text))
	if record.IsPlaceholder(id) || string(id) == "0" {
		s.noteLacked(c, true)
		return nil
	}
	return respell(&h.key, id)
}

// hashOne decides on a record by its id alone.
func (s *sampler) hashOne(c *candidate, id []byte) verdict {
	h, chosen := &s.hasher, randomnessOf(id).passesAt(c.interval)
	s.audit(id)
	h.audit.decided(1, chosen)
	h.upstream.observe(id, c.weight, c.interval)
	if c.why = byHash; !chosen {
		return drops
	}
	c.weight = h.upstream.weigh(c.weight, c.interval)
	return passes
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

// respell returns one spelling for all the common ones of an id: 16 or 32 hex digits in lower case. Any other text stays as it is.
func respell(scratch *[]byte, id []byte) []byte {
	const short, uuidLength, zeros = traceIDDigits / 2, 36, "0000000000000000"
	digits := (*scratch)[:0]
	switch len(id) {
	case short, traceIDDigits:
		digits = append(digits, id...)
	case traceIDDigits - 1:
		digits = append(append(digits, '0'), id...)
	case uuidLength: // versions 4 and 7 end in random bits
		if id[8] != '-' || id[13] != '-' || id[18] != '-' || id[23] != '-' || id[14] != '4' && id[14] != '7' {
			return id
		}
		digits = append(append(append(append(append(digits, id[:8]...), id[9:13]...), id[14:18]...), id[19:23]...), id[24:]...)
	default:
		return id
	}
	*scratch = digits
	for i, c := range digits {
		if digits[i] = lowerHex[c]; digits[i] == 0 {
			return id
		}
	}
	if len(digits) == traceIDDigits && string(digits[:short]) == zeros {
		return digits[short:] // such ids are often not random, and so are hashed
	}
	return digits
}

// lowerHex has each hex digit in lower case, and 0 for any other byte.
var lowerHex = func() (table [256]byte) {
	for _, c := range []byte("0123456789abcdefABCDEF") {
		table[c] = c | 0x20
	}
	return table
}()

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

func (r randomness) passesAt(interval float64) bool {
	if whole := int64(interval); float64(whole) == interval {
		return r.largestInterval() >= whole
	}
	return float64(randomRange-r)*interval <= randomRange
}
