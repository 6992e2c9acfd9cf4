package sampling

import (
	"time"

	"weir/pkg/keyed"
)

// While a minute fits, everything passes. When it does not, a review works out each second what the tenants will
// have asked for by its end, and from that the max-min fair share. A tenant within its share loses nothing. Any other has
// an allowance, which says what part of its further bytes may pass, and that part is shared among its kinds in the same way.
// A kind above its share is thinned at random, so neither a record's place in its chunk nor a cycle in the log decides.

// Parts of the budget.
const (
	// A minute aims at target. It may reach generous for records that are likely to fit, and ceiling for none but remainders.
	target, generous, ceiling = 1.02, 1.12, 1.198
	// lead is how far ahead of its pace the minute after an overload may be, before anything is refused.
	lead = 0.02
	// Minutes that are a little over pass whole until mostDebt has added up.
	mostDebt = 0.25
	// Lines that were never seen may take these parts of the spare room, for each tag and for each tenant, whatever it has used.
	newKindsOfTag, newKindsOfTenant = 0.03, 0.12
)

// minute is the instance's present one.
type minute struct {
	number, second int64
	left           float64 // the part of it
	// late is the part of used that was written in earlier minutes.
	used, late float64
	// carried is the part that the tenants' remainders took. It is not saved.
	carried float64
	// urgent is the part that new kinds of error took from the room of the quiet tenants. Nor is that saved.
	urgent float64
	// overloaded is true if the last minute did not fit.
	overloaded, refused bool
	isFirst             bool // of the instance. It is not saved.
	debt                float64

	plan
}

// plan is what the last review found. It is not saved.
type plan struct {
	// share is the fair one for a weight of 1. allowance is what is left of it, given what the loud tenants have had.
	share, allowance float64
	// toCome is the bytes that all are still to offer, and reserve those of the regular tenants within their share.
	toCome, reserve float64
	// mostToCome is for a minute that a storm has spent before it was known. The largest of the quiet tenants then lose first.
	mostToCome float64
	// top is the most that records may take, which leaves room for the remainders of the loud tenants.
	top float64

	reviewedAt int64
	usedThen   float64
	records    int // since then
	// isStale asks for a review before the next live record.
	isStale bool
}

func (m *minute) state(codec *keyed.Codec) {
	keyed.Int(codec, &m.number)
	keyed.Bool(codec, &m.overloaded)
	keyed.Bool(codec, &m.refused)
	for _, f := range [...]*float64{&m.used, &m.late, &m.debt} {
		keyed.Float(codec, f)
	}
}

// advance moves the budget to its present time.
func (b *budgeter) advance(present int64) {
	m, budget := &b.minute, float64(b.s.budget)
	if number := present / int64(time.Minute); number != m.number {
		if m.used > 0 {
			b.minutes.cell(0, m.number).used += float32(m.used - m.late)
		}
		next := minute{number: number, isFirst: m.number == 0}
		if number == m.number+1 {
			next.debt = max(0, m.debt+m.used-budget)
			if next.overloaded = m.refused || next.debt > mostDebt*budget; next.overloaded {
				next.debt = 0
			}
		}
		*m = next
	}
	m.second, m.left = present/int64(time.Second), 1-float64(present%int64(time.Minute))/float64(time.Minute)
	// A review costs time for each tenant, so with many it is rare.
	tenants := b.tenants.Len()
	if m.second-m.reviewedAt > int64(tenants/10_000) || m.used-m.usedThen > 0.02*budget && m.records >= tenants {
		b.review()
	}
}

// outlook is a tenant in a review.
type outlook struct {
	weight, used, offered, toCome float64
	isRegular                     bool
}

func (o *outlook) isWithin(share float64) bool { return o.offered+o.toCome <= share*o.weight }

func (b *budgeter) review() {
	for b.tenants.QuietAt(forgetAfter) <= b.s.now.Monotonic {
		b.forgetTenant()
	}
	m, budget, all := &b.minute, float64(b.s.budget), b.outlooks[:0]
	look := func(t tenant) { // a copy, since the journal would have to write each that changed
		if t.moveTo(m.second); t.offered+t.lastOffered > 0 {
			o := outlook{t.weight, t.used, t.offered, t.toCome(m.left), t.isRegular()}
			if countOf(t.seconds)+countOf(t.lastSeconds) == 1 && !o.isRegular && t.lastOffered < 0.01*budget {
				o.toCome = min(o.toCome, o.offered) // it may never write again
			}
			all = append(all, o)
		}
	}
	look(b.newcomers)
	for e := range b.tenants.View() {
		look(e.Value)
	}
	b.outlooks, m.plan = all, plan{reviewedAt: m.second, usedThen: m.used}
	m.share = fill(all, budget, func(o *outlook, level float64) float64 { return min(o.offered+o.toCome, level*o.weight) })
	loud, sparse := float64(b.ofTenants.table.Len())/2, 0.0
	for i := range all {
		if m.toCome += all[i].toCome; !all[i].isWithin(reservedUpTo * m.share) {
			loud++
		} else if all[i].isRegular {
			m.reserve += all[i].toCome
		} else if all[i].offered < 0.05*budget {
			sparse += all[i].offered
		}
	}
	// After a first start no tenant has a history, but the small ones together soon show a rate.
	if seconds := float64(m.second - b.newcomers.born); m.isFirst && seconds >= 2 {
		m.reserve += min(sparse/seconds*60*m.left, 0.3*budget)
	}
	m.top = ceiling*budget - min(max(2*loud*b.usualSize, 0.015*budget), 0.15*budget)
	m.mostToCome = fill(all, m.top-m.used-0.02*budget, func(o *outlook, level float64) float64 {
		if o.isWithin(quietUpTo * m.share) {
			return min(o.toCome, level*o.weight)
		}
		return 0
	})
	m.allowance = fill(all, target*budget-m.used, func(o *outlook, level float64) float64 {
		if o.isWithin(m.share) {
			return o.toCome
		}
		return min(o.toCome, max(0, level*o.weight-o.used))
	})
}

// These allow for the error of a forecast. The first is the larger, or a tenant could be refused for the sake of its own reserve.
const quietUpTo, reservedUpTo = 1.15, 1.08

// fill returns the level at which the tenants take all the room, or one that is above all need.
func fill(all []outlook, room float64, takes func(o *outlook, level float64) float64) float64 {
	lightest := 1e9
	for i := range all {
		lightest = min(lightest, all[i].weight)
	}
	low, high := 0.0, 2*max(room, 0)/lightest
	for i := range all {
		high = max(high, 2*(all[i].used+max(room, 0))/all[i].weight)
	}
	for step := 0; step < 60 && high-low > high/200; step++ {
		level, taken := (low+high)/2, 0.0
		for i := range all {
			taken += takes(&all[i], level)
		}
		if taken > room {
			high = level
		} else {
			low = level
		}
	}
	return low
}

func (b *budgeter) admitsNow(cl *claim) bool {
	m, t, k := &b.minute, cl.tenant, cl.kind
	if m.isStale && m.records >= b.tenants.Len()/100 {
		b.review()
	}
	t.moveTo(m.second)
	const longestDelay = 10 // seconds; beyond that, the record's clock says nothing
	if written := cl.written / int64(time.Second); written >= m.second-longestDelay {
		t.offer(cl.size, written)
	} else {
		t.offer(cl.size, m.second)
	}
	k.moveTo(m.second)
	k.demand, m.records = k.demand+cl.size, m.records+1
	loudness := k.loudness(cl.kindWeight)
	if t.kinds.add(cl.size, loudness); float64(t.kinds.total) > max(t.demand/4, 200*cl.size) {
		t.kinds.fade(0.5) // in a burst, the kinds are soon louder than they were
	}

	var own *cell // of a record that was written in the last minute, and counts for both
	if cl.written/int64(time.Minute) == m.number-1 {
		own = b.minutes.cell(0, m.number-1)
	}
	if budget := float64(b.s.budget); m.used+cl.size > min(max(m.top+m.carried, budget), ceiling*budget) || !b.isDue(cl, loudness, own) {
		m.refused = m.refused || own == nil
		return false
	}
	if own != nil {
		own.used, m.late = own.used+float32(cl.size), m.late+cl.size
	}
	m.used, t.used, k.passedAt = m.used+cl.size, t.used+cl.size, m.second
	return true
}

// isDue decides on a record for which the minute has room.
func (b *budgeter) isDue(cl *claim, loudness float64, own *cell) bool {
	m, t, budget := &b.minute, cl.tenant, float64(b.s.budget)
	used, toCome, share := m.used+cl.size, t.toCome(m.left), m.share*t.weight
	spare := generous*budget - used - m.reserve
	switch {
	case t.offered+toCome <= quietUpTo*share && toCome <= max(m.mostToCome*t.weight, 0.02*budget):
		return true
	case own != nil && float64(own.used)+cl.size > generous*budget && !cl.isUrgent:
		return false
	case !m.overloaded && (used <= budget && spare >= 0 || !m.refused && used+m.toCome <= generous*budget):
		return true // the minute may yet fit
	case m.overloaded && !m.refused && own == nil && used-m.late <= budget*(1-m.left+lead) && spare >= 0:
		return true // the overload may have ended
	case max(t.offered, t.lastOffered) <= share && spare >= 0 && used <= budget*(generous-(generous-1)*m.left):
		return true // it may be a burst that is within the share
	}
	// The record passes if the level is above this one.
	part := (m.allowance*t.weight - t.used) / toCome
	return part > 0 && spare >= 0 && (part >= 1 || t.kinds.passing(loudness*b.s.random()) < part) || cl.isNewKind && b.admitsNewKind(cl)
}

// admitsNewKind gives lines that were never seen some room beyond their tenant's allowance. Errors have some even if the quiet tenants need all.
func (b *budgeter) admitsNewKind(cl *claim) bool {
	m, t := &b.minute, cl.tenant
	left := m.top - m.used - cl.size
	room := left - m.reserve - 0.03*float64(b.s.budget)
	if cl.isUrgent {
		room = max(room, min(left/4, 0.01*float64(b.s.budget)-m.urgent))
	}
	ofTag := max(newKindsOfTag*room, min(4*cl.size, room/8))
	ofTenant := newKindsOfTenant / newKindsOfTag * ofTag
	if cl.isUrgent {
		ofTag, ofTenant = 2*ofTag, 3*ofTenant
	}
	if room <= 0 || cl.kind.used > ofTag || t.newKinds.used > ofTenant {
		return false
	}
	if left < m.reserve+0.03*float64(b.s.budget) {
		m.urgent += cl.size
	}
	cl.kind.used, t.newKinds.used = cl.kind.used+cl.size, t.newKinds.used+cl.size
	return true
}

// chargeRemainder charges for a record that leaves late, if both its own minute and the present one have room. That of a
// kind must also be within its tenant's allowance, or stand for so much that to merge it would spoil the sums.
func (b *budgeter) chargeRemainder(t *tenant, c *candidate, written int64, isLast, early bool) bool {
	m, budget, size := &b.minute, float64(b.s.budget), float64(c.size)
	most := ceiling * budget
	if t.moveTo(m.second); !isLast {
		most = m.top
		isHeavy := c.weight/float64(c.records)*size > 0.01*max(t.offered, t.lastOffered)
		if !isHeavy && (t.used+size > m.allowance*t.weight*(1-m.left) || m.used+size+m.reserve > generous*budget) {
			return false
		}
	}
	if reserve := min(2*m.reserve, m.reserve+0.01*budget); m.used+size > most || m.used+size+reserve > most && !(early && isLast) {
		return false
	}
	if number := written / int64(time.Minute); number < m.number {
		own := b.minutes.cell(0, number)
		if own.offered > 0 { // a backlog's
			most += (backlogCeiling - ceiling) * budget
		}
		if float64(own.used)+size > most && !isLast {
			return false
		}
		own.used, m.late = own.used+float32(size), m.late+size
	}
	if isLast {
		m.carried += size
	}
	m.used, t.used, b.spent = m.used+size, t.used+size, b.spent+int64(size)
	return true
}
