package fluentbit

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"weir/pkg/operator"
	"weir/pkg/series"
)

// recordedInput keeps what it is given until a test takes it.
type recordedInput struct{ sets [][]byte }

func (in *recordedInput) CarryMetrics(_ string, encoded []byte) error {
	in.sets = append(in.sets, encoded)
	return nil
}

func (in *recordedInput) Backlog() int { return len(bytes.Join(in.sets, nil)) }

func TestRefreshesWaitForAFlushAndForASlowOutput(t *testing.T) {
	input, metric, now := new(recordedInput), &series.Metric{Name: "m_total"}, time.Unix(0, 0)
	p := newPublisher(&operator.MetricTraits{Interval: time.Second}, metricOutputs{version: "4.2.8"}, 10*time.Second)
	p.input, p.read, p.mostBacklog = input, func(time.Duration) *series.Metric { return metric }, 1<<10
	run := func(seconds int) (err error) {
		for range seconds {
			now = now.Add(time.Second)
			_, failure := p.tick(func() time.Time { return now })
			err = errors.Join(err, failure)
		}
		return err
	}
	if err := run(5); err != nil || len(input.sets) != 0 {
		t.Fatalf("a metric without series gave %d refreshes, and %v", len(input.sets), err)
	}
	metric.Series = []series.Series{{Value: 1}}
	if err := run(23); err != nil || len(input.sets) != 3 {
		t.Fatalf("got %d refreshes, want one at once and one after each flush (%v)", len(input.sets), err)
	}
	err := run(1000)
	if backlog := input.Backlog(); !errors.Is(err, errOutputBehind) || backlog > p.mostBacklog+len(input.sets[0]) {
		t.Fatalf("%d bytes wait for the output, with the error %v", backlog, err)
	}
	input.sets, metric.Series = nil, nil
	if err := run(100); err != nil || len(input.sets) != 1 || !bytes.Contains(input.sets[0], []byte("m_total_series")) {
		t.Errorf("after the last series expired, got %q and %v", input.sets, err)
	}
}
