package report

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"weir/cmd/weir/internal/figure"
	"weir/pkg/metrics"
)

// Saving is the bytes that came in some runs of a sampler, and those that it dropped or would have.
type Saving struct{ In, Dropped int64 }

func (s Saving) describe(verb string) string {
	return fmt.Sprintf("%s %s of %s, which is %s", verb, figure.Bytes(float64(s.Dropped)), figure.Bytes(float64(s.In)), figure.Percent(figure.Share(s.Dropped, s.In)))
}

// BudgetUse is in bytes. PerMinute is the latest budget_per_min.
type BudgetUse struct {
	PerMinute, Used, Minutes, Busiest int64
}

func (b BudgetUse) String() string {
	text := fmt.Sprintf("%s a minute; %s used on average, %s in the busiest minute",
		figure.Bytes(float64(b.PerMinute)), figure.Percent(figure.Share(b.Used, b.Minutes*b.PerMinute)), figure.Percent(figure.Share(b.Busiest, b.PerMinute)))
	if figure.Share(b.Busiest, b.PerMinute) > 1.2 {
		text = fmt.Sprintf("%s a minute; %s charged, part of it to earlier minutes, as for a backlog", figure.Bytes(float64(b.PerMinute)), figure.Bytes(float64(b.Used)))
	}
	return text
}

// addSampling counts real runs and dry runs apart. A run that dropped nothing is taken to be like the one before, or else the next.
func (in *Instance) addSampling(t *table) {
	if slices.ContainsFunc([]string{metrics.BytesIn, metrics.BytesDropped, metrics.BytesWouldDrop, metrics.BudgetUsed, metrics.Budget},
		func(suffix string) bool { return t.columns[suffix] == nil }) {
		return
	}
	at := func(suffix string, line int) int64 { return max(0, t.columns[suffix].values[line]) }
	var mode *Saving
	var waiting int64 // the bytes whose mode is not known yet
	byMinute := map[int64]int64{}
	for line, k := range t.keys {
		if t.columns[metrics.BytesDropped].values[line] == absent {
			continue
		}
		if at(metrics.Starts, line) > 0 && mode != nil {
			mode.In, waiting = mode.In+waiting, 0
		}
		came, dropped, wouldDrop := at(metrics.BytesIn, line), at(metrics.BytesDropped, line), at(metrics.BytesWouldDrop, line)
		if dropped+wouldDrop == 0 {
			waiting += came
		} else { // the second of a restart can have both kinds of run, so it is shared by what each dropped
			dry := int64(float64(came) * figure.Share(wouldDrop, dropped+wouldDrop))
			in.Saved.In, in.Saved.Dropped = in.Saved.In+came-dry, in.Saved.Dropped+dropped
			in.WouldSave.In, in.WouldSave.Dropped = in.WouldSave.In+dry, in.WouldSave.Dropped+wouldDrop
			mode = &in.Saved
			if wouldDrop > 0 {
				mode = &in.WouldSave
			}
		}
		if budget := at(metrics.Budget, line); budget > 0 {
			byMinute[k.second()/minute] += at(metrics.BudgetUsed, line)
			in.Budget.PerMinute, in.Budget.Used = budget, in.Budget.Used+at(metrics.BudgetUsed, line)
		}
	}
	if mode != nil {
		mode.In += waiting
	}
	for _, used := range byMinute {
		in.Budget.Minutes, in.Budget.Busiest = in.Budget.Minutes+1, max(in.Budget.Busiest, used)
	}
}

func (in *Instance) samplingFindings() (all []finding) {
	if in.WouldSave.Dropped > 0 {
		all = append(all, finding{Topic: "Dry run", Text: in.WouldSave.describe("would have dropped")})
	}
	if in.Saved.Dropped > 0 {
		all = append(all, finding{Topic: "Saving", Text: in.Saved.describe("dropped")})
	}
	if in.Budget.PerMinute > 0 {
		all = append(all, finding{Topic: "Budget", Text: in.Budget.String()})
	}
	return all
}

// breakdown is the sums of one of an instance's files by group or by rule.
type breakdown struct {
	label  string
	dryRun bool
	flows  []metrics.Flow
}

// The rows of a breakdown in the text, and on the page.
const textRows, pageRows = 20, 200

func (in *Instance) breakdownTables(most int) (tables []figure.Table) {
	for _, b := range in.breakdowns {
		tables = append(tables, figure.Flows(b.label, b.flows, b.dryRun, most))
	}
	return tables
}

func isBreakdown(suffix string) bool {
	return slices.ContainsFunc(metrics.Breakdowns, func(b metrics.Breakdown) bool { return b.Suffix == strings.TrimSuffix(suffix, metrics.DryRunSuffix) })
}

func (r *Report) readBreakdowns(id string) (all []breakdown, _ error) {
	for _, mode := range []string{metrics.DryRunSuffix, ""} {
		for _, b := range metrics.Breakdowns {
			path, byName := filepath.Join(r.Dir, id+b.Suffix+mode+".csv"), map[string]metrics.Flow{}
			for _, part := range []string{path + metrics.RotatedSuffix, path} {
				if err := r.readFlows(part, byName); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return nil, err
				}
			}
			if len(byName) > 0 {
				all = append(all, breakdown{b.Label, mode != "", slices.Collect(maps.Values(byName))})
			}
		}
	}
	return all, nil
}

// flowRow allows for what a spreadsheet makes of a row, as the other files' reader does.
var flowRow = func() *regexp.Regexp {
	const number, gap = `(?:(\d+)(?:\.00?)?|"(\d+)(?:\.00?)?")`, ` *[,;\t] *`
	return regexp.MustCompile(`^[,;\s]*"?\d{9,}(?:\.00?)?"?` + gap + `("(?:[^"]|"")*"|[^"]*?)` + strings.Repeat(gap+number, 6) + `[,;\s]*$`)
}()

// readFlows leaves out a heading, and a last row that is still being written.
func (r *Report) readFlows(path string, byName map[string]metrics.Flow) error {
	text, err := readText(path)
	for number, found := 1, false; len(text) > 0 && err == nil; number++ {
		var line []byte
		var ended bool
		line, text, ended = cutLine(text)
		switch cells := flowRow.FindStringSubmatch(string(line)); {
		case cells != nil:
			name := cells[1]
			if strings.HasPrefix(name, `"`) {
				name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
			}
			name = strings.TrimPrefix(name, "'") // which kept a spreadsheet from taking it for a formula
			var numbers [6]int64
			for i := range numbers {
				numbers[i], _ = strconv.ParseInt(cells[2+2*i]+cells[3+2*i], 10, 64) // they are digits
			}
			flow := byName[name]
			figure.AddFlow(&flow, numbers)
			flow.Name, found = name, true
			byName[name] = flow
		case len(trimCell(line)) == 0, !found && isHeading(cutCells(line)):
		case !ended:
			r.Notes = append(r.Notes, fmt.Sprintf("%s:%d: the last row, %.60q, is cut short and left out", path, number, line))
		default:
			err = fmt.Errorf("%s:%d: %.60q: a row is the time, a name and six whole numbers, without thousands separators", path, number, line)
		}
	}
	return err
}
