package fluentbit

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

// filter is one instance of the filter form, under filters: or processors:.
type filter struct {
	site     *abi.Site
	request  runner.Request
	plan     *runner.Plan // nil if the filter is not active
	log      *logger
	warnings []string
	choices  map[abi.Input]routeChoice // for the inputs with conditional routes

	hasConditionBlock bool

	releaseID func()
	runner    *runner.Runner
	exporter  *exporter
	driver    *driver // nil for an output's processor
}

func checkFilter(site *abi.Site) bool {
	f := &filter{site: site}
	isRight := roleOf(site.Filter.Properties()) != "" || f.accepts(f.check())
	if f.plan != nil {
		noteCheck(time.Now())
	}
	return isRight
}

func startFilter(site *abi.Site) abi.RunningFilter {
	if role := roleOf(site.Filter.Properties()); role != "" {
		return tapFilter{site.Engine, role}
	}
	noteCheck(time.Time{})
	f := &filter{site: site}
	if !f.accepts(f.check()) || !f.accepts(f.start()) {
		return nil
	}
	return f
}

// accepts logs the error, if there is one.
func (f *filter) accepts(err error) bool {
	if errors.As(err, new(abi.Unsupported)) {
		refuseHost(err)
	} else if err != nil {
		f.log.refuse(err)
	}
	return err == nil
}

// check tests the configuration, and starts nothing.
func (f *filter) check() (err error) {
	own, engine := f.site.Filter, f.site.Engine
	form, instances := runner.Filter, engine.Filters()
	if own.IsProcessor() {
		form, instances = runner.Processor, []abi.Filter{own}
		if f.site.Owner == (abi.Input{}) {
			form = runner.OutputProcessor
		}
	}
	filters, place := describeFilters(instances), slices.Index(instances, own)
	if filters[place].isInactive() {
		return nil
	}
	f.request = requestAt(filters, place)
	f.request.Definition, f.request.Form = definition, form
	f.log = newLogger("filter", f.request.ID(), runner.Error)
	f.plan, err = runner.Configure(f.request)
	if err != nil {
		return err
	}
	if err := checkMetric(f.plan, engine); err != nil {
		return err
	}
	if err := f.checkConditionBlock(); err != nil {
		return err
	}
	f.plan.StoragePath, f.plan.Place = engine.StoragePath(), f.place(filters[place])
	if err := f.plan.CheckJournal(); err != nil {
		return err
	}
	if form.Delivers && f.plan.QueueStorage == filesystem && engine.StoragePath() == "" {
		return f.plan.Errorf("emitter_storage.type", "the service has no storage.path; set one, or use memory")
	}
	f.warnings = append(filters[place].unreadSwitches(), lossyNeighbours(filters, place, engine.Version)...)
	if err := f.checkRoutes(filters[place]); err != nil {
		return err
	}
	return checkNeighbours(filters, place)
}

// place says where the filter stands, in words that stay the same when others are added.
func (f *filter) place(own filterConfig) string {
	switch f.request.Form {
	case runner.Processor:
		return "processor of " + f.site.Owner.Tag()
	case runner.OutputProcessor:
		return "processor of an output"
	}
	return "filter on " + own.match
}

func (f *filter) checkRoutes(own filterConfig) error {
	f.site.Engine.ConnectRoutes()
	f.choices = map[abi.Input]routeChoice{}
	for _, in := range f.site.Engine.Inputs() {
		routed, conditional := in.Routes()
		if in == f.site.Owner && routed && !abi.CanReturn(in) && !f.plan.Traits().InPlace {
			return fmt.Errorf("before Fluent Bit 5.0.5, results cannot follow the routes of a threaded input; set threaded to false for %s", in.Name())
		}
		if len(conditional) == 0 || f.site.Filter.IsProcessor() {
			continue
		}
		choice, warning, err := chooseRoute(own, f.plan.Traits(), routedInput{in.Name(), in.Tag(), conditional})
		if err != nil {
			return err
		}
		f.choices[in] = choice
		if warning != "" {
			f.warnings = append(f.warnings, warning)
		}
	}
	return nil
}

func (f *filter) start() (err error) {
	f.releaseID = claimID(&f.request)
	f.plan.ID = f.request.ID()
	f.plan.Punctual = f.request.Form.Delivers
	f.log = newLogger("filter", f.plan.ID, runner.Level(max(0, f.site.Filter.LogLevel())))
	err = checkLive(&f.request)
	if err == nil && f.request.Form.Delivers {
		f.driver, err = newDriver(f.site, f.plan, f.log)
	}
	if err == nil && test != nil {
		joinTest(f.plan, f.driver)
	}
	if err == nil {
		f.runner, err = f.log.start(f.plan)
	}
	if err == nil {
		f.exporter = newExporter(f.site.Filter.Statistics(), f.plan, f.runner.Totals(), f.driver != nil)
	}
	if err == nil && f.driver != nil {
		if f.plan.Traits().AwaitsRecords {
			f.driver.meetInputs()
		}
		f.driver.start(f.runner, f.exporter)
	}
	if err != nil {
		f.Exit()
		return err
	}
	warnIfNewer(f.site.Engine, f.log)
	for _, warning := range f.warnings {
		f.log.log(runner.Warning, warning)
	}
	f.log.flush()
	return nil
}

func (f *filter) Filter(source abi.Input, tag, chunk []byte, replace func([]byte)) {
	choice, isRouted := f.choices[source]
	switch {
	case f.hasConditionBlock && isOTLP(chunk):
		f.runner.Report("OpenTelemetry records pass through unused", errBlockStripsResource)
	case f.driver == nil:
		if ready := f.runner.Process(runner.Arrival{Tag: tag, Chunk: chunk}); ready.Changed {
			replace(ready.Inline)
		}
		f.exporter.update(f.runner.Totals())
	case f.site.Filter.IsProcessor():
		f.driver.process(tag, chunk, replace)
	case !isRouted || choice.uses(tag):
		f.driver.filter(source, tag, chunk, replace)
	}
	f.log.flush()
}

func (f *filter) Exit() {
	if f.driver != nil {
		f.driver.close()
	}
	if f.runner != nil {
		f.runner.Close()
	}
	if f.exporter != nil {
		f.exporter.statistics.Close()
	}
	f.releaseID()
	f.log.flushAtExit()
}
