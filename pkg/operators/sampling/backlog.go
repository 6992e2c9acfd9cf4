package sampling

import "time"

// The files of a backlog are read one after another, so each minute is met again and again, and who else wrote in it is not
// known yet. So a minute has a second budget: for the quiet tenants that come later, and for a little of each loud file.

const (
	// backlogCeiling is the most that a past minute passes, in budgets. Records leave the last of it to remainders.
	backlogCeiling, backlogRecords = 2.0, 1.94
	// A loud file may take this part of the room that a minute has left above half a budget, and its new kinds half of that part of all.
	loudFile = 1.0 / 16
	// A tenant may take a third of that room, or up to smallTenant as much as it leaves.
	smallTenant = 0.08
)

// lag tells a backlog, which catches up or goes back, from a live log whose clock is wrong.
type lag struct {
	most, latest int64
	since        time.Duration // has it kept pace
	// passed is the bytes that were taken for a backlog's since then. It is not saved.
	passed float64
}

func (l *lag) keepsPace(written, present int64, now time.Duration) bool {
	const evidence = 3 * time.Second
	behind, leeway := present-written, evidence
	if now-l.since > evidence {
		leeway = 30 * time.Second // for a sender that flushes seldom
	}
	if l.most == 0 || behind < l.most-int64(leeway) || written < l.latest-int64(time.Minute) {
		*l = lag{since: now}
	}
	l.most, l.latest = max(l.most, behind), max(l.latest, written)
	return now-l.since > evidence
}

// isOfBacklog is true for a record that is over a minute old, and for the last of a backlog that ends at the present.
func (b *budgeter) isOfBacklog(cl *claim, present int64) bool {
	const recent = 5 * time.Second
	m, l, now, age := &b.minute, &cl.tenant.lag, b.s.now.Monotonic, time.Duration(present-cl.written)-b.s.hold
	switch {
	case age <= time.Minute:
		return age > recent && now < b.catchingUpUntil && !b.s.env.Clock.Replays
	case l.keepsPace(cl.written, present, now):
		m.used, l.passed = max(m.used, min(m.used+l.passed, float64(b.s.budget)-m.reserve)), 0
		return false
	}
	b.catchingUpUntil = now + 2*recent
	return true
}

// admitsInThePast leaves a claim undecided if its clock seems to stand still.
func (b *budgeter) admitsInThePast(cl *claim) (admitted, decided bool) {
	budget, size, minute := float32(b.s.budget), float32(cl.size), cl.written/int64(time.Minute)
	wasOverloaded, offeredBefore := b.minutes.cell(0, minute-1).offered > generous*budget, b.pastTenants.cell(cl.tenantID, minute-1).offered
	all, t := b.minutes.cell(0, minute), b.pastTenants.cell(cl.tenantID, minute)
	file, k := b.pastFiles.cell(mix(cl.tenantID, cl.tagID), minute), b.pastKinds.cell(mix(cl.tenantID, cl.kindID), minute)
	progress := float32(cl.written%int64(time.Minute)) / float32(time.Minute)
	if file.offered == 0 {
		file.began = progress
	}
	all.offered, t.offered, file.offered = all.offered+size, t.offered+size, file.offered+size
	toCome := file.offered / (max(progress-file.began, 0) + 1.0/60) * (1 - progress + 1.0/60)

	room := backlogRecords*budget - all.used
	share := budget * float32(cl.tenant.weight/max(b.weights, cl.tenant.weight))
	// A tenant is loud once it has shown that, or seems so and has had what a burst might need.
	isLoud := max(t.offered, offeredBefore) > 1.1*share || t.offered+toCome > 2*share && t.used > room/16
	switch {
	case all.offered <= budget && (!wasOverloaded || all.offered+toCome <= budget), all.offered <= generous*budget && all.offered == all.used+size && !wasOverloaded:
		admitted = true
	case !isLoud && t.used <= max(room*max(min(share/budget, 0.5), 1.0/3), min(room, smallTenant*budget)):
		admitted = true
	case cl.isNewKind:
		admitted = k.used <= loudFile/2*room
	}
	if !admitted {
		allowance := max(min(budget-all.used, 2*share-t.used), loudFile*(room-budget/2)-file.used)
		admitted = allowance > 0 && k.used == 0 && allowance > file.used/2*(1-progress) || float32(b.s.random())*toCome < allowance
	}
	if (!admitted || size > room) && !isLoud && t.offered <= smallTenant*budget { // a quiet tenant borrows from the next minute, which knows better who is loud
		all = b.minutes.cell(0, minute+1)
		admitted = all.used > 0
	}
	admitted = admitted && all.used+size <= backlogRecords*budget
	if !admitted && b.pastTenants.standsStill(t) {
		return false, false
	}
	if minute == b.minute.number {
		b.catchUp(cl, admitted)
	}
	if admitted {
		all.used, t.used, file.used, k.used = all.used+size, t.used+size, file.used+size, k.used+size
		cl.tenant.lag.passed += cl.size
	}
	return admitted, true
}

// catchUp takes note of a backlog's record from the present minute. The live records have the rest of that.
func (b *budgeter) catchUp(cl *claim, admitted bool) {
	m, t := &b.minute, cl.tenant
	t.moveTo(m.second)
	t.offer(cl.size, cl.written/int64(time.Second))
	if m.isStale = true; !admitted {
		m.overloaded, m.refused = true, true
		return
	}
	used := max(m.used, min(m.used+cl.size, float64(b.s.budget)*(1-m.left)))
	t.used, m.late, m.used = t.used+cl.size, m.late+used-m.used, used
}
