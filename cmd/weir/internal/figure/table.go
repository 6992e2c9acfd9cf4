package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"weir/pkg/metrics"
)

// Table is rows under a heading.
type Table struct {
	Heading []string
	Rows    [][]string
	// Words is the columns that have text. The others have numbers, and are set to the right.
	Words []int
}

// IsWords reports whether a column has text.
func (t Table) IsWords(column int) bool { return slices.Contains(t.Words, column) }

// Text lays the table out for a terminal.
func (t Table) Text() string {
	const longestCell = 90
	lines := [][]string{t.Heading}
	for _, row := range t.Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, Printable(cell, longestCell))
		}
		lines = append(lines, cells)
	}
	widths := make([]int, len(t.Heading))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, cells := range lines {
		line := ""
		for i, cell := range cells {
			if t.IsWords(i) {
				line += fmt.Sprintf("  %-*s", widths[i], cell)
			} else {
				line += fmt.Sprintf("  %*s", widths[i], cell)
			}
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

// Printable cuts a user's text to some characters, and leaves none in it that would steer a terminal.
func Printable(text string, longest int) string {
	shown := []rune(strings.Map(func(c rune) rune {
		switch {
		case unicode.IsSpace(c):
			return ' '
		case !unicode.IsGraphic(c):
			return unicode.ReplacementChar
		}
		return c
	}, text))
	if len(shown) > longest {
		return string(shown[:longest-1]) + "…"
	}
	return string(shown)
}

// Flows returns a sampler's table by group or by rule, with the costliest first. Those past the most rows share one.
func Flows(label string, flows []metrics.Flow, dryRun bool, most int) Table {
	title, dropped := "By "+label, "dropped"
	if dryRun {
		title, dropped = title+", dry run", "would drop"
	}
	t := Table{Heading: []string{title, "records", "bytes", dropped, "bytes", "share"}, Words: []int{0}}
	flows = slices.SortedFunc(slices.Values(flows), func(a, b metrics.Flow) int {
		return cmp.Or(cmp.Compare(b.In.Bytes, a.In.Bytes), cmp.Compare(a.Name, b.Name))
	})
	if len(flows) > most {
		rest := metrics.Flow{Name: fmt.Sprintf("(%s more)", Grouped(int64(len(flows)-most+1)))}
		for _, f := range flows[most-1:] {
			AddFlow(&rest, f.Numbers())
		}
		flows = append(flows[:most-1], rest)
	}
	for _, f := range flows {
		t.Rows = append(t.Rows, []string{
			f.Name, Grouped(f.In.Records), Bytes(float64(f.In.Bytes)),
			Grouped(f.Dropped.Records), Bytes(float64(f.Dropped.Bytes)), Percent(Share(f.Dropped.Bytes, f.In.Bytes)),
		})
	}
	return t
}

// AddFlow adds numbers that are in the order of metrics.FlowNames.
func AddFlow(f *metrics.Flow, numbers [6]int64) {
	for i, amount := range [...]*metrics.Amount{&f.In, &f.Out, &f.Dropped} {
		amount.Records, amount.Bytes = amount.Records+numbers[2*i], amount.Bytes+numbers[2*i+1]
	}
}
