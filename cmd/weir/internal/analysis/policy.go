package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"weir/cmd/weir/internal/figure"
	"weir/cmd/weir/internal/logfile"
	"weir/pkg/config"
	"weir/pkg/delivery"
	"weir/pkg/operators/sampling"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// Option is one of the sampling filter's.
type Option struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

var keepErrors = Option{"keep", `severity() >= "error"`}

// tenantOptions name the tenants, for the budget and for the statistics.
func (a *analyzer) tenantOptions(option string) []Option {
	if a.ByNamespace {
		return []Option{{"field1", `namespace split($TAG, "_")[1]`}, {option, "namespace"}}
	}
	return []Option{{option, "tag"}}
}

// tryPolicies puts the one that is to be written first.
func (a *analyzer) tryPolicies() error {
	a.sample.sortAsLive()
	every := threeDigits(1 / (1 - a.Save))
	oneInN := &Policy{Name: "one line in " + every, Options: append([]Option{{"interval", every}}, a.tenantOptions("stats_by")...)}
	first, others := oneInN, []*Policy{}
	err := error(nil)
	if a.HasTime {
		first, err = a.findBudget()
		others = []*Policy{{Name: "deduplicate 1m", Options: []Option{{"deduplicate", "1m"}}}, oneInN}
	} else {
		err = a.try(false, first)
	}
	if err != nil {
		return err
	}
	if a.seen.errors > 0 {
		others = slices.Insert(others, 0, &Policy{Name: "the same, and all errors", Options: append(slices.Clone(first.Options), keepErrors)})
	}
	if a.hasDebug() {
		others = append(others, &Policy{Name: "one debug line in 100", Options: []Option{{"when", `severity() <= "debug"`}, {"interval", "100"}}})
	}
	if err := a.try(false, others...); err != nil {
		return err
	}
	a.Policies = append([]*Policy{first}, others...)
	for _, warning := range first.warnings {
		a.note("The sampler warns: %s.", warning)
	}
	a.sample.sortAsBacklog()
	backlog := &Policy{Name: "a backlog", Options: first.Options}
	err = a.try(true, backlog)
	const noticeable = 0.05
	if a.SavedInBacklog = backlog.BytesSaved; a.HasTime && a.SavedInBacklog > first.BytesSaved+noticeable {
		a.note("In old files, Fluent Bit takes a line without a time, or with a date that is still to come this year, to be of the present. " +
			"Such lines share one minute's budget, which they would not live.")
	}
	return err
}

func threeDigits(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// findBudget starts from the budget that would give the saving if each minute passed just that much, and corrects it by real runs.
func (a *analyzer) findBudget() (best *Policy, _ error) {
	const mostRuns, nearEnough, farOff, least = 6, 0.005, 0.03, 1 << 10
	off := func(p *Policy) float64 { return math.Abs(p.BytesSaved - a.Save) }
	var tried []string
	low, high := 0.0, math.Inf(1)
	for aim := a.Save; len(tried) < mostRuns && (best == nil || off(best) > nearEnough); {
		bytes := a.idealBudget(aim)
		if (bytes <= low || bytes >= high) && low > 0 && !math.IsInf(high, 0) {
			bytes = math.Sqrt(low * high)
		}
		bytes = max(bytes, least)
		budget := threeDigits(bytes/(1<<10)) + "K"
		if bytes >= 1<<20 {
			budget = threeDigits(bytes/(1<<20)) + "M"
		}
		if slices.Contains(tried, budget) {
			break
		}
		p := &Policy{Name: "a budget of " + budget, Options: append([]Option{{"budget_per_min", budget}}, a.tenantOptions("share_by")...)}
		if err := a.try(false, p); err != nil {
			return nil, err
		}
		if tried, aim = append(tried, budget), aim+a.Save-p.BytesSaved; p.BytesSaved > a.Save {
			low = bytes
		} else {
			high = bytes
		}
		if best == nil || off(p) < off(best) {
			scaled, _ := config.ParseScaled(budget)
			best, a.Budget = p, int64(scaled)
		}
	}
	if off(best) > farOff {
		a.note("No budget saves %s: these logs write too little in a minute, and a budget is at least 1K. The nearest is shown.", figure.Percent(a.Save))
	}
	return best, nil
}

func (a *analyzer) idealBudget(saving float64) float64 {
	sizes := make([]float64, 0, len(a.minutes))
	for _, bytes := range a.minutes {
		sizes = append(sizes, bytes)
	}
	slices.Sort(sizes)
	left := (1 - saving) * float64(a.Bytes)
	for i, bytes := range sizes {
		if even := left / float64(len(sizes)-i); even <= bytes {
			return even
		}
		left -= bytes
	}
	return sizes[len(sizes)-1]
}

// trial is a policy's sampler while it runs.
type trial struct {
	*runner.Runner
	policy *Policy
	send   runner.Send
}

// try runs the sample through each policy, in the order that it has. Live, the samplers' clock is the records'.
func (a *analyzer) try(isBacklog bool, policies ...*Policy) error {
	if len(policies) == 0 {
		return nil
	}
	now, current, records := a.now, a.sample.runs[0], record.NewReader(nil)
	if !isBacklog {
		now = time.Unix(0, current.at)
	}
	var trials []trial
	for _, p := range policies {
		started, err := p.start(func() time.Time { return now })
		if err != nil {
			return err
		}
		defer started.Close()
		p.passed = newTally()
		trials = append(trials, trial{started, p, runner.Sink(func(batch *delivery.Batch) error {
			source := a.byTag[string(batch.Tag)]
			p.passed.byMinute[current.at/minute] += float64(len(batch.Chunk()))
			records.Records(batch.Tag, batch.Chunk(), func(r *record.Record) { a.see(&p.passed, source, r.Raw, current.minuteWeight) })
			return nil
		})})
	}
	var chunk []byte
	var done int64
	activity := "trying " + policies[0].Name
	if len(policies) > 1 {
		activity = "trying other policies"
	}
	for _, current = range a.sample.runs {
		chunk = slices.Grow(chunk[:0], int(current.size))[:current.size]
		if _, err := a.sample.file.ReadAt(chunk, current.start); err != nil {
			return err
		}
		if isBacklog {
			records.Records(nil, chunk, func(r *record.Record) { logfile.Stamp(r.Raw, a.stampInBacklog(current, r.Timestamp())) })
		} else {
			now = time.Unix(0, current.at)
		}
		for _, t := range trials {
			t.Process(runner.Arrival{Tag: current.file.Tag, Chunk: chunk})
			_ = t.Deliver(t.send) // which takes all
		}
		done += int64(current.size)
		a.input.Console.Progress(activity, done, a.sample.size)
	}
	if a.Sample != nil {
		current.minuteWeight = 0 // what is still held would leave in a minute that is not counted
	}
	for _, t := range trials {
		_, _ = t.Stop(t.send)
		a.judge(t.policy)
	}
	return nil
}

// stampInBacklog returns the time that Fluent Bit gives a record today. A line without a time is of the present, and a date without a year of this year.
func (a *analyzer) stampInBacklog(r run, at int64) int64 {
	switch format := r.file.input.time; {
	case !r.isTimed:
		return a.now.UnixNano()
	case format != nil && !hasYear(format.format):
		own := time.Unix(0, at)
		return own.AddDate(a.now.Year()-own.Year(), 0, 0).UnixNano()
	}
	return at
}

func (p *Policy) start(now func() time.Time) (*runner.Runner, error) {
	request := runner.Request{Definition: sampling.Definition, Form: runner.Offline}
	for _, option := range p.Options {
		request.Properties = append(request.Properties, config.Property{Key: option.Name, Value: option.Value})
	}
	plan, err := runner.Configure(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	return plan.Start(func(level runner.Level, message string) {
		if level != runner.Info && len(p.warnings) == 0 {
			p.warnings = append(p.warnings, message)
		}
	}, now)
}

// judge compares what a policy has passed with what came.
func (a *analyzer) judge(p *Policy) {
	left := func(passed, all float64) *float64 {
		if all == 0 {
			return nil
		}
		return new(min(1, passed/all))
	}
	lost := func(passed, all float64) float64 {
		const rounding = 1e-9
		if share := figure.Share(all-passed, all); math.Abs(share) > rounding {
			return share
		}
		return 0
	}
	p.BytesSaved, p.LinesSaved = lost(p.passed.bytes, a.seen.bytes), lost(p.passed.lines, a.seen.lines)
	p.KindsLeft, p.ErrorsLeft = left(float64(p.passed.kindCount()), float64(a.seen.kindCount())), left(p.passed.errors, a.seen.errors)
	came, passed := map[*Tenant]float64{}, map[*Tenant]float64{}
	for _, s := range a.Sources {
		came[s.tenant], passed[s.tenant] = came[s.tenant]+a.seen.bySource[s], passed[s.tenant]+p.passed.bySource[s]
	}
	p.Losses = []Loss{}
	for _, t := range a.Tenants {
		if share := lost(passed[t], came[t]); share > 0 {
			p.Losses = append(p.Losses, Loss{t.Name, share})
		}
	}
	slices.SortStableFunc(p.Losses, func(a, b Loss) int { return cmp.Compare(b.Lines, a.Lines) })
}
