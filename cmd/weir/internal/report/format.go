package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func grouped(n int64) string { return message.NewPrinter(language.English).Sprintf("%d", n) }

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

// rounded keeps three digits, or all those of the whole part.
func rounded(value float64) string {
	if value > 0 && value < 0.01 {
		return "<0.01"
	}
	if value >= 100 {
		return message.NewPrinter(language.English).Sprintf("%.0f", value)
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func percent(share float64) string {
	if share > 0 && share < 0.0001 {
		return "<0.01%"
	}
	return rounded(math.Round(share*1e4)/100) + "%"
}

// scaled writes a value in the largest of some units, each a thousand times the one before.
func scaled(value float64, units ...string) string {
	for ; value >= 999.5 && len(units) > 1; units = units[1:] {
		value /= 1000
	}
	return rounded(value) + units[0]
}

func nanoseconds(value float64) string { return scaled(value, " ns", " µs", " ms", " s") }
func abbreviated(value float64) string { return scaled(value, "", "k", "M", "G", "T") }

func timestamp(second int64) string { return time.Unix(second, 0).UTC().Format(time.DateTime) }

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

func elapsed(seconds int64) string {
	var parts []string
	for _, unit := range []struct {
		seconds int64
		name    string
	}{{day, "d"}, {hour, "h"}, {minute, "min"}, {1, "s"}} {
		if seconds >= unit.seconds {
			parts = append(parts, fmt.Sprintf("%d %s", seconds/unit.seconds, unit.name))
			seconds %= unit.seconds
		}
	}
	return strings.Join(parts, " ")
}
