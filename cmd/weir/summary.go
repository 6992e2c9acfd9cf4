package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"weir/cmd/weir/internal/figure"
	"weir/pkg/config"
	"weir/pkg/metrics"
)

// summary is what one plugin of the chain did.
type summary struct {
	id, plugin string
	totals     metrics.Totals
	warnings   []string
	// minutes is how many calendar minutes a replay has touched, or 0.
	minutes int64
}

// summaryRows is the most that a table by group or by rule has.
const summaryRows = 20

func summaryText(all []summary) string {
	var text strings.Builder
	for _, s := range all {
		text.WriteString(s.text())
	}
	return text.String()
}

func (s summary) text() string {
	var text strings.Builder
	t, sampled := s.totals, s.totals.Sampled
	line := func(label, records, bytes string) {
		text.WriteString(strings.TrimRight(fmt.Sprintf("%-44s %11s %14s", label, records, bytes), " ") + "\n")
	}
	dropped, wouldDrop := metrics.Amount{Records: t.Dropped, Bytes: sampled.All.Dropped.Bytes}, metrics.Amount{}
	if sampled.DryRun {
		dropped.Bytes, wouldDrop = 0, sampled.All.Dropped
	}
	text.WriteString("\n")
	line(s.id+" ("+s.plugin+")", "records", "bytes")
	line("  in", figure.Grouped(t.In), figure.Grouped(t.BytesIn))
	line("  out", figure.Grouped(t.Out), figure.Grouped(t.BytesOut))
	for _, row := range []struct {
		label          string
		records, bytes int64
	}{
		{"passed", t.Passed, 0},
		{"  because keep was true", t.PassedByKeep, 0},
		{"  chosen by hash", t.PassedByHash, 0},
		{"  chosen by count, rate or budget", t.PassedByCount, 0},
		{"  undecided at a limit or at the end", t.PassedByLimit, 0},
		{"combined into results", t.Absorbed, 0},
		{"dropped" + shareOf(dropped.Bytes, t.BytesIn), dropped.Records, dropped.Bytes},
		{"  passed after all, as context", t.PassedAsContext, 0},
		{"would drop" + shareOf(wouldDrop.Bytes, t.BytesIn), wouldDrop.Records, wouldDrop.Bytes},
		{"budget used" + s.budgetShare(), 0, sampled.BudgetUsed},
		{"still held", t.Held, 0},
		{"without their key", t.MissingKey, 0},
		{"with an error", t.Errors, 0},
		{"results dropped by having", t.FailedHaving, 0},
		{"results lost", t.Lost, 0},
		{"groups released early by a limit", t.Evicted, 0},
	} {
		if row.records != 0 || row.bytes != 0 {
			line("  "+row.label, unlessZero(row.records), unlessZero(row.bytes))
		}
	}
	for _, warning := range s.warnings {
		text.WriteString("  warning:" + strings.TrimPrefix(config.Wrap(warning, "    "), "   "))
	}
	for _, by := range metrics.Breakdowns {
		if flows := by.Flows(&sampled); len(flows) > 0 {
			text.WriteString("\n" + figure.Flows(by.Label, flows, sampled.DryRun, summaryRows).Text())
		}
	}
	return text.String()
}

func unlessZero(n int64) string {
	if n == 0 {
		return ""
	}
	return figure.Grouped(n)
}

func shareOf(bytes, all int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf(" (%s of the bytes)", figure.Percent(figure.Share(bytes, all)))
}

func (s summary) budgetShare() string {
	if s.minutes == 0 {
		return ""
	}
	sampled := s.totals.Sampled
	return fmt.Sprintf(" (%s of %s)", figure.Percent(figure.Share(sampled.BudgetUsed, sampled.Budget*s.minutes)), figure.Counted(s.minutes, "minute"))
}

// mostWarnings bounds what a pipe that runs for days leaves for the summary.
const mostWarnings = 20

// warnings keeps one plugin's warnings for the summary, and prints them at once unless they are deferred.
type warnings struct {
	id       string
	console  *console
	deferred bool

	mu   sync.Mutex
	kept []string
}

func (w *warnings) add(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	keeps := len(w.kept) < mostWarnings
	if keeps {
		w.kept = append(w.kept, message)
	}
	if !keeps || !w.deferred {
		w.console.Printf("%s: %s", w.id, message)
	}
}

func (w *warnings) list() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.kept)
}
