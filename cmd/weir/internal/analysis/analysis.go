// Package analysis answers "what should I configure?". It finds what costs the most in some log files,
// runs the real sampler on them under a few policies, and writes a configuration for one.
package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"weir/cmd/weir/internal/figure"
	"weir/cmd/weir/internal/logfile"
	"weir/pkg/expression/functions"
)

// Settings is what the user may choose.
type Settings struct {
	// Save is the share of the bytes that the first policy is to save.
	Save float64
	// Format and Time are found out if they are not set.
	Format logfile.Format
	Time   logfile.TimeField
	// Pipes has the name to show for each file that is the copy of a pipe.
	Pipes map[string]string

	sampleSize float64
}

// Analysis is the result. Bytes are those of size(), and shares are from 0 to 1.
type Analysis struct {
	Files int   `json:"files"`
	Lines int64 `json:"lines"`
	Bytes int64 `json:"bytes"`
	// HasTime is false if the lines have none. Then there are no Minutes, and no Budget.
	HasTime bool     `json:"has_time"`
	Minutes []Minute `json:"minutes"`
	// Sample is nil if the kinds and the policies are of all lines.
	Sample *Sample `json:"sample"`
	// ByNamespace is false if each source is a tenant.
	ByNamespace bool `json:"by_namespace"`
	// These have the costliest first.
	Tenants []*Tenant `json:"tenants"`
	Sources []*Source `json:"sources"`
	Kinds   []Kind    `json:"kinds"`
	// The first policy is the one that is written. SavedInBacklog is its saving when Fluent Bit reads these files now.
	Policies       []*Policy `json:"policies"`
	Budget         int64     `json:"budget_per_min"`
	SavedInBacklog float64   `json:"bytes_saved_in_backlog"`
	Notes          []string  `json:"notes"`

	inputs []*input
	// timeField is what the sampler must read, since no parser can.
	timeField logfile.TimeField
}

// Minute is one that has lines.
type Minute struct {
	Start time.Time `json:"start"`
	Bytes int64     `json:"bytes"`
}

// Sample is the part of a large input on which the policies ran.
type Sample struct {
	Minutes int   `json:"minutes"`
	Bytes   int64 `json:"bytes"`
}

// Tenant is a namespace, or else a source.
type Tenant struct {
	Name  string `json:"name"`
	Lines int64  `json:"lines"`
	Bytes int64  `json:"bytes"`
}

// Source is a container, or a file with its rotated ones.
type Source struct {
	Tenant
	tenant *Tenant
	// sampled is its lines in the sample, of which newKinds were the first of their kind.
	sampled, newKinds int
}

// Kind is a tenant's messages of one severity and pattern.
type Kind struct {
	Tenant   string `json:"tenant"`
	Severity string `json:"severity"`
	Pattern  string `json:"pattern"`
	Lines    int64  `json:"lines"`
	Bytes    int64  `json:"bytes"`
}

// Policy is some options of the sampling filter, and what they do to live traffic.
type Policy struct {
	Name       string   `json:"name"`
	Options    []Option `json:"options"`
	BytesSaved float64  `json:"bytes_saved"`
	LinesSaved float64  `json:"lines_saved"`
	// KindsLeft is those of which a line passes. Each is nil if there were none.
	KindsLeft  *float64 `json:"kinds_left"`
	ErrorsLeft *float64 `json:"errors_left"`
	Losses     []Loss   `json:"losses"`

	passed   tally
	warnings []string
}

// Loss is the share of a tenant's lines that a policy drops.
type Loss struct {
	Tenant string  `json:"tenant"`
	Lines  float64 `json:"lines"`
}

type analyzer struct {
	Settings
	*Analysis
	input *logfile.Input
	now   time.Time
	times timeFinder

	files   []*file
	tenants map[string]*Tenant
	byName  map[string]*Source
	byTag   map[string]*Source
	minutes map[int64]float64
	sample  sample
	reader  kindReader
	kinds   map[kindKey]*kind
	seen    tally
}

// Check returns what is wrong with the settings.
func (s Settings) Check() (err error) {
	if s.Time.Format != "" {
		_, err = newLineTime(s.Time.Format)
	}
	if err == nil && s.Time.Name != "" {
		_, err = s.Time.Reader()
	}
	return err
}

// Run analyzes files, each of which it reads more than once. The settings have been checked.
func Run(input *logfile.Input, names []string, settings Settings) (*Analysis, error) {
	a := &analyzer{
		Settings: settings, Analysis: &Analysis{Notes: []string{}, Minutes: []Minute{}}, input: input, now: time.Now(),
		times: timeFinder{known: map[string]*lineTime{}}, tenants: map[string]*Tenant{},
		byName: map[string]*Source{}, byTag: map[string]*Source{}, minutes: map[int64]float64{}, kinds: map[kindKey]*kind{}, seen: newTally(),
	}
	if settings.Time.Format != "" {
		a.times.given, _ = newLineTime(settings.Time.Format)
	}
	if err := a.findInputs(names); err != nil {
		return nil, err
	}
	a.count()
	err := a.takeSample()
	defer a.sample.file.Close()
	if err != nil {
		return nil, fmt.Errorf("the sample cannot be written to a temporary file; set TMPDIR to a folder with room: %w", err)
	}
	if len(a.sample.runs) == 0 {
		return nil, errors.New("there are no lines to analyze")
	}
	a.rank()
	return a.Analysis, a.tryPolicies()
}

func (a *analyzer) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

func (a *analyzer) sourceFor(name, tenant string) *Source {
	if a.byName[name] == nil {
		if a.tenants[tenant] == nil {
			a.tenants[tenant] = &Tenant{Name: tenant}
			a.Tenants = append(a.Tenants, a.tenants[tenant])
		}
		a.byName[name] = &Source{Tenant: Tenant{Name: name}, tenant: a.tenants[tenant]}
		a.Sources = append(a.Sources, a.byName[name])
	}
	return a.byName[name]
}

// listedKinds is how many kinds an analysis has.
const listedKinds = 100

// rank fills in what has been counted.
func (a *analyzer) rank() {
	a.Files = len(a.files)
	costlier := func(a, b *Tenant) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) }
	slices.SortFunc(a.Tenants, costlier)
	slices.SortFunc(a.Sources, func(a, b *Source) int { return costlier(&a.Tenant, &b.Tenant) })
	kinds := slices.SortedFunc(maps.Values(a.kinds), func(a, b *kind) int {
		if a.bytes != b.bytes {
			return cmp.Compare(b.bytes, a.bytes)
		}
		return cmp.Or(cmp.Compare(a.pattern, b.pattern), cmp.Compare(a.source.Name, b.source.Name))
	})
	for _, k := range kinds[:min(len(kinds), listedKinds)] {
		a.Kinds = append(a.Kinds, Kind{k.source.tenant.Name, k.severity.String(), k.pattern, int64(k.lines + 0.5), int64(k.bytes + 0.5)})
	}
	for _, m := range slices.Sorted(maps.Keys(a.minutes)) {
		if a.HasTime {
			a.Minutes = append(a.Minutes, Minute{time.Unix(0, m*minute).UTC(), int64(a.minutes[m])})
		}
	}
	if floods := slices.DeleteFunc(slices.Clone(a.Sources), func(s *Source) bool { return !s.isFlood() }); len(floods) > 0 {
		others := ""
		if len(floods) > 1 {
			others = " and " + figure.Counted(int64(len(floods)-1), "other source")
		}
		a.note("Most lines of %q%s are of a new kind. Those kinds are not counted in the kinds left.", floods[0].Name, others)
	}
	const fewMinutes = 3
	if a.HasTime && len(a.Minutes) <= fewMinutes {
		a.note("The logs touch only %s, so the budget may not suit longer traffic. Analyze an hour or more if you can.", figure.Counted(int64(len(a.Minutes)), "minute"))
	}
}

func (a *analyzer) hasDebug() bool {
	for _, k := range a.kinds {
		if k.severity == functions.Debug || k.severity == functions.Trace {
			return true
		}
	}
	return false
}
