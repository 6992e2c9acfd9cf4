package report

import (
	"fmt"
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
		"decimals":         replaced(",", ".0,", "\n", ".00\n"),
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
	wantError := func(text, want string) {
		t.Helper()
		_, err := readWithIn(t, text)
		wantText(t, err, want)
	}
	const noTime, noNumber = "the first cell is not a time", "it is not two whole numbers"
	for row, cause := range map[string]string{
		"1.76723E+09,5":                  noTime,
		"2026-01-01 00:00:00,5":          noTime,
		"Jan 1 2026,5":                   noTime,
		"1767225600000,5":                noTime,
		"Total,1309":                     noTime,
		"\x1b[2J,1":                      noTime,
		`"1,767,225,601",5`:              noNumber,
		`1767225601,"1,234"`:             noNumber,
		"1767225601;1.000":               noNumber,
		"1767225601,12,34":               noNumber,
		"1767225601,":                    noNumber,
		"1767225601,-1":                  "-1 is negative",
		"1767225601,9223372036854775807": "9223372036854775807 is too large",
	} {
		wantError(row+"\n"+cleanRows, fmt.Sprintf("a.IN.csv:1: %q: %s", row, cause))
		wantError("1767225600,5\r\n\r\n"+row+"\r\n", fmt.Sprintf("a.IN.csv:3: %q: %s", row, cause))
	}
	wantError("time,records\n", `a.IN.csv:1: "time,records": `+noTime)
	wantError(cleanRows+"time,records\n", `a.IN.csv:4: "time,records": `+noTime)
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
