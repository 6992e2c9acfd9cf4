package bench

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// chart draws each contender's median as a bar, with a line from its least to its most.
func (m costs) chart() string {
	const left, barsWidth, top, rowHeight, gap = 230, 460, 44, 22, 10
	var longest float64
	for _, measured := range m {
		longest = max(longest, slices.Max(measured))
	}
	x := func(ns float64) float64 { return left + ns/longest*barsWidth }
	var rows strings.Builder
	y, job := top-gap, ""
	for _, c := range everyone {
		if c == withCondition || c == withStats {
			continue
		}
		if c.job != job {
			y, job = y+gap, c.job
		}
		colour, label := "#9aa4b2", c.name
		if slices.Contains(weirFilters, c) {
			colour, label = "#1f6feb", "Weir "+c.name
		} else if c.name == "Lua" {
			label = "Lua, the same job"
		}
		fmt.Fprintf(&rows, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+14, html.EscapeString(label))
		fmt.Fprintf(&rows, `<rect x="%d" y="%d" width="%.1f" height="18" fill="%s"/>`, left, y, x(m.median(c))-left, colour)
		fmt.Fprintf(&rows, `<path d="M%.1f %dH%.1f" stroke="#222"/>`, x(slices.Min(m[c])), y+9, x(slices.Max(m[c])))
		fmt.Fprintf(&rows, `<text x="%.1f" y="%d">%.0f</text>`+"\n", x(slices.Max(m[c]))+6, y+14, m.median(c))
		y += rowHeight
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="750" height="%d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="16" y="24" font-weight="bold">CPU of the whole Fluent Bit process, in nanoseconds a record (less is better)</text>
%s</svg>
`, y+gap, rows.String())
}
