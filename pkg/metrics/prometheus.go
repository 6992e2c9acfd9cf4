package metrics

// Exported is one metric on Fluent Bit's Prometheus endpoint. Its full name is weir_<Name>.
type Exported struct {
	Name, Help string
	IsGauge    bool
	Value      func(*Totals) float64
}

// Prometheus is the metrics of every filter instance. They are labelled by id and plugin.
var Prometheus = []Exported{
	{"in_records_total", "Records that came in.", false, func(t *Totals) float64 { return float64(t.In) }},
	{"out_records_total", "Records and results that left.", false, func(t *Totals) float64 { return float64(t.Out) }},
	{"used_records_total", "Records that the operator used.", false, func(t *Totals) float64 { return float64(t.Used) }},
	{"passed_records_total", "Records that went on.", false, func(t *Totals) float64 { return float64(t.Passed) }},
	{"absorbed_records_total", "Records that went into a result.", false, func(t *Totals) float64 { return float64(t.Absorbed) }},
	{"dropped_records_total", "Records dropped on purpose.", false, func(t *Totals) float64 { return float64(t.Dropped) }},
	{"restored_records_total", "Held records that came from store_file.", false, func(t *Totals) float64 { return float64(t.Restored) }},
	{"evicted_groups_total", "Groups released early at a limit.", false, func(t *Totals) float64 { return float64(t.Evicted) }},
	{"errors_total", "Bad records and other errors.", false, func(t *Totals) float64 { return float64(t.Errors) }},
	{"passed_by_keep_records_total", "Records that passed because of keep.", false, func(t *Totals) float64 { return float64(t.PassedByKeep) }},
	{"passed_by_hash_records_total", "Records that passed because the hash of their key was chosen.", false, func(t *Totals) float64 { return float64(t.PassedByHash) }},
	{"passed_by_count_records_total", "Records that passed as the Nth, or within a minimum or a rate limit.", false, func(t *Totals) float64 { return float64(t.PassedByCount) }},
	{"passed_by_limit_records_total", "Records that passed undecided at a limit.", false, func(t *Totals) float64 { return float64(t.PassedByLimit) }},
	{"missing_key_records_total", "Records that lacked a field to group, hash or count by.", false, func(t *Totals) float64 { return float64(t.MissingKey) }},
	{"failed_having_results_total", "Results that having dropped.", false, func(t *Totals) float64 { return float64(t.FailedHaving) }},
	{"lost_results_total", "Results that an output gave up on.", false, func(t *Totals) float64 { return float64(t.Lost) }},
	{"in_bytes_total", "Size of the records that came in, as msgpack.", false, func(t *Totals) float64 { return float64(t.BytesIn) }},
	{"out_bytes_total", "Size of the records and results that left, as msgpack.", false, func(t *Totals) float64 { return float64(t.BytesOut) }},
	{"source_seconds_total", "Time spent reading records out of chunks.", false, func(t *Totals) float64 { return t.ReadTime.Seconds() }},
	{"operator_seconds_total", "Time spent in the operator.", false, func(t *Totals) float64 { return t.WorkTime.Seconds() }},
	{"sink_seconds_total", "Time spent delivering.", false, func(t *Totals) float64 { return t.SendTime.Seconds() }},
	{"held_records", "Records held now.", true, func(t *Totals) float64 { return float64(t.Held) }},
	{"held_bytes", "Memory held now, as max_memory counts it.", true, func(t *Totals) float64 { return float64(t.HeldBytes) }},
	{"queued_records", "Results waiting for delivery.", true, func(t *Totals) float64 { return float64(t.Queued) }},
}

// PrometheusMatched describes the user-defined metrics, which have the further label "metric".
var PrometheusMatched = Exported{Name: "matched_records_total", Help: "Incoming records for which a stats_metric holds."}
