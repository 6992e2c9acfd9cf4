package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"weir/pkg/config"
	"weir/pkg/metrics"
)

// summary is what one plugin of the chain did.
type summary struct {
	id, plugin string
	totals     metrics.Totals
	warnings   []string
}

func summaryText(all []summary) string {
	var text strings.Builder
	numbers := message.NewPrinter(language.English)
	for _, s := range all {
		t := s.totals
		fmt.Fprintf(&text, "\n%-44s %11s %14s\n", s.id+" ("+s.plugin+")", "records", "bytes")
		numbers.Fprintf(&text, "  %-42s %11d %14d\n", "in", t.In, t.BytesIn)
		numbers.Fprintf(&text, "  %-42s %11d %14d\n", "out", t.Out, t.BytesOut)
		for _, row := range []struct {
			label string
			count int64
		}{
			{"passed", t.Passed},
			{"  because keep was true", t.PassedByKeep},
			{"  chosen by hash", t.PassedByHash},
			{"  chosen by count", t.PassedByCount},
			{"  undecided at a limit or at the end", t.PassedByLimit},
			{"combined into results", t.Absorbed},
			{"dropped", t.Dropped},
			{"still held", t.Held},
			{"without their key", t.MissingKey},
			{"with an error", t.Errors},
			{"results dropped by having", t.FailedHaving},
			{"groups released early by a limit", t.Evicted},
		} {
			if row.count != 0 {
				numbers.Fprintf(&text, "  %-42s %11d\n", row.label, row.count)
			}
		}
		for _, warning := range s.warnings {
			text.WriteString("  warning:" + strings.TrimPrefix(config.Wrap(warning, "    "), "   "))
		}
	}
	return text.String()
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
