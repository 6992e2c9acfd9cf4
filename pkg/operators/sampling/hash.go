package sampling

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/record"
)

// randomRange is the number of values of OpenTelemetry's 56 bits of randomness.
const randomRange = 1 << 56

// requestID returns the text of the record's hash_key, or nil if it has none that names a request.
func (s *sampler) requestID(r *record.Record) []byte {
	if s.hashKey == nil {
		return nil
	}
	id := r.Get(s.hashKey).TextOr(&s.text)
	if len(id) == 0 || string(id) == "-" {
		return nil
	}
	return id
}

// hashPasses reports whether R ≥ 2^56 × (1 − 1/interval). Every node must
// agree on this, in every release.
func hashPasses(id []byte, interval int) bool {
	return randomness(id)%randomRange >= randomRange-randomRange/uint64(interval)
}

// randomness is the end of a trace id, as in OpenTelemetry's consistent sampling, or else a hash.
func randomness(id []byte) uint64 {
	var traceID [16]byte
	if len(id) == hex.EncodedLen(len(traceID)) {
		if _, err := hex.Decode(traceID[:], id); err == nil {
			return binary.BigEndian.Uint64(traceID[8:])
		}
	}
	return xxhash.Sum64(id)
}
