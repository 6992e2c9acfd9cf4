package soak

import (
	"os"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

func TestOutputOutage(t *testing.T) {
	lanes(t, 1, func(t *testing.T, _ int) balance {
		l := new(ledger)
		collector := NewCollector(t, l.Take)
		p := New(t)
		if strings.HasPrefix(p.Version(), "3.") {
			t.Skip("SKIPPED: the forward input of Fluent Bit 3.2 cannot pause the connections that it has")
		}
		p.Classic(Service+QuickRetries, ForwardInput+"mem_buf_limit "+scale("3M", "10M"), chain("300ms", ""), collector.Output())
		flb := p.Start()
		stopFeeding := l.feed(p.Port, time.Millisecond)
		time.Sleep(time.Second)
		collector.Down.Store(true)
		outage, before := time.After(scale(4*time.Second, 30*time.Second)), flb.Status("VmRSS")
		<-outage
		Eventually(t, "the input is paused", func() bool {
			log := flb.Log()
			return strings.LastIndex(log, "pausing forward.0") > strings.LastIndex(log, "resume forward.0")
		})
		time.Sleep(100 * time.Millisecond)
		acked := l.balance().acked
		time.Sleep(time.Second)
		if grown := l.balance().acked - acked; grown > 0 {
			t.Errorf("%d records were taken in while the input was paused", grown)
		}
		t.Logf("memory: %d MB before the outage, and %d MB at its peak", before>>10, flb.Status("VmHWM")>>10)
		collector.Down.Store(false)
		Eventually(t, "records are taken in again", func() bool { return l.balance().acked > acked })
		stopFeeding()
		return l.settle(t, flb)
	})
}

func TestFullDiskUnderStateAndStatistics(t *testing.T) {
	lanes(t, 1, func(t *testing.T, _ int) balance {
		l, p := new(ledger), New(t)
		disk := p.SmallDisk("state", 4<<20)
		// A file that has had a row has room for many more, so the statistics are on a disk that is full from the start.
		p.SmallDisk("statistics", 4<<20).Fill()
		filters := strings.ReplaceAll(chain("1h", "state"), "stats_dir state", "stats_dir statistics")
		p.Classic(Service, ForwardInput, filters, NewCollector(t, l.Take).Output())
		flb := p.Start()
		free := disk.Fill()
		stopFeeding := l.feed(p.Port, 10*time.Millisecond)
		flb.AwaitLog("statistics rows are lost, but no records", 4)
		flb.AwaitLog("store_file cannot be written", 4)
		flb.Stop()
		stopFeeding()
		flb.AwaitLog("so the state is delivered", 4)
		free()
		return l.settle(t, p.Start())
	})
}

func TestFullDiskUnderAFileSink(t *testing.T) {
	lanes(t, 1, func(t *testing.T, _ int) balance {
		l, p := new(ledger), New(t)
		disk := p.SmallDisk("disk", 4<<20)
		flb := p.Classic(Service, ForwardInput, Output("sampling", "interval 1", "sink file:disk/out.jsonl")).Start()
		Must(t, l.send(p.Dial()))
		free := disk.Fill()
		stopFeeding := l.feed(p.Port, 20*time.Millisecond)
		flb.AwaitLog("no space left on device", 1)
		stopFeeding()
		free()
		flb.Stop()
		lines, err := os.ReadFile(p.Path("disk/out.jsonl"))
		Must(t, err)
		for _, r := range ParseLines(t, lines) {
			l.Take(r.Tag, Chunk(r.Time, r.JSON))
		}
		b := l.balance()
		if len(b.lost)+len(b.repeated) > 0 {
			t.Errorf("%d records are lost and %d repeated", len(b.lost), len(b.repeated))
		}
		return b
	})
}
