package bench

import (
	"fmt"
	"html"
	"strings"
)

// chart draws the medians of BenchmarkLua as bars, each with a line for the middle half of its measurements.
func (m costs) chart() string {
	const left, barsWidth, top, rowHeight, gap = 230, 460, 44, 22, 10
	const grey, blue = "#9aa4b2", "#1f6feb"
	var longest float64
	for name := range m {
		_, high := m.quartiles(name)
		longest = max(longest, high)
	}
	x := func(ns float64) float64 { return left + ns/longest*barsWidth }
	var rows strings.Builder
	y := top
	bar := func(name, label, colour string) {
		low, high := m.quartiles(name)
		fmt.Fprintf(&rows, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+14, html.EscapeString(label))
		fmt.Fprintf(&rows, `<rect x="%d" y="%d" width="%.1f" height="18" fill="%s"/>`, left, y, x(m.median(name))-left, colour)
		fmt.Fprintf(&rows, `<path d="M%.1f %dH%.1f" stroke="#222"/>`, x(low), y+9, x(high))
		fmt.Fprintf(&rows, `<text x="%.1f" y="%d">%.0f</text>`+"\n", x(high)+6, y+14, m.median(name))
		y += rowHeight
	}
	bar(noFilter, noFilter, grey)
	for _, j := range jobs {
		y += gap
		bar(j.weir.name, "Weir "+j.weir.name, blue)
		bar(j.lua.name, "Lua, the same job", grey)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="750" height="%d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="16" y="24" font-weight="bold">CPU of the whole Fluent Bit process, in nanoseconds a record (less is better)</text>
%s</svg>
`, y+gap, rows.String())
}
