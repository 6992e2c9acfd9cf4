package metrics

import (
	"bytes"
	"encoding/csv"
	"path/filepath"
	"strconv"
	"strings"
)

// DryRunSuffix follows that of a Breakdown in the name of a dry run's file.
const DryRunSuffix = "-DRY-RUN"

// flowPeriod is the seconds between a flow's rows. A row for each second and group would be a log bill of its own.
const flowPeriod = 10

// flowFile has rows of "unix_seconds,name" and the increases of a Flow's numbers, for the flows that have any.
type flowFile struct {
	Breakdown
	file    *csvFile // or nil before the first row
	written [][6]int64
}

func (f *flowFile) write(settings *Settings, second int64, sampled *Sampled) (err error) {
	var rows bytes.Buffer
	writer := csv.NewWriter(&rows)
	for i, flow := range f.Flows(sampled) {
		if i == len(f.written) {
			f.written = append(f.written, [6]int64{})
		}
		if numbers := flow.Numbers(); numbers != f.written[i] {
			row := []string{strconv.FormatInt(second, 10), asText(flow.Name)}
			for j, total := range numbers {
				row = append(row, strconv.FormatInt(total-f.written[i][j], 10))
			}
			f.written[i], _ = numbers, writer.Write(row) // a Buffer takes all
		}
	}
	if writer.Flush(); rows.Len() == 0 {
		return nil
	}
	if f.file == nil {
		name := settings.ID + f.Suffix
		if sampled.DryRun {
			name += DryRunSuffix
		}
		if f.file, err = openCSV(filepath.Join(settings.Dir, name+".csv")); err != nil {
			return err
		}
		f.file.inherited = false
	}
	if settings.MaxSize > 0 && f.file.isFull(settings.MaxSize) {
		if err := f.file.rotate(); err != nil {
			return err
		}
	}
	return f.file.write(second, rows.Bytes())
}

// asText keeps a spreadsheet from taking a name for a formula.
func asText(name string) string {
	if strings.IndexAny(name, "=+-@'") == 0 {
		return "'" + name
	}
	return name
}
