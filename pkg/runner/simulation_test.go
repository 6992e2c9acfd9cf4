package runner_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"weir/pkg/delivery"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/runner"
	"weir/pkg/store"
)

var (
	firstSeed   = flag.Uint64("simulation.seed", 1, "the first seed of the delivery simulation")
	simulations = flag.Int("simulation.runs", 300, "how many seeds it tries")
)

// simulation drives a runner through refusals, pauses, outages, full disks, stops, reloads and kills.
// Each numbered record is held, and must then be delivered, stay in the journal, or be reported as lost.
type simulation struct {
	simulatedHost
	t       *testing.T
	random  *rand.Rand
	service *service
	in      instance
	// journals is false for a service without a storage.path, which is never killed.
	journals  bool
	maxMemory int
	diskFull  *atomic.Bool

	r       *runner.Runner
	sources []*runner.Source
	durable [2]bool
	tickAt  time.Duration
	trace   []string

	tagOf    []string // of each record
	keyOf    []int
	openKeys []int
	// notHeld has the records that went on in the chunk that brought them, as they would have without the runner.
	notHeld map[int]bool
	// reported is the results that ended runners have counted as lost.
	reported                            int
	wasFull, killedAfterFull, mayRepeat bool
}

var simulated = []instance{
	{definition: transaction.Definition, options: "group_by k; end last true; timeout 4s"},
	{definition: transaction.Definition, options: "group_by k; end last true; timeout 1h"},
	{definition: transaction.Definition, options: "group_by k; end last true; timeout 4s; tag $TAG.joined"},
	{definition: transaction.Definition, options: "group_by k; end last true; timeout 4s", form: runner.Processor},
	{definition: sampling.Definition, options: "interval 1; hash_key k; keep last; hold 4s"},
	{definition: countwindow.Definition, options: "size 1000; key_fields k; keep_input false; within 4s"},
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newSimulation(t *testing.T, seed uint64, diskFull *atomic.Bool) *simulation {
	random := rand.New(rand.NewPCG(seed, 0))
	s := &simulation{t: t, random: random, service: newService(t), in: pick(random, simulated...), diskFull: diskFull, notHeld: map[int]bool{}}
	s.journals, s.maxMemory = random.IntN(4) > 0, pick(random, 64<<10, 1<<20, 64<<20)
	s.durable = [2]bool{s.journals && random.IntN(2) == 0, s.journals && random.IntN(2) == 0}
	s.in.options += fmt.Sprint("; max_memory ", s.maxMemory)
	s.in.alias = fmt.Sprint("seed", seed) // so that no other run takes over its results
	for _, tags := range pick(random, []string{"ab"}, []string{"a", "b"}, []string{"ab", "b"}) {
		s.outputs = append(s.outputs, &simulatedOutput{
			tags: tags, connections: pick(random, 0, 0, 1, 8), retries: pick(random, 1, -1), latency: pick(random, 5*time.Millisecond, 200*time.Millisecond),
			arrived: map[int]int{}, gaveUp: map[int][]int{}, inherited: map[int]bool{},
		})
	}
	s.mayRepeat = len(s.outputs) == 2 && s.outputs[0].tags == "ab" // a resend goes to both
	diskFull.Store(false)
	s.start()
	return s
}

func (s *simulation) fail(format string, args ...any) {
	s.t.Helper()
	s.t.Fatalf("%s\n%s\n%s\n%s", fmt.Sprintf(format, args...), s.in.options, strings.Join(s.trace, "\n"), s.service.log())
}

func (s *simulation) start() {
	routes := [2]*delivery.Route{{}, {}}
	if len(s.outputs) == 1 {
		routes[1] = routes[0]
	}
	newSource := func(durable bool) *runner.Source {
		return &runner.Source{Source: delivery.Source{Durable: durable, Route: func(tag []byte) *delivery.Route { return routes[tag[0]-'a'] }}}
	}
	s.sources = []*runner.Source{newSource(s.durable[0]), newSource(s.durable[1])}
	plan := s.service.plan(s.in, 0)
	plan.Own, plan.SeveralRoutes, plan.Place = newSource(false), len(s.outputs) > 1, s.in.alias
	if !s.journals {
		plan.StoragePath = ""
	}
	var err error
	s.r, err = plan.Start(s.service.note, func() time.Time { return operatortest.Epoch.Add(s.now) })
	s.service.must(err)
	s.service.running, s.tickAt = []*runner.Runner{s.r}, s.now
}

// feed brings one chunk, of new records or of the ends of earlier ones.
func (s *simulation) feed(records, tags int) {
	key := len(s.tagOf)
	ends := len(s.openKeys) > 0 && s.random.IntN(3) == 0
	tag := fmt.Sprintf("%c%d", pick(s.random, 'a', 'b'), s.random.IntN(tags))
	if ends {
		key, s.openKeys = s.openKeys[0], s.openKeys[1:]
		tag = s.tagOf[key]
	}
	source := s.sources[int(tag[len(tag)-1])%2]
	if source.Paused {
		return
	}
	bodies := []string{fmt.Sprintf(`{"k":"k%d","last":true}`, key)}
	if !ends {
		bodies, s.openKeys = nil, append(s.openKeys, key)
		for range records {
			bodies = append(bodies, fmt.Sprintf(`{"k":"k%d","id":%d,"pad":"%01000d"}`, key, len(s.tagOf), 0))
			s.tagOf, s.keyOf = append(s.tagOf, tag), append(s.keyOf, key)
		}
	}
	chunk, open := operatortest.Chunk(s.now, bodies...), s.open(&source.Source, tag, func(int) bool { return true })
	ready := s.r.Process(runner.Arrival{Source: source, Tag: []byte(tag), Chunk: chunk, Open: open.receipt(), OpenSize: len(open.data)})
	if ready.Changed {
		chunk = ready.Inline
	}
	open.data = append(open.data, chunk...)
	for _, ids := range resultsIn(chunk) {
		for _, id := range ids {
			s.notHeld[id] = !ends && ids[0] >= key
		}
	}
	if len(open.data) == 0 {
		s.chunks = s.chunks[:len(s.chunks)-1]
	}
	if ready.Spill {
		_ = s.r.Spill(s.send)
	}
	s.tickAt = min(s.tickAt, s.now+ready.Wait)
}

// step moves to the next thing that is due, and returns what the runner says if that was a tick.
func (s *simulation) step(tick func(runner.Send) (runner.Ready, error)) runner.Ready {
	next := max(s.tickAt, s.now+5*time.Millisecond)
	flushes := next/time.Second != s.now/time.Second
	s.now = next
	s.work()
	s.r.Advance(s.poll())
	ready, _ := tick(s.send)
	if flushes || ready.Flush || s.stopping {
		s.flush()
	}
	s.tickAt = s.now + min(ready.Wait, 250*time.Millisecond)
	return ready
}

func (s *simulation) wait(d time.Duration) {
	for end := s.now + d; s.now < end; {
		s.step(s.r.Tick)
	}
	s.r.Sync()
}

func (s *simulation) stop(reloads bool) {
	const grace = 5 * time.Second
	s.stopping, s.tickAt = true, s.now
	s.r.BeginStop(reloads)
	ready := s.step(s.r.Stop)
	for ready.Pending && ready.Idle < grace {
		ready = s.step(s.r.Stop)
	}
	s.r.Advance(s.poll())
	s.mayRepeat = s.mayRepeat || ready.Pending || s.diskFull.Load()
	s.service.close()
	s.end()
}

func (s *simulation) end() {
	s.reported += int(s.r.Totals().Lost)
	s.exit()
	s.diskFull.Store(false)
	s.start()
}

func (s *simulation) kill() {
	s.diskFull.Store(false)
	for !s.r.Sync() {
		s.step(s.r.Tick)
	}
	s.r.Advance(s.poll())
	s.service.kill()
	s.killedAfterFull = s.killedAfterFull || s.wasFull // an error has said that what had no room on the disk is at risk
	s.mayRepeat = true
	s.end()
}

func (s *simulation) act() {
	event := pick(s.random, "trickle", "trickle", "flood", "wait", "wait", "outage", "refusal", "pause", "full disk", "stop", "reload", "kill")
	s.trace = append(s.trace, fmt.Sprint(s.now, " ", event))
	switch event {
	case "trickle":
		for range 20 {
			s.feed(1+s.random.IntN(3), 40)
			s.wait(100 * time.Millisecond)
		}
	case "flood":
		for range 30 {
			s.feed(20, 3)
		}
	case "wait":
		s.wait(pick(s.random, time.Second, 6*time.Second, 20*time.Second))
	case "outage":
		output := pick(s.random, s.outputs...)
		output.down = !output.down
	case "refusal":
		s.refuses = true
		s.wait(time.Second)
		s.refuses = false
	case "pause":
		source := pick(s.random, s.sources...)
		s.r.SetPaused(source, !source.Paused)
	case "full disk":
		s.diskFull.Store(!s.diskFull.Load())
		s.wasFull = true
	case "stop", "reload":
		s.stop(event == "reload")
	case "kill":
		if s.journals {
			s.kill()
		}
	}
}

// check ends all faults, and accounts for each record.
func (s *simulation) check() {
	for _, o := range s.outputs {
		o.down = false
	}
	s.diskFull.Store(false)
	for _, source := range s.sources {
		s.r.SetPaused(source, false)
	}
	for stops := range 3 {
		if stops > 0 {
			s.stop(false)
		}
		s.wait(6 * time.Second)
		for end := s.now + time.Hour; len(s.chunks) > 0 || s.r.Totals().Queued > 0; s.wait(time.Second) {
			if s.now > end {
				s.fail("healthy outputs never get %+v", s.r.Totals())
			}
		}
	}
	if totals := s.r.Totals(); totals.Held+totals.Queued > 0 || s.largestBurst > 256<<10 {
		s.fail("left %+v; a burst made a chunk of %d bytes", totals, s.largestBurst)
	}
	missing := map[int]bool{} // results
	for _, o := range s.outputs {
		givenUpIn := map[int]int{}
		for first, ids := range o.gaveUp {
			for _, id := range ids {
				givenUpIn[id] = first
			}
		}
		for id, tag := range s.tagOf {
			first, gaveUp := givenUpIn[id]
			switch arrived := o.arrived[id]; {
			case !strings.Contains(o.tags, tag[:1]) || arrived == 1:
			case arrived > 1 && !s.mayRepeat:
				s.fail("record %d arrived %d times", id, arrived)
			case arrived > 1 || s.notHeld[id] || gaveUp && o.inherited[first] || !gaveUp && s.killedAfterFull:
			case !gaveUp && s.journals && !s.wasFull:
				s.fail("record %d of %s never arrived, and no output gave up on it", id, tag)
			case s.in.definition.Name == transaction.Definition.Name:
				missing[s.keyOf[id]] = true
			default:
				missing[id] = true
			}
		}
	}
	if len(missing) > s.reported {
		s.fail("%d results never arrived, and %d are reported as lost", len(missing), s.reported)
	}
}

func TestDeliverySimulation(t *testing.T) {
	diskFull := new(atomic.Bool)
	runner.UseFiles(t, fillingDisk{store.Disk, diskFull})
	runner.WithoutGoroutines(t)
	for seed := *firstSeed; seed < *firstSeed+uint64(*simulations) && !t.Failed(); seed++ {
		passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSimulation(t, seed, diskFull)
			for range 25 {
				s.act()
			}
			s.check()
		})
		if !passed {
			t.Logf("to replay it: go test ./pkg/runner -run Simulation -simulation.seed %d -simulation.runs 1", seed)
		}
	}
}
