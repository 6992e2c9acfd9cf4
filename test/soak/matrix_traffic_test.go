package soak

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	. "weir/test/flbtest"
)

// The records are the lines of requests, of which many are open at a time. Three requests in four never end.
const (
	openRequests = 40
	requestLines = 5
	requestRound = openRequests * requestLines
	// Large records fill buffers at little cost.
	recordSize = 2000

	// The first come while all is well, the next during the outage and before the event, and the rest after both.
	calmRecords   = 2400
	outageRecords = 800
	records       = calmRecords + outageRecords + 400

	batchRecords = 20
	batchTime    = 25 * time.Millisecond
	// narrowLink is the bytes in a second that the traffic makes at most. It gets half as many.
	narrowLink = batchRecords * recordSize * int(time.Second/batchTime)
	// mostUnderWay is how far the sender gets ahead of a healthy output, so that a busy machine trips no limit.
	mostUnderWay = 12 * batchRecords
)

// A quarter of the requests end. The others have a line too few.
func isLastLine(n int) bool { return n%requestRound >= requestRound-openRequests && n%4 == 0 }

func (c matrixCase) line(n int) Line {
	line := Line{N: n, Request: n/requestRound*2*openRequests + n%openRequests, Last: isLastLine(n), Size: recordSize}
	if n%requestRound >= requestRound-openRequests && !line.Last {
		line.Request += openRequests
	}
	if c.has("connection_limit") {
		line.Tag = fmt.Sprint("app.", line.Request)
	}
	return line
}

// sendUpTo sends batches as fast as they enter. In an outage, it ends early if a paused input refuses one.
func (r *matrixRun) sendUpTo(end int, outage bool) {
	awaitEntry := func(below int) {
		r.watch("the records enter", func() bool {
			r.notePause()
			return r.none(0, func(n int) bool { return n < below && r.entered[n] == 0 && !r.unseen[n] })
		})
	}
	defer awaitEntry(end)
	for r.sent < end {
		var lines []Line
		for n := r.sent; n < min(r.sent+batchRecords, end); n++ {
			lines = append(lines, r.line(n))
		}
		r.watch("the input takes a batch", func() bool {
			r.notePause()
			rest, _ := r.sender.Send(lines) // it may be paused, or not listen yet
			r.sent, lines = r.sent+len(lines)-len(rest), rest
			return rest == nil || outage && r.notePause()
		})
		if lines != nil {
			return
		}
		if r.has("threaded") { // the engine empties its queue only four times a second
			awaitEntry(r.sent - mostUnderWay)
		} else {
			awaitEntry(r.sent)
		}
		if behind := r.sent - mostUnderWay; !outage {
			r.catchUp(func(n int) bool { return n < behind && r.lostInPassing(n) }, max(0, behind-batchRecords))
		}
		time.Sleep(batchTime)
		if r.has("narrow_link") {
			time.Sleep(batchTime)
		}
	}
}

// notePause reports whether the input is paused, or has been since the last call. It then marks what has not entered.
func (r *matrixRun) notePause() bool {
	pauses := r.flb.Pauses(r.input().Name() + ".0")
	changed := pauses != r.pauses
	if !changed && !pauses.Now {
		return false
	}
	if changed { // a pause closes the connection
		r.sender.Disconnect()
	}
	r.pauses, r.wasPaused = pauses, true
	for n := range r.sent {
		// The doorman of a plain input's processors also sees what the input is about to refuse.
		refused := r.has("processor") && r.has("plain") && n >= r.sent-batchRecords
		r.unseen[n] = r.unseen[n] || r.entered[n] == 0 || refused
	}
	return true
}

// none reports whether no record that has been sent, from the first on, has a fault.
func (r *matrixRun) none(first int, has func(n int) bool) bool {
	for n := first; n < r.sent; n++ {
		if has(n) {
			return false
		}
	}
	return true
}

// readDoorman enters what the doorman has written since, and returns how many records it has seen in all.
func (r *matrixRun) readDoorman() int {
	numbers, err := os.ReadFile(r.pipeline.Path("entered"))
	Must(r.t, err)
	whole := bytes.LastIndexByte(numbers, '\n') + 1
	for line := range bytes.FieldsSeq(numbers[r.doormanBytes:whole]) {
		n, err := strconv.Atoi(string(line))
		Must(r.t, err)
		r.entered[n]++
		r.order = append(r.order, n)
	}
	r.doormanBytes = whole
	return len(r.order)
}
