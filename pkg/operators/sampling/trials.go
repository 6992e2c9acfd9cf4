package sampling

import (
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"
)

// trials counts how many different ids were hashed, and how many of them passed.
type trials struct {
	ids, passed float64
	// recent has a hash of some of the last ids, so that the lines of one request count about once.
	recent []uint32
}

const recentIDs = 4096

func (t *trials) add(id []byte, passed bool) {
	if t.recent == nil {
		t.recent = make([]uint32, recentIDs)
	}
	hash := xxhash.Sum64(id)
	slot := &t.recent[hash%recentIDs]
	if *slot == uint32(hash>>32) {
		return
	}
	*slot = uint32(hash >> 32)
	t.ids++
	if passed {
		t.passed++
	}
}

// enough reports whether more ids would say little more at this interval.
func (t *trials) enough(interval int) bool { return t.ids >= 10000+1000*float64(interval) }

// contradict reports whether chance cannot explain the counts, if each id passes with this
// probability. By the Chernoff bound, it is wrong less than once in a million times.
func (t *trials) contradict(probability float64) bool {
	surprise := func(count, probability float64) float64 {
		if count == 0 {
			return 0
		}
		return count * math.Log(count/(t.ids*probability))
	}
	return surprise(t.passed, probability)+surprise(t.ids-t.passed, 1-probability) > 14
}

// hashAudit finds a hash_key that cannot give one in N.
type hashAudit struct {
	trials
	records, passedRecords float64
}

// farOff reports whether a share is far from one in interval.
func farOff(passed, all float64, interval int) bool {
	ratio := passed * float64(interval) / all
	return ratio < 1/1.5 || ratio > 1.5
}

func (s *sampler) auditID(id []byte) {
	if !s.audit.enough(s.interval) {
		s.audit.add(id, s.hashPasses(id))
	}
}

func (a *hashAudit) decided(records int, passed bool) {
	a.records += float64(records)
	if passed {
		a.passedRecords += float64(records)
	}
}

// Advice names a hash_key whose values do not pass one in N.
func (s *sampler) Advice() []string {
	const fewIDs, manyRecords = 20, 1000
	a := &s.audit
	if s.hashKey == nil || a.ids == 0 {
		return nil
	}
	var problem string
	switch skewed := farOff(a.passed, a.ids, s.interval) && a.contradict(1/float64(s.interval)); {
	case skewed && a.passed*float64(s.interval) < a.ids:
		problem = "its values pass far less often than one in %d, since they are not random; " + randomAdvice
	case skewed && !s.upstream.sawWeights:
		problem = "its values pass far more often than one in %d, since they are not random or were sampled by hash before; " + randomAdvice
	case a.ids <= fewIDs && a.records >= manyRecords && farOff(a.passedRecords, a.records, s.interval):
		problem = "it has too few different values to be random, so the records that pass are far from one in %d; " +
			"hash a field that names one request, or use sample_unit"
	default:
		return nil
	}
	return []string{fmt.Sprintf("hash_key %q: "+problem, s.hashKey.Source, s.interval)}
}

const randomAdvice = `32 hex digits are taken as a trace id, whose last 14 must be random; ` +
	`to hash such an id whole, put text before it in a computed field, as in field1 key "id" + trace_id`
