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
func (t *trials) enough(interval float64) bool { return t.ids >= 10000+1000*interval }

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
func farOff(passed, all, interval float64) bool {
	ratio := passed * interval / all
	return ratio < 1/1.5 || ratio > 1.5
}

// audit is for an interval that is the same for all records.
func (s *sampler) audit(id []byte) {
	if a, n := &s.hasher.audit, s.interval.fixed; n > 1 && s.rulesFile == "" && !a.enough(n) {
		a.add(id, randomnessOf(id).passesAt(n))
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
	a, n := &s.hasher.audit, s.interval.fixed
	if s.hashKey == nil || a.ids == 0 {
		return nil
	}
	var problem string
	switch skewed := farOff(a.passed, a.ids, n) && a.contradict(1/n); {
	case skewed && a.passed*n < a.ids:
		problem = "its values pass far less often than one in %v, since they are not random; " + randomAdvice
	case skewed && !s.hasher.upstream.sawWeights:
		problem = "its values pass far more often than one in %v, since they are not random or were sampled by hash before; " + randomAdvice
	case a.ids <= fewIDs && a.records >= manyRecords && farOff(a.passedRecords, a.records, n):
		problem = "it has too few different values to be random, so the records that pass are far from one in %v; " +
			"hash a field that names one request, or use sample_unit"
	default:
		return nil
	}
	return []string{fmt.Sprintf("hash_key %q: "+problem, s.hashKey.Source, n)}
}

const randomAdvice = `32 hex digits are taken as a trace id, whose last 14 must be random; ` +
	`to hash such an id whole, put text before it in a computed field, as in field1 key "id" + trace_id`
