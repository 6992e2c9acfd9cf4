package metrics

// Sampled is the statistics that only sampling has.
type Sampled struct {
	// All has no In, which is that of the Totals.
	All Flow
	// Groups are those of stats_by. A later sample of either list only adds to it.
	Groups, Rules []Flow
	// DryRun is true if each Flow's Out and Dropped are what would have been.
	DryRun bool
	// Budget is budget_per_min, or 0, and BudgetUsed the bytes that have been charged to it.
	Budget, BudgetUsed int64
}

// Flow is what has become of some of the records. A line that passed only as a copy, before an error, is in both Out and Dropped.
type Flow struct {
	Name             string
	In, Out, Dropped Amount
}

// Amount is records, and their size as they came.
type Amount struct{ Records, Bytes int64 }

// Add counts one more record.
func (a *Amount) Add(size int) { a.Records, a.Bytes = a.Records+1, a.Bytes+int64(size) }

// Numbers returns the flow's, in the order of FlowNames.
func (f *Flow) Numbers() [6]int64 {
	return [...]int64{f.In.Records, f.In.Bytes, f.Out.Records, f.Out.Bytes, f.Dropped.Records, f.Dropped.Bytes}
}

// FlowNames returns what the numbers of a Flow are called.
func FlowNames(dryRun bool) [6]string {
	if dryRun {
		return [...]string{"in_records", "in_bytes", "would_pass_records", "would_pass_bytes", "would_drop_records", "would_drop_bytes"}
	}
	return [...]string{"in_records", "in_bytes", "out_records", "out_bytes", "dropped_records", "dropped_bytes"}
}

// dropped returns what a real run has dropped, or what a dry run would have.
func (s *Sampled) dropped(dryRun bool) Amount {
	if s.DryRun != dryRun {
		return Amount{}
	}
	return s.All.Dropped
}

// The names of the Sampling files.
const (
	PassedAsContext = ".PASSED-CONTEXT"
	BytesDropped    = ".BYTES-DROPPED"
	WouldDrop       = ".WOULD-DROP"
	BytesWouldDrop  = ".BYTES-WOULD-DROP"
	BudgetUsed      = ".BUDGET-USED"
	Budget          = ".BUDGET-PER-MIN"
)

// Sampling is the further series of a sampler.
var Sampling = []Series{
	{PassedAsContext, Count, "", func(t *Totals) int64 { return t.PassedAsContext }},
	{BytesDropped, Count, "", func(t *Totals) int64 { return t.Sampled.dropped(false).Bytes }},
	{WouldDrop, Count, "", func(t *Totals) int64 { return t.Sampled.dropped(true).Records }},
	{BytesWouldDrop, Count, "", func(t *Totals) int64 { return t.Sampled.dropped(true).Bytes }},
	{BudgetUsed, Count, "", func(t *Totals) int64 { return t.Sampled.BudgetUsed }},
	{Budget, Level, "", func(t *Totals) int64 { return t.Sampled.Budget }},
}

// PrometheusSampling is the further metrics of a sampler.
var PrometheusSampling = []Exported{
	{"passed_as_context_records_total", "Dropped records that passed after all, for keep_before.", false, func(t *Totals) float64 { return float64(t.PassedAsContext) }},
	{"dropped_bytes_total", "Size of the records that sampling dropped.", false, func(t *Totals) float64 { return float64(t.Sampled.dropped(false).Bytes) }},
	{"would_drop_records_total", "Records that a dry run would have dropped.", false, func(t *Totals) float64 { return float64(t.Sampled.dropped(true).Records) }},
	{"would_drop_bytes_total", "Size of the records that a dry run would have dropped.", false, func(t *Totals) float64 { return float64(t.Sampled.dropped(true).Bytes) }},
	{"budget_bytes_per_minute", "The option budget_per_min, or 0.", true, func(t *Totals) float64 { return float64(t.Sampled.Budget) }},
	{"budget_used_bytes_total", "Bytes that were charged to the budget.", false, func(t *Totals) float64 { return float64(t.Sampled.BudgetUsed) }},
	{"rules_file_failed", "1 while the last change to rules_file could not be loaded.", true, func(t *Totals) float64 {
		if t.FileFailed {
			return 1
		}
		return 0
	}},
}

// Breakdown is one of the lists of flows. Its metrics are weir_<Label>_<a name of FlowNames>_total, with that label.
type Breakdown struct {
	Label, Suffix, Help string
	Flows               func(*Sampled) []Flow
}

// Breakdowns is all of them.
var Breakdowns = []Breakdown{
	{"group", ".BY-GROUP", "For each value of stats_by.", func(s *Sampled) []Flow { return s.Groups }},
	{"rule", ".BY-RULE", "For each rule of rules_file.", func(s *Sampled) []Flow { return s.Rules }},
}
