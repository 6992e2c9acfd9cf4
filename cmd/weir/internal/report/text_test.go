package report

import (
	"testing"

	"weir/cmd/weir/internal/figure"
	"weir/pkg/metrics"
)

// working is a second in which records pass, and take the operator some nanoseconds each.
func working(second, records, each int64) moment {
	m := moment{second, passing(records)}
	m.values[metrics.Exec] = each
	return m
}

func TestText(t *testing.T) {
	first := working(0, 9000, 100).with(1, 0)
	first.values[metrics.SinkRate], first.values[metrics.SinkExec] = 10, 2_500_000
	dir := folderOf(t, first, moment{1, nil}, working(4, 1000, 1100).with(1, 0))
	writeFile(t, dir, "a.slow.csv", "1767225604,3\n")
	const want = `a: 2026-01-01 00:00:00 to 2026-01-01 00:00:04 UTC, running for 3 s
  Load      not a bottleneck: 0.9% of a core on average, 2.59% in the busiest second
  Balance   holds in 3 seconds
  Restarts  1

  Records            total     mean/s     peak/s      v
  in                10,000      3,333      9,000  █_  ▁
  out                    0          0          0
  used                   0          0          0
  passed            10,000      3,333      9,000  █_  ▁
  absorbed               0          0          0
  dropped                0          0          0
  evicted                0          0          0
  errors                 0          0          0

  Waiting       at the end       mean       peak
  held                   0          0          0
  queued                 0          0          0

  Time            a record  mean core  peak core
  source                 -         0%         0%
  operator          200 ns      0.07%      0.11%  ▇_  █
  sink              2.5 ms      0.83%       2.5%  █_  _

  User-defined       total     mean/s     peak/s
  slow                   3          3          3      █
`
	if got := read(t, dir).Text(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestABottleneckIsCalledOne(t *testing.T) {
	report := read(t, folderOf(t, working(0, 1_000_000, 900), working(1, 1_000_000, 700)))
	wantText(t, report.Text(), "A BOTTLENECK in 1 of 2 seconds: 80% of a core on average, 90% in the busiest second; the operator takes most")
}

func TestARareBurstIsNoBottleneck(t *testing.T) {
	moments := []moment{working(0, 1_000_000, 900)}
	for second := range int64(100) {
		moments = append(moments, working(second+1, 1, 900))
	}
	wantText(t, read(t, folderOf(t, moments...)).Text(), "not a bottleneck, except in 1 second: 0.89% of a core on average")
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{figure.Nanoseconds(999.7), "1 µs"}, {figure.Nanoseconds(1234), "1.23 µs"}, {figure.Nanoseconds(5e12), "5,000 s"}, {figure.Abbreviated(1_500_000), "1.5M"},
		{figure.Percent(0.00001), "<0.01%"}, {figure.Percent(1.5), "150%"}, {figure.Rounded(0.0000123456), "<0.01"}, {figure.Elapsed(day + minute + 1), "1 d 1 min 1 s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
