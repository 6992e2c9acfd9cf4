// Package figure writes numbers and tables for people to read.
package figure

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Grouped writes a number with commas.
func Grouped(n int64) string { return message.NewPrinter(language.English).Sprintf("%d", n) }

// Counted writes a number of things.
func Counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Grouped(n) + " " + noun
}

// Rounded keeps three digits, or all those of the whole part.
func Rounded(value float64) string {
	if value > 0 && value < 0.01 {
		return "<0.01"
	}
	if value >= 100 {
		return message.NewPrinter(language.English).Sprintf("%.0f", value)
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// Share is 0 of nothing.
func Share[N int | int64 | float64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Percent writes a share. Only the whole is 100%.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.0001:
		return "<0.01%"
	case share > 0.999 && share < 1-1e-9:
		return "99.9%"
	}
	return Rounded(math.Round(share*1e4)/100) + "%"
}

// scaled writes a value in the largest of some units, each a step times the one before.
func scaled(value, step float64, units ...string) string {
	for ; value >= step-0.5 && len(units) > 1; units = units[1:] {
		value /= step
	}
	return Rounded(value) + units[0]
}

// Nanoseconds writes a short time.
func Nanoseconds(value float64) string { return scaled(value, 1000, " ns", " µs", " ms", " s") }

// Abbreviated writes a count as 1.5M.
func Abbreviated(value float64) string { return scaled(value, 1000, "", "k", "M", "G", "T") }

// Bytes writes a size in powers of 1024, as the options read one.
func Bytes(value float64) string { return scaled(value, 1024, " B", " KB", " MB", " GB", " TB") }

// Timestamp writes Unix seconds in UTC.
func Timestamp(second int64) string { return time.Unix(second, 0).UTC().Format(time.DateTime) }

// Elapsed writes seconds as days, hours and so on.
func Elapsed(seconds int64) string {
	var parts []string
	for _, unit := range []struct {
		seconds int64
		name    string
	}{{24 * 60 * 60, "d"}, {60 * 60, "h"}, {60, "min"}, {1, "s"}} {
		if seconds >= unit.seconds {
			parts = append(parts, fmt.Sprintf("%d %s", seconds/unit.seconds, unit.name))
			seconds %= unit.seconds
		}
	}
	return strings.Join(parts, " ")
}
