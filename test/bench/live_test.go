package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "weir/test/flbtest"
)

const liveRate = 4000

// liveUses stand behind the kubernetes filter. What a budget or a limit keeps depends on the clock, so its share is not checked.
var liveUses = []use{
	{"counter: percentiles by pod", "numeric_counter", "count_key ms; group_by kubernetes.pod_name; quantiles 0.5 0.99", 1, 0},
	{"sampling: 1 in 10", "sampling", "interval 10", 0, 0.1},
	{"sampling: hold", "sampling", `interval 10; hash_key trace_id; keep severity() >= "error"; hold 1s; rate_key rate`, 0, 0.118},
	{"sampling: budget of 10%", "sampling", "budget_per_min 4M; share_by kubernetes.pod_name; rate_key rate", 0, anyShare},
	{"sampling: deduplicate", "sampling", "deduplicate 1m", 0, anyShare},
	{"transaction: list", "transaction", "group_by trace_id; end phase ^end$", 0, 0.2},
	{"window: alert with a cooldown", "count_window", "size 5; key_fields client; within 1h; cooldown 1h", 1, anyShare},
	// On filesystem storage, Fluent Bit makes and deletes a chunk's file whenever a filter empties the first batch for it.
	{"Fluent Bit's grep, which keeps the errors", "grep", "regex level error", 0, anyShare},
}

// BenchmarkLive is a node on which 50 containers write a line at a time, so that a batch has about one record.
func BenchmarkLive(b *testing.B) {
	for _, f := range []form{asFilter, asProcessor} {
		for _, watcher := range []string{"inotify", "polling"} {
			b.Run(fmt.Sprint(f, "/", watcher), func(b *testing.B) {
				all := chosen(liveUses)
				measured := race(b, 2, 3, func() (entrants []entrant) {
					for i, u := range all {
						if i%3 == 0 {
							entrants = append(entrants, nothing.enterLive(b, f, watcher))
						}
						entrants = append(entrants, u.enterLive(b, f, watcher))
					}
					return entrants
				})
				measured.print("Use", append([]string{noFilter}, namesOf(all...)...)...)
			})
		}
	}
}

func (u use) enterLive(b *testing.B, f form, watcher string) entrant {
	s, folder := newService(b), b.TempDir()
	var files []*os.File
	for pod := range pods {
		file, err := os.Create(filepath.Join(folder, containerName(pod)+".log"))
		Must(b, err)
		b.Cleanup(func() { Must(b, file.Close()) })
		files = append(files, file)
	}
	s.flush, s.settings = time.Second, fmt.Sprintf("storage.path: buffer, parsers_file: %q", filepath.Join(Root(), "conf", "parsers.conf"))
	s.inputs = item("tail", fmt.Sprintf("path %s/*.log; db tail.db; storage.type filesystem; inotify_watcher %v; %s", folder, watcher == "inotify", containerTail))
	s.outputs = item("null", "match *; format json_lines")
	s.add(kubernetesFilter(b, folder), f).add(u, f).launch()

	// The requests of a pod follow each other, and the pods take turns.
	lines := slices.Clone(events())
	slices.SortStableFunc(lines, func(a, b event) int { return strings.Compare(a.trace, b.trace) })
	byPod := make([][]string, pods)
	for _, e := range lines {
		byPod[e.pod] = append(byPod[e.pod], e.own().in(e.pod))
	}
	round := 0
	return entrant{
		name: u.name,
		turn: func() func() float64 {
			s.AwaitStart()
			round++
			before, began := s.CPU(), time.Now()
			for n := range roundRecords {
				pause := unix.NsecToTimespec(int64(time.Until(began.Add(time.Duration(n) * time.Second / liveRate))))
				_ = unix.Nanosleep(&pause, nil) // it fails if the time has come
				line := strings.Replace(byPod[n%pods][n/pods], roundMark, fmt.Sprintf("%08x", round), 1)
				_, err := files[n%pods].WriteString(CRILine(time.Now(), "stdout", line) + "\n")
				Must(b, err)
			}
			return func() float64 {
				time.Sleep(2 * time.Second) // for the hold, and then the flush
				return float64(s.CPU()-before) / roundRecords
			}
		},
		check: func() {
			s.awaitShare(u.name, u.kept+u.made, round*roundRecords)
			s.end(u.name)
		},
	}
}
