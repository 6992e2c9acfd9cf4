package analysis

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"weir/cmd/weir/internal/figure"
	"weir/cmd/weir/internal/report"
	"weir/pkg/config"
)

// The rows of a list in the text, and on the page.
const textRows, pageRows = 10, 25

func size(bytes int64) string { return figure.Bytes(float64(bytes)) }

// overview is sentences about the input.
func (a *Analysis) overview() string {
	text := fmt.Sprintf("%s in %s, from %s.", size(a.Bytes), figure.Counted(a.Lines, "line"), figure.Counted(int64(a.Files), "file"))
	if a.HasTime {
		busiest := slices.MaxFunc(a.Minutes, func(a, b Minute) int { return int(a.Bytes - b.Bytes) })
		text += fmt.Sprintf(" They are from %s to %s UTC. A minute with lines has %s on average, and the busiest %s.",
			a.Minutes[0].Start.Format("2006-01-02 15:04"), a.Minutes[len(a.Minutes)-1].Start.Format("2006-01-02 15:04"),
			size(a.Bytes/int64(len(a.Minutes))), size(busiest.Bytes))
	}
	if a.Sample != nil {
		text += fmt.Sprintf(" The kinds and the policies are estimates, from a sample of %s that is spread over the quiet parts and the busy ones.", size(a.Sample.Bytes))
	}
	return text
}

// advice is sentences about the first policy.
func (a *Analysis) advice() string {
	live := a.Policies[0].BytesSaved
	text := fmt.Sprintf("This filter saves %s of the bytes on live traffic.", figure.Percent(live))
	if math.Abs(live-a.SavedInBacklog) >= 0.005 {
		text += fmt.Sprintf(" On these old files, which Fluent Bit reads as a backlog, expect %s.", figure.Percent(a.SavedInBacklog))
	}
	if a.ByNamespace {
		text += " Put it before the kubernetes filter, so that labels do not count toward the budget."
	}
	return text
}

func (a *Analysis) filterText() string {
	text := "- name: sampling\n"
	for _, option := range a.Filter() {
		text += fmt.Sprintf("  %s: %s\n", option.Name, yamlText(option.Value))
	}
	return text
}

func (a *Analysis) tenantsName() string {
	if a.ByNamespace {
		return "Namespace"
	}
	return "Source"
}

// lossOf returns the share of a tenant's lines that the first policy drops.
func (a *Analysis) lossOf(t *Tenant) float64 {
	for _, loss := range a.Policies[0].Losses {
		if loss.Tenant == t.Name {
			return loss.Lines
		}
	}
	return 0
}

func (a *Analysis) cost(lines, bytes int64) []string {
	return []string{figure.Grouped(lines), size(bytes), figure.Percent(figure.Share(bytes, a.Bytes))}
}

// titled says so in the heading if a list is cut.
func titled(name string, count, most int) string {
	if count > most {
		return fmt.Sprintf("%s (top %d of %s)", name, most, figure.Grouped(int64(count)))
	}
	return name
}

func (a *Analysis) costTables(most int) []figure.Table {
	tenants := figure.Table{Heading: []string{titled(a.tenantsName(), len(a.Tenants), most), "lines", "bytes", "share", "lines lost"}, Words: []int{0}}
	for _, t := range a.Tenants[:min(len(a.Tenants), most)] {
		tenants.Rows = append(tenants.Rows, slices.Concat([]string{t.Name}, a.cost(t.Lines, t.Bytes), []string{figure.Percent(a.lossOf(t))}))
	}
	sources := figure.Table{Heading: []string{titled("Container", len(a.Sources), most), "lines", "bytes", "share"}, Words: []int{0}}
	for _, s := range a.Sources[:min(len(a.Sources), most)] {
		sources.Rows = append(sources.Rows, append([]string{s.Name}, a.cost(s.Lines, s.Bytes)...))
	}
	kinds := figure.Table{Heading: []string{"lines", "bytes", "share", strings.ToLower(a.tenantsName()), "level", "Kind of message"}, Words: []int{3, 4, 5}}
	for _, k := range a.Kinds[:min(len(a.Kinds), most)] {
		kinds.Rows = append(kinds.Rows, append(a.cost(k.Lines, k.Bytes), k.Tenant, k.Severity, k.Pattern))
	}
	if !a.ByNamespace {
		return []figure.Table{tenants, kinds}
	}
	return []figure.Table{tenants, sources, kinds}
}

func shareOrDash(share *float64) string {
	if share == nil {
		return "-"
	}
	return figure.Percent(*share)
}

func (a *Analysis) policyTable() figure.Table {
	t := figure.Table{Heading: []string{"Policy", "bytes saved", "kinds left", "errors left", "who loses lines"}, Words: []int{0, 4}}
	for _, p := range a.Policies {
		t.Rows = append(t.Rows, []string{p.Name, figure.Percent(max(0, p.BytesSaved)), shareOrDash(p.KindsLeft), shareOrDash(p.ErrorsLeft), a.losers(p)})
	}
	return t
}

func (a *Analysis) losers(p *Policy) string {
	const named = 2
	var names []string
	for _, loss := range p.Losses[:min(len(p.Losses), named)] {
		names = append(names, loss.Tenant+" "+figure.Percent(loss.Lines))
	}
	switch {
	case len(p.Losses) == 0:
		return "nobody"
	case len(p.Losses) > named:
		return fmt.Sprintf("%d of %d: %s, …", len(p.Losses), len(a.Tenants), strings.Join(names, ", "))
	}
	return strings.Join(names, ", ")
}

// Text returns the analysis for a terminal.
func (a *Analysis) Text() string {
	paragraph := func(text string) string { return config.Wrap(figure.Printable(text, math.MaxInt), "") }
	parts := []string{paragraph(a.overview())}
	for _, table := range append(a.costTables(textRows), a.policyTable()) {
		parts = append(parts, table.Text())
	}
	for _, note := range a.Notes {
		parts = append(parts, paragraph(note))
	}
	filter := "  " + strings.ReplaceAll(strings.TrimSpace(a.filterText()), "\n", "\n  ") + "\n"
	return strings.Join(append(parts, paragraph(a.advice()), filter), "\n")
}

//go:embed page.html
var pageText string

// bar is a row of a chart. Its parts are percentages of the full width.
type bar struct {
	Name, Label string
	Parts       []float64
}

// WriteHTML writes one page, which needs no script and no other file.
func (a *Analysis) WriteHTML(w io.Writer) error {
	page, err := report.Page(pageText, template.FuncMap{})
	if err != nil {
		return err
	}
	var tenants, saved, kinds []bar
	for _, t := range a.Tenants[:min(len(a.Tenants), textRows)] {
		width, lost := 100*figure.Share(t.Bytes, a.Tenants[0].Bytes), a.lossOf(t)
		tenants = append(tenants, bar{t.Name, size(t.Bytes), []float64{math.Round(10*width*(1-lost)) / 10, math.Round(10*width*lost) / 10}})
	}
	for _, p := range a.Policies {
		saved = append(saved, bar{p.Name, figure.Percent(max(0, p.BytesSaved)), []float64{math.Round(100 * max(0, p.BytesSaved))}})
		if p.KindsLeft != nil {
			kinds = append(kinds, bar{p.Name, figure.Percent(*p.KindsLeft), []float64{math.Round(100 * *p.KindsLeft)}})
		}
	}
	return page.Execute(w, map[string]any{
		"Overview": a.overview(), "Advice": a.advice(), "Filter": a.filterText(), "Notes": a.Notes, "First": a.Policies[0].Name,
		"Policies": a.policyTable(), "Costs": a.costTables(pageRows), "Timeline": a.timeline(),
		"TenantsName": strings.ToLower(a.tenantsName()), "Tenants": tenants, "Saved": saved, "Kinds": kinds,
	})
}

// timeline returns a chart of the minutes, or nil. It leaves out the first and the last few bytes, which may have stray dates.
func (a *Analysis) timeline() any {
	if !a.HasTime {
		return nil
	}
	const stray = 0.001
	var first, last, reached int64
	unit, scale := "KB a minute", float64(1<<10)
	if a.Budget > 1<<20 {
		unit, scale = "MB a minute", 1<<20
	}
	written, passed, budget := map[int64]float64{}, map[int64]float64{}, map[int64]float64{}
	for _, m := range a.Minutes {
		at := m.Start.UnixNano() / minute
		if figure.Share(reached, a.Bytes) <= stray {
			first = at
		}
		if figure.Share(reached, a.Bytes) < 1-stray {
			last = at
		}
		reached += m.Bytes
		written[at], budget[at] = float64(m.Bytes)/scale, float64(a.Budget)/scale
		if a.Sample == nil {
			passed[at] = a.Policies[0].passed.byMinute[at] / scale
		}
	}
	lines := []report.Line{{Name: "written", ByMinute: written}, {Name: "budget", ByMinute: budget}}
	if len(passed) > 0 {
		lines = append(lines, report.Line{Name: "passed", ByMinute: passed})
	}
	return report.MinuteChart("Bytes over time", unit, first, last, lines...)
}
