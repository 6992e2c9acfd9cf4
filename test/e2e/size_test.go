package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	ot "weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

// A forward input closes the connection at a message over its Buffer_Max_Size, 6 MB unless it is set.
const defaultForwardInput = "[INPUT]\nname forward\nlisten 127.0.0.1\nport ${PORT}\n"

func forwardOutput(receiver *Pipeline) string {
	return Output("forward", "host 127.0.0.1", fmt.Sprint("port ", receiver.Port), "require_ack_response on")
}

// padded returns numbered bodies of about size bytes, which take turns among some keys.
func padded(first, last, keys, size int) (bodies []string) {
	for n := first; n <= last; n++ {
		bodies = append(bodies, fmt.Sprintf(`{"n":%d,"k":%d,"pad":%q}`, n, 1+n%keys, strings.Repeat("x", size)))
	}
	return bodies
}

func TestWhatWasHeldFitsADefaultForwardReceiver(t *testing.T) {
	t.Parallel()
	const records, batch = 1000, 100
	for name, c := range map[string]struct {
		keys            int
		plugin, options string
	}{
		"one long transaction":           {1, "transaction", "group_by k"},
		"transactions that end together": {batch, "transaction", "group_by k\nmax_records 10"},
		"windows that fill together":     {batch, "count_window", "key_fields k\nsize 10\nkeep_input false"},
		"one window in parts":            {1, "count_window", "size 1000\nkeep_input false"},
		"requests that fail together":    {batch, "sampling", "interval 2\nhash_key k\nhold 1h\nkeep n > 900"},
	} {
		t.Run(name, func(t *testing.T) {
			inBothForms(t, func(t *testing.T, f form) {
				p := newPipeline(t)
				receiver, receiving := startReceiver(t, defaultForwardInput)
				sections := Output(c.plugin, c.options, forwardTo(receiver), "workers 1")
				if f == asFilter {
					sections = Filter(c.plugin, c.options) + forwardOutput(receiver)
				}
				flb := p.Classic(Service+QuickRetries, ForwardInput, sections).Start()
				client := p.Dial()
				for n := 0; n < records; n += batch {
					client.SendJSON("app", padded(n+1, n+batch, c.keys, 8000)...)
				}
				flb.Stop()
				receiving.Stop()
				newTally().add(receiver.Output()).wantEachOnce(t, records)
			})
		})
	}
}

func TestTheCountsOfManyTagsFitADefaultForwardReceiver(t *testing.T) {
	const tags = 1000
	p := newPipeline(t)
	receiver, receiving := startReceiver(t, defaultForwardInput)
	patterns := strings.Join(ot.Numbered("pattern%[1]d below_%[1]d 0 %[1]d", 1, 20), "\n")
	flb := p.Classic(Service+QuickRetries, ForwardInput,
		Filter("numeric_counter", "count_key n", patterns, longInterval, "keep_input false"), forwardOutput(receiver)).Start()
	client, pod := p.Dial(), func(n int) string { return fmt.Sprintf("kube.var.log.containers.%0128d.log", n) }
	for n := range tags {
		client.SendJSON(pod(n), `{"n":0}`)
	}
	flb.Stop()
	receiving.Stop()
	results, counts := receiver.Output(), map[string]any{}
	for _, r := range results {
		maps.Copy(counts, r.Fields())
		wantEqual(t, "a part's time", r.Time, results[0].Time)
	}
	wantEqual(t, "fields", len(counts), tags*21*3)
	for n := range tags {
		wantEqual[any](t, "a tag's count", counts[pod(n)+"_below_1_count"], 1.0)
	}
}

func TestLimitsCutResultsButLoseNothing(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		const keys = 50_000
		p, flb, client := startWith(t, f.section("transaction", "group_by k", "max_keys 1000", "max_records 100"))
		for first := 1; first <= 250+keys; first += 250 {
			var bodies []string
			for n := first; n < first+250; n++ {
				bodies = append(bodies, fmt.Sprintf(`{"n":%d,"k":%d}`, n, max(n, 250))) // the first 250 have one key
			}
			client.SendJSON("app", bodies...)
		}
		flb.Stop()
		got := newTally().add(f.results(t, p))
		got.wantEachOnce(t, 250+keys)
		wantEqual(t, "cut at max_records", got.reasons["max_records"], 2)
		wantEqual(t, "evicted", got.reasons["evicted"], 1+keys-1000)
	})
}
