package bench

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var everySetting = flag.Bool("every", false, "let Features measure every form on every shape, in both sizes of batch")

// usualSettings differ from the first in one way each, or in the size of a batch too.
var usualSettings = []string{
	"filter/nested/1000", "filter/flat/1000", "filter/unparsed/1000", "filter/mixed/1000", "filter/otlp/1000",
	"filter/nested/10", "filter/flat/10", "filter/otlp/10",
	"processor/nested/1000", "output/nested/1000", "command/nested/1000",
}

// BenchmarkFeatures compares each use with no filter, in a form, on a shape of records, and in batches of a size.
func BenchmarkFeatures(b *testing.B) {
	var settings []string
	measured := map[string]costs{}
	for _, f := range []form{asFilter, asProcessor, asOutput, asCommand} {
		for _, batch := range []int{1000, 10} {
			for _, s := range shapes {
				setting := fmt.Sprintf("%s/%s/%d", f, s.name, batch)
				if f == asCommand && (s.json == nil || batch != 1000) || !*everySetting && !slices.Contains(usualSettings, setting) {
					continue
				}
				b.Run(setting, func(b *testing.B) {
					measured[setting] = measureFeatures(b, f, s, batch, f == asFilter && batch == 1000 && s.json != nil)
					settings = append(settings, setting)
				})
			}
		}
	}
	if len(settings) > 1 {
		printRatios(settings, measured)
	}
}

func measureFeatures(b *testing.B, f form, s shape, batch int, closely bool) costs {
	all := slices.DeleteFunc(chosen(uses), func(u use) bool {
		return f == asOutput && u.has("metric_name")
	})
	if f == asFilter || f == asProcessor {
		all = append(all, stockFilter)
	}
	starts, turns, rounds := 1, 3, 5
	if closely {
		starts, turns, rounds = 3, 4, 6
	} else if s.json == nil || f == asCommand {
		rounds = 2
	}
	var enter func(use) entrant
	if f == asCommand {
		file := s.writeFile(b, rounds)
		enter = func(u use) entrant { return u.on(b, s).enterCommand(b, file) }
	} else {
		l := s.load(batch, rounds)
		enter = func(u use) entrant { return u.on(b, s).enter(b, f, l) }
	}
	measured := raceUses(b, starts, turns, all, enter)
	measured.print("Use", append([]string{noFilter}, namesOf(all...)...)...)
	return measured
}

func printRatios(settings []string, measured map[string]costs) {
	fmt.Printf("\n| Use | %s |\n|---|%s\n| %s, in ns a record |", strings.Join(settings, " | "), strings.Repeat("---:|", len(settings)), noFilter)
	for _, setting := range settings {
		fmt.Printf(" %.0f |", measured[setting].median(noFilter))
	}
	for _, u := range append(chosen(uses), stockFilter) {
		fmt.Printf("\n| %s |", u.name)
		for _, setting := range settings {
			if measured[setting][u.name] == nil {
				fmt.Print(" |")
			} else {
				fmt.Printf(" %.2f |", measured[setting].ratio(u.name, noFilter))
			}
		}
	}
	fmt.Print("\n\n")
}
