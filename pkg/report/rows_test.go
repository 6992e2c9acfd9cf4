package report

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanRows = "1767225600,5\n1767225601,1234\n1767225602,70\n"

// readWithIn reads an instance whose IN file, which should be like cleanRows, has the given text.
func readWithIn(t *testing.T, text string) (*Report, error) {
	dir := folderOf(t, moment{0, passing(5)}, moment{1, passing(1234)}, moment{2, passing(70)})
	writeFile(t, dir, "a.IN.csv", text)
	return Read(dir)
}

func TestSpreadsheetFormsGiveTheSameResult(t *testing.T) {
	clean, err := readWithIn(t, cleanRows)
	must(t, err)
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanRows) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replaced(",", "\t", "\n", "\r\n"))
	must(t, err)
	for name, text := range map[string]string{
		"CRLF":             replaced("\n", "\r\n"),
		"CR":               replaced("\n", "\r"),
		"BOM":              "\ufeff" + cleanRows,
		"UTF-16 with tabs": utf16,
		"header":           "time,records\n" + cleanRows,
		"title and header": "sep=,\nWeek 1\n\n\"Unix time\",\"IN\"\n" + cleanRows,
		"quotes":           replaced("1767", `"1767`, ",", `","`, "\n", "\"\n"),
		"semicolons":       replaced(",", ";"),
		"spaces":           replaced(",", " , ", "\n", " \n"),
		"blank rows":       replaced("\n", "\n\n,\n"),
		"empty columns":    replaced("1767", ",1767", "\n", ",,\n"),
		"sorted by value":  "1767225601,1234\n1767225602,70\n1767225600,5\n",
	} {
		t.Run(name, func(t *testing.T) {
			report, err := readWithIn(t, text)
			must(t, err)
			if report.Text() != clean.Text() || len(report.Notes) > 0 {
				t.Errorf("got, with the notes %q:\n%s\nwant:\n%s", report.Notes, report.Text(), clean.Text())
			}
		})
	}
}

func TestWhatCannotBeReadIsNamedByFileAndLine(t *testing.T) {
	const first = "1767225600,5\r\n\r\n"
	for text, want := range map[string]string{
		"1.76723E+09,5\n":                          `:1: "1.76723E+09" is not a time`,
		"2026-01-01 00:00:00,5\n":                  `:1: "2026-01-01 00:00:00" is not a time`,
		"Jan 1 2026,5\n" + first:                   `:1: "Jan 1 2026" is not a time`,
		"1767225600000,5\n":                        `:1: "1767225600000" is not a time`,
		"time,records\n":                           `:1: "time" is not a time`,
		first + "Total,1309\n":                     `:3: "Total" is not a time`,
		first + "1767225601,\"1,234\"\n":           `:3: "1,234" is not one whole number`,
		first + "1767225601;1.234\n":               `:3: "1.234" is not one whole number`,
		first + "1767225601,12,34\n":               `:3: "12,34" is not one whole number`,
		first + "1767225601,\n":                    `:3: "" is not one whole number`,
		first + "1767225601,-1\n":                  `:3: -1 is negative`,
		first + "1767225601,9223372036854775807\n": `:3: 9223372036854775807 is too large`,
		first + "\x1b[2J,1\n":                      `:3: "\x1b[2J" is not a time`,
	} {
		_, err := readWithIn(t, text)
		wantText(t, err, "a.IN.csv"+want)
	}
}

func TestALastLineCutAnywhereIsNamedAndFailsNoBalance(t *testing.T) {
	for cut := 1; cut < len("1767225602,70\n"); cut++ {
		report, err := readWithIn(t, cleanRows[:len(cleanRows)-cut])
		must(t, err)
		wantText(t, report.Notes, "a.IN.csv:3: the last row")
		want := Balance{Proved: 1, Unknown: 2}
		if cut == 1 {
			want = Balance{Proved: 2, Unknown: 1}
		}
		if got := *report.Instances[0].Balance; got != want {
			t.Errorf("without the last %d bytes: got %#v, want %#v", cut, got, want)
		}
	}
}

func TestRowsThatOnlyOneFileLacksOrRepeatsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"1767225600,5\n1767225602,70\n":   "a.IN.csv has no row for the second 1767225601",
		"1767225600,5\n1767225601,1234\n": "a.IN.csv has no row for the second 1767225602",
		"0,1\n" + cleanRows:               "a.OUT.csv has no row for the second 0",
		cleanRows + "1767225602,70\n":     "a.IN.csv has the second 1767225602 more than once",
	} {
		report, err := readWithIn(t, text)
		must(t, err)
		wantText(t, report.Notes, want)
		wantText(t, report.Instances[0].Balance, "2 seconds not checked")
	}
}
