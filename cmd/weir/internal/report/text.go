package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// plotColumns keeps a table of usual figures within 80 columns.
const plotColumns = 30

// Text returns a table for each instance.
func (r *Report) Text() string {
	var tables []string
	for _, in := range r.Instances {
		tables = append(tables, in.text())
	}
	return strings.Join(tables, "\n")
}

func (in *Instance) text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", in.Title(), in.period())
	for _, f := range in.findings() {
		fmt.Fprintf(&text, "  %-9s %s\n", f.Topic, f.Text)
	}
	sections := in.sections()
	widths := columnWidths(sections)
	writeLine := func(cells []string, plot string) {
		line := fmt.Sprintf("  %-*s", widths[0], cells[0])
		for i, cell := range cells[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], cell)
		}
		text.WriteString(strings.TrimRight(line+"  "+plot, " ") + "\n")
	}
	for i, s := range sections {
		text.WriteString("\n")
		marks := ""
		if i == 0 && in.Restarts != nil {
			marks = plot(in.Restarts, []rune(" v"))
		}
		writeLine(s.Heading, marks)
		for _, row := range s.Rows {
			writeLine(row.Cells, plot(row.plotted, []rune("_▁▂▃▄▅▆▇█")))
		}
	}
	for _, table := range in.breakdownTables(textRows) {
		text.WriteString("\n" + table.Text())
	}
	return text.String()
}

func columnWidths(sections []section) []int {
	widths := make([]int, len(sections[0].Heading))
	for _, s := range sections {
		for _, row := range append([]sectionRow{{Cells: s.Heading}}, s.Rows...) {
			for i, cell := range row.Cells {
				widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			}
		}
	}
	return widths
}

// plot draws the peaks of a trace. Only zero has the first level, and time without rows is blank.
func plot(t *Trace, levels []rune) string {
	if t.peak == 0 {
		return ""
	}
	var drawn []rune
	for slots := range slices.Chunk(t.slots, (len(t.slots)+plotColumns-1)/plotColumns) {
		var all tally
		for _, slot := range slots {
			all.add(slot)
		}
		if all.isEmpty() {
			drawn = append(drawn, ' ')
		} else {
			drawn = append(drawn, levels[int(math.Ceil(all.peak/t.peak*float64(len(levels)-1)))])
		}
	}
	return string(drawn)
}
