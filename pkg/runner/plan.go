package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Plan is a checked configuration. Making one changes nothing outside it.
type Plan struct {
	Shared
	// The host sets these before Start. StoragePath is the service's storage.path, if it has one.
	StoragePath string
	// Place tells the instance from others of its plugin, such as by its Match, so that it finds its journal again.
	Place string
	// Punctual hosts tick when they are asked to, so a tick that is late means a frozen process.
	Punctual bool
	// Own takes the results whose input is not known, and stands for the input of a host that does not tell them apart.
	Own *Source
	// Flush and SeveralRoutes are as in delivery.Settings.
	Flush         time.Duration
	SeveralRoutes bool
	// FollowsRecords is true if the clock that Start gets is the records' own, and not the real one.
	FollowsRecords bool
	// Dropped is set only under weir test. It is as in operator.Env.
	Dropped func(e *record.Entry, reason string)

	definition operator.Definition
	form       Form
	settings   operator.Settings
	traits     operator.Traits
	given      *config.Given
	watched    []byte // what the operator's file had at the start
	named      bool   // the user chose its id
}

// Options returns the table of an operator's own options, for help and the docs.
func Options(definition operator.Definition) []config.Option {
	return definition.NewSettings(new(record.Fields)).Options()
}

// Configure checks a request.
func Configure(request Request) (*Plan, error) {
	p, err := parse(request)
	if err != nil {
		return nil, err
	}
	if !p.form.Delivers && !p.traits.InPlace {
		return nil, errors.New("cannot run under an output's processors:, where what it holds or re-tags could not continue; move it to filters: or under an input's processors: instead")
	}
	for _, option := range []string{"time_format", "time_zone"} {
		if p.given.Has(option) && p.timeField == nil {
			return nil, p.given.Errorf(option, "needs time_field; set it")
		}
	}
	if err := cmp.Or(p.checkMetric(), p.loadWatched()); err != nil {
		return nil, err
	}
	p.warnOfUnused()
	return p, p.checkPaths()
}

func parse(request Request) (*Plan, error) { return parseWith(config.Parse, request) }

func parseWith(read func([]config.Option, []config.Property) (*config.Given, error), request Request) (p *Plan, err error) {
	p = &Plan{Shared: Shared{fields: new(record.Fields)}, definition: request.Definition, form: request.Form}
	p.settings = p.definition.NewSettings(p.fields)
	p.given, err = read(p.table(), request.Properties)
	if err != nil {
		return nil, err
	}
	p.ID = request.ID()
	p.named = p.given.Has("id") || request.Alias != ""
	p.traits, err = p.settings.Check(p.given)
	return p, err
}

// table returns all of the instance's options, in the order in which they are parsed.
func (p *Plan) table() []config.Option {
	shared := p.options()
	options := slices.Concat(shared[:2], p.settings.Options(), shared[2:]) // the computed fields and message_key lead
	for i, option := range options {
		number := 0 // a numbered option is set in order, and without gaps
		options[i].Value.Set = func(items []string) error {
			number++
			p.fields.Option = option.NameOf(number)
			return option.Value.Set(items)
		}
	}
	return options
}

func (p *Plan) warnOfUnused() {
	if !p.traits.UsesEventTime {
		p.given.Unused(cmp.Or(p.traits.NoEventTime, "since nothing here depends on event time"), "time_field")
	}
	if p.StatsDir == "" {
		p.given.Unused("without stats_dir", "stats_max_size")
	}
	if p.StatsDir == "" && !p.form.Inline {
		p.given.Unused("without stats_dir", "stats_metric1")
	}
	if !p.form.Inline || !p.form.Delivers {
		p.given.Unused("outside the filter form", "emitter_storage.type")
	}
	if !p.form.Delivers || p.form.Replays {
		p.given.Unused("where results never wait", "emitter_mem_buf_limit")
	}
	if !p.form.Sink {
		p.given.Unused("outside the output form", "sink", "sink_timeout", "sink_metadata", "sink_dead_letter_dir")
	}
}

// checkPaths finds now what would fail at the start, so a bad reload is refused while the old pipeline still runs.
func (p *Plan) checkPaths() error {
	if info, err := os.Stat(p.StoreFile); err == nil && !info.Mode().IsRegular() || strings.HasSuffix(p.StoreFile, "/") {
		return p.given.Errorf("store_file", "is not a regular file; name a file in a folder that can be written")
	}
	for _, path := range []struct{ option, folder string }{{"store_file", filepath.Dir(p.StoreFile)}, {"stats_dir", p.StatsDir}} {
		if p.given.Has(path.option) {
			if err := checkWritable(path.folder); err != nil {
				return p.given.Errorf(path.option, "%v; choose a folder that this user can write", err)
			}
		}
	}
	return nil
}

// checkWritable tests the folder or, if it is still to be made, the nearest above it.
func checkWritable(folder string) error {
	err := unix.Access(folder+"/.", unix.W_OK)
	if errors.Is(err, os.ErrNotExist) && filepath.Dir(folder) != folder {
		return checkWritable(filepath.Dir(folder))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", folder, err)
	}
	return nil
}

// Traits returns what the host must know about the operator's settings.
func (p *Plan) Traits() operator.Traits { return p.traits }

// Errorf returns an error about one of the instance's options that quotes its value.
func (p *Plan) Errorf(option, format string, args ...any) error {
	return p.given.Errorf(option, format, args...)
}

// NeedsTimeField reports whether the instance depends on event time, and takes it from the records' timestamps.
// A file has no timestamps but those in its fields.
func (p *Plan) NeedsTimeField() bool { return p.traits.UsesEventTime && p.timeField == nil }
