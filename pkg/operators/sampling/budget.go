package sampling

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/clock"
	"weir/pkg/expression/functions"
	"weir/pkg/keyed"
	"weir/pkg/record"
)

// budgeter holds the instance to budget_per_min. It finds each record's tenant and kind and carries the weights.
// fairness.go decides for the present minute, and backlog.go for those that have passed.
//
// A tenant or a kind becomes known when a record of it first passes. Until then its records are those of one
// group of newcomers, for the instance or for their tag. So a flood of new ones is one loud group, and takes no memory.
type budgeter struct {
	s       *sampler
	tenants bounded[tenant]
	kinds   kinds[share]
	// newcomers stands for the tenants that are not known. weights is the sum of the others' weights.
	newcomers tenant
	weights   float64
	time      clock.Stream
	minute    minute
	// catchingUpUntil is by the monotonic clock.
	catchingUpUntil time.Duration
	usualSize       float64
	outlooks        []outlook
	// These have what was used in the minutes that have passed.
	minutes, pastTenants, pastFiles, pastKinds ledger
	// A kind's remainder that finds no room joins that of its tenant.
	ofKinds, ofTenants *remainders
	spent              int64

	key       []byte
	reader    *record.Reader
	lineKinds []uint64
}

// claim is a record or a request, as the budget sees it.
type claim struct {
	size float64
	// written is its event time, and isPast true if it is of a backlog.
	written int64
	isPast  bool
	// tenant and kind are those that it is charged to, which are newcomers if isNew says so.
	tenant                  *tenant
	kind                    *share
	tenantID, kindID, tagID uint64
	tenantWeight            float64
	kindWeight              float64
	// isUrgent is true for a new kind of error.
	isNewKind, isUrgent bool
	ownKind, ownTenant  uint64
}

// The weights of kinds. Lines that were never seen go first, and errors get more than other levels.
const (
	newKindWeight = 16
	errorWeight   = 4
	warnWeight    = 2
	// contextKind stands in place of a hash.
	contextKind = 0
)

// A weight waits with its kind until that has been quiet for kindWait, and then as its tenant's remainder.
const kindWait, tenantWait = 55 * time.Second, 50 * time.Second

// The ids below pools are for the weight of the tenants that have no room. It moves between the two while it waits.
const pools = 2

const overBudget = "a record or a request is larger than all of budget_per_min, so it can never pass; raise the budget"

var errShareWeight = &record.Error{Code: "bad_share_weight", Message: "share_weight is not a number above 0; the tenant has the weight 1"}

func newBudgeter(s *sampler) *budgeter {
	b := &budgeter{
		s: s, tenants: newBounded[tenant](s), kinds: newKinds[share](s, 0), newcomers: tenant{weight: 1}, reader: record.NewReader(s.fields),
		minutes: newLedger(s), pastTenants: newLedger(s), pastFiles: newLedger(s), pastKinds: newLedger(s),
	}
	b.ofKinds = newRemainders(s, byBudget, kindWait, b.chargeKind)
	b.ofTenants = newRemainders(s, byBudget, tenantWait, b.chargeTenant)
	for _, m := range [...]*remainders{b.ofKinds, b.ofTenants} {
		m.atRandom, m.largest = true, min(m.largest, s.budget)
	}
	b.ofKinds.renewAfter, b.ofTenants.most = 10*time.Second, b.ofTenants.most+pools
	return b
}

func (b *budgeter) state(codec *keyed.Codec) {
	keyed.Int(codec, &b.time.Offset)
	b.minute.state(codec)
	b.newcomers.state(codec)
	b.tenants.State(codec, func(e *keyed.Entry[tenant]) {
		if e.Value.state(codec); codec.Restoring() {
			codec.Require(e.Value.weight > 0)
			b.weights += e.Value.weight
		}
	})
	b.kinds.state(codec, func(k *share) { k.state(codec) })
	b.ofKinds.state(codec)
	b.ofTenants.state(codec)
}

func (b *budgeter) forget() bool { return b.kinds.forget() || b.forgetTenant() }

func (b *budgeter) forgetTenant() bool {
	if e := b.tenants.LeastUsed(); e != nil {
		b.weights -= e.Value.weight
	}
	return b.tenants.forget()
}

func (b *budgeter) take(c *candidate) verdict {
	cl := b.claimOf(c, b.s.env.Clock.EventTime(c.r))
	if b.s.hasUnit {
		b.findKind(&cl, b.unitOf(c), 1)
	} else {
		id := b.kinds.identify(cl.ownTenant, c.r, false)
		b.findKind(&cl, id, weightOfSeverity(b.kinds.last.severity))
	}
	return b.settle(c, &cl)
}

// takeRequest decides on the records of a request as one. Its kind is the quietest of theirs.
func (b *budgeter) takeRequest(c *candidate) verdict {
	for held := range keyed.HeldIn(c.run) {
		c.size += len(held.Raw)
	}
	end := b.endOf(c.run)
	first, _ := keyed.CutHeld(c.run)
	c.r = open(b.reader, &first)
	cl := b.claimOf(c, end)
	if b.s.hasUnit {
		b.findKind(&cl, b.unitOf(c), 1)
		return b.settle(c, &cl)
	}
	var id uint64
	weight, least := 1.0, math.Inf(1)
	b.lineKinds = b.lineKinds[:0]
	for held := range keyed.HeldIn(c.run) {
		line := b.kinds.identify(cl.ownTenant, open(b.reader, &held), false)
		lineWeight := weightOfSeverity(b.kinds.last.severity)
		loudness := -lineWeight
		if k := b.kinds.find(cl.ownTenant, line); k != nil && k.passedAt != 0 {
			k.moveTo(b.minute.second)
			k.demand += float64(len(held.Raw))
			loudness = k.loudness(lineWeight)
		} else if len(b.lineKinds) < mostNewKinds {
			b.lineKinds = append(b.lineKinds, line)
		}
		if loudness < least {
			id, weight, least = line, lineWeight, loudness
		}
	}
	b.findKind(&cl, id, weight)
	v := b.settle(c, &cl)
	for _, line := range b.lineKinds {
		if v == passes && cl.tenant != &b.newcomers {
			b.kinds.obtain(cl.ownTenant, line).passedAt = b.minute.second
		}
	}
	return v
}

// mostNewKinds bounds those that become known through one request.
const mostNewKinds = 32

// endOf returns the event time of the last of some held records.
func (b *budgeter) endOf(run []byte) int64 {
	var last keyed.Held
	for len(run) > 0 {
		last, run = keyed.CutHeld(run)
	}
	return b.s.env.Clock.EventTime(open(b.reader, &last))
}

// admitsContext charges a line around an error to its tenant, if there is room for it.
func (b *budgeter) admitsContext(c *candidate) bool {
	cl := b.claimOf(c, b.s.env.Clock.EventTime(c.r))
	b.kinds.base = nil
	cl.kindID, cl.kind, cl.kindWeight = contextKind, b.kinds.obtain(cl.ownTenant, contextKind), errorWeight
	cl.isNewKind, cl.isUrgent = true, true
	return b.admits(&cl)
}

func (b *budgeter) unitOf(c *candidate) uint64 {
	var lacked bool
	b.key, lacked = b.s.appendKey(record.Reuse(b.key), &b.s.unit, c.r)
	b.s.noteLacked(c, lacked)
	return xxhash.Sum64(b.key)
}

func weightOfSeverity(severity functions.Severity) float64 {
	switch {
	case severity >= functions.Error:
		return errorWeight
	case severity == functions.Warn:
		return warnWeight
	}
	return 1
}

func (b *budgeter) claimOf(c *candidate, eventTime int64) claim {
	s := b.s
	var lacked bool
	b.key, lacked = s.appendKey(record.Reuse(b.key), &s.shareBy, c.r)
	s.noteLacked(c, lacked)
	cl := claim{size: float64(c.size), tenant: &b.newcomers, ownTenant: xxhash.Sum64(b.key), tagID: xxhash.Sum64(c.r.Tag)}
	cl.written, b.usualSize = max(0, min(eventTime, s.now.Wall)), b.usualSize+(cl.size-b.usualSize)/16
	present := b.present(cl.written)
	b.advance(present)
	cl.tenantWeight = b.shareWeightOf(c.r)
	if e := b.tenants.Find(b.tenantKey(cl.ownTenant)); e != nil {
		b.tenants.Touch(e, s.now.Monotonic)
		b.weights += cl.tenantWeight - e.Value.weight
		cl.tenant, cl.tenantID, e.Value.weight = &e.Value, cl.ownTenant, cl.tenantWeight
	}
	cl.isPast = b.isOfBacklog(&cl, present)
	return cl
}

// present is the real time, but in a replay that of the latest record.
func (b *budgeter) present(written int64) int64 {
	if b.s.env.Clock.Replays {
		_, present, _ := b.time.Observe(written, b.s.now)
		return present
	}
	return b.s.now.Wall
}

func (b *budgeter) tenantKey(id uint64) []byte {
	b.key = binary.LittleEndian.AppendUint64(b.key[:0], id)
	return b.key
}

func (b *budgeter) shareWeightOf(r *record.Record) float64 {
	const least, most = 1e-3, 1e6
	if b.s.shareWeight == nil {
		return 1
	}
	value := b.s.shareWeight(r)
	if n, isNumber := value.Number(); isNumber && n.Float > 0 {
		return min(max(n.Float, least), most)
	}
	if value != nil {
		r.Note(errShareWeight)
	}
	return 1
}

func (b *budgeter) findKind(cl *claim, id uint64, weight float64) {
	cl.ownKind, cl.kindID, cl.kindWeight = id, id, weight
	if cl.kind = b.kinds.find(cl.ownTenant, id); cl.kind != nil && cl.kind.passedAt != 0 {
		return
	}
	cl.isNewKind, cl.isUrgent, cl.kindID, cl.kindWeight = true, weight == errorWeight, mix(cl.tagID, uint64(weight)), newKindWeight*weight
	if cl.tenant == &b.newcomers {
		cl.kind = &b.newcomers.newKinds
	} else {
		cl.kind = b.kinds.obtain(cl.ownTenant, cl.kindID)
	}
}

// settle decides on a claim, and moves its weight.
func (b *budgeter) settle(c *candidate, cl *claim) verdict {
	isTooLarge := c.size > b.s.budget
	if isTooLarge {
		b.s.out.Warn(overBudget)
	}
	if isTooLarge || !b.admits(cl) {
		return b.refuse(c, cl)
	}
	b.ofKinds.admit(c, b.ofKinds.lookUp(b.kinds.keyOf(cl.ownTenant, cl.kindID)))
	if e := b.ofTenants.lookUp(b.tenantKey(cl.ownTenant)); e != nil && len(e.Data) == 0 { // a weight that has no record to carry it
		b.ofTenants.admit(c, e)
	}
	if cl.isNewKind && cl.tenant != &b.newcomers {
		*b.kinds.obtain(cl.ownTenant, cl.ownKind) = share{demand: cl.size, second: b.minute.second, passedAt: b.minute.second}
	}
	return passes
}

func (b *budgeter) refuse(c *candidate, cl *claim) verdict {
	if cl.tenant == &b.newcomers || c.size > b.ofKinds.largest {
		return b.refuseAsTenant(c, cl.ownTenant, cl.written)
	}
	e := b.ofKinds.lookUp(b.kinds.keyOf(cl.ownTenant, cl.kindID))
	if c.isContext && b.s.keepsRemainders() && (e == nil || len(e.Data) == 0) { // no other record could carry its weight
		if c.isContext = false; b.admitsContext(c) {
			b.ofKinds.admit(c, e)
			c.why = byContext
			return passes
		}
	}
	return b.ofKinds.refuse(c, b.kinds.keyOf(cl.ownTenant, cl.kindID), e, cl.written)
}

// refuseAsTenant adds a weight to its tenant's remainder.
func (b *budgeter) refuseAsTenant(c *candidate, id uint64, written int64) verdict {
	e := b.ofTenants.lookUp(b.tenantKey(id))
	if e == nil && id >= pools && b.ofTenants.table.Len() >= b.tenants.maxKeys {
		e = b.ofTenants.lookUp(b.tenantKey(0))
	}
	return b.ofTenants.refuse(c, b.key, e, written)
}

// admits decides, and charges for what passes.
func (b *budgeter) admits(cl *claim) (admitted bool) {
	isPast := cl.isPast
	if isPast {
		admitted, isPast = b.admitsInThePast(cl)
	}
	if !isPast {
		admitted = b.admitsNow(cl)
	}
	if !admitted {
		return false
	}
	b.spent += int64(cl.size)
	if cl.tenant != &b.newcomers {
		return true
	}
	// A flood of new tenants must not push out those that go on writing.
	for b.tenants.isFull(b.tenantKey(cl.ownTenant)) && b.tenants.QuietAt(time.Minute) <= b.s.now.Monotonic {
		b.forgetTenant()
	}
	if !b.tenants.isFull(b.key) {
		cl.tenant = &b.tenants.Insert(b.key, b.s.now.Monotonic).Value
		*cl.tenant, b.weights = tenant{weight: cl.tenantWeight}, b.weights+cl.tenantWeight
	}
	return true
}

// chargeKind lets a kind's remainder pass while that takes nothing from others.
func (b *budgeter) chargeKind(e *keyed.Entry[remainder], c *candidate, _ bool) verdict {
	id, t := b.ownerOf(e)
	if t != &b.newcomers && b.chargeRemainder(t, c, e.Value.refused, false, false) {
		return passes
	}
	return b.refuseAsTenant(c, id, e.Value.refused)
}

// chargeTenant lets a tenant's remainder pass if the minute has any room, and else makes it one with those of all others.
func (b *budgeter) chargeTenant(e *keyed.Entry[remainder], c *candidate, early bool) verdict {
	id, t := b.ownerOf(e)
	switch {
	case b.chargeRemainder(t, c, e.Value.refused, true, early) || early && id < pools:
		return passes
	case id == 0:
		return b.refuseAsTenant(c, 1, e.Value.refused)
	}
	return b.refuseAsTenant(c, 0, e.Value.refused)
}

// ownerOf returns a remainder's tenant, at the present time.
func (b *budgeter) ownerOf(e *keyed.Entry[remainder]) (id uint64, _ *tenant) {
	b.advance(b.present(0))
	id = binary.LittleEndian.Uint64(e.Key())
	if known := b.tenants.Find(b.tenantKey(id)); known != nil {
		return id, &known.Value
	}
	return id, &b.newcomers
}
