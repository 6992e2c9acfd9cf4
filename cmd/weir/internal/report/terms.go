package report

import (
	"slices"
	"strings"

	"weir/pkg/config"
)

// term is a word of the report, with its meaning.
type term struct{ Name, Meaning string }

var glossary = []term{
	{"Dry run", "What the runs with dry_run would have saved. Every record passed."},
	{"Saving", "What sampling dropped, of the bytes that came in its real runs."},
	{"Budget", "How much of budget_per_min was used, in the minutes in which it ran."},
	{"Load", "The share of one CPU core that the instance used. Near 100%, it slows its pipeline."},
	{"Balance", "A check for each second that every record which came in was passed, absorbed, dropped or is still held."},
	{"in", "Records that reached the instance."},
	{"out", "Records that left it: those that passed through, and its results."},
	{"used", "Records that met the condition, and that the plugin worked on."},
	{"passed", "Records that passed through to the next filter."},
	{"absorbed", "Records that became part of a result, such as a transaction."},
	{"dropped", "Records that were dropped on purpose, as sampling does."},
	{"evicted", "Groups that were released early because of a limit, such as max_keys or max_memory."},
	{"errors", "Records that the plugin could not use, such as one whose time cannot be read."},
	{"held", "Records that the instance buffers until their group is complete."},
	{"queued", "Results that wait to be delivered."},
	{"source", "The time spent reading records."},
	{"operator", "The time spent in the plugin's own work."},
	{"sink", "The time spent delivering records."},
	{"passed by keep", "Passed because the keep expression was true."},
	{"passed by hash", "Passed because the hash of hash_key chose them."},
	{"passed by count", "Passed as one in every N, or within a limit or a budget."},
	{"passed at a limit", "Passed without a decision, because of a limit or a stop."},
	{"passed as context", "Dropped records that passed after all, for keep_before."},
	{"would drop", "Records that a dry run would have dropped."},
	{"bytes dropped", "The size of the records that sampling dropped."},
	{"bytes it would drop", "The size of the records that a dry run would have dropped."},
	{"budget used", "Bytes that were charged to budget_per_min."},
	{"results lost", "Results that an output gave up on, or that were neither delivered nor saved at a stop."},
	{"lacked a key", "Records without the field that the plugin groups, hashes or counts by."},
	{"failed having", "Results that were dropped because the having expression was false."},
}

// Terms returns the meaning of each word that the report uses.
func (r *Report) Terms() []term {
	var used []string
	for _, in := range r.Instances {
		for _, f := range in.findings() {
			used = append(used, f.Topic)
		}
		for _, s := range in.sections() {
			for _, row := range s.Rows {
				used = append(used, row.Cells[0])
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(glossary), func(t term) bool { return !slices.Contains(used, t.Name) })
}

// TermsText lays Terms out for a terminal.
func (r *Report) TermsText() string {
	const indent = "                       "
	var text strings.Builder
	for i, t := range r.Terms() {
		if i == 0 {
			text.WriteString("\nTerms\n")
		}
		text.WriteString("  " + t.Name + config.Wrap(t.Meaning, indent)[2+len(t.Name):])
	}
	return text.String()
}
