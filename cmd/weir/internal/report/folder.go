// Package report reads a folder of the statistics files that package metrics
// writes, checks that they balance, and shows them as text or as a page of charts.
package report

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weir/pkg/metrics"
)

// Report is what a statistics folder says.
type Report struct {
	Dir       string
	Instances []*Instance
	// Notes name what was left out or is in doubt.
	Notes []string
}

// Read summarises every instance in a folder. Beside an error it returns the instances that could be read.
func Read(dir string) (*Report, error) {
	report := &Report{Dir: dir}
	found, err := report.list()
	if err != nil {
		return report, err
	}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		err = errors.Join(err, report.readInstance(id, found[id]))
	}
	if err == nil && len(report.Instances) == 0 {
		err = fmt.Errorf("%s has no rows of statistics; give the folder that stats_dir names, with files like <id>%s.csv", dir, metrics.In)
	}
	return report, err
}

// listing is the files that one id has.
type listing struct {
	standard bool
	details  []string // the suffixes of those of the details
	metrics  []string // the suffixes of the user-defined ones
}

func (r *Report) list() (map[string]listing, error) {
	entries, err := os.ReadDir(r.Dir)
	if err != nil {
		return nil, err
	}
	found := map[string]listing{}
	for _, entry := range entries {
		stem, isCSV := strings.CutSuffix(strings.TrimSuffix(entry.Name(), metrics.RotatedSuffix), ".csv")
		if !isCSV || entry.IsDir() {
			continue
		}
		id, name, _ := strings.Cut(stem, ".")
		files, suffix := found[id], "."+name
		switch {
		case suffix == metrics.Rate || suffix == metrics.Exec:
			continue // a_source.RATE.csv may be a's or a_source's, so only the other files name an id
		case metrics.CheckName(id) == nil && isBreakdown(suffix):
			continue
		case metrics.CheckName(id) == nil && isDetail(suffix):
			files.details = append(files.details, suffix)
		case metrics.CheckName(id) != nil || metrics.CheckName(name) != nil:
			r.Notes = append(r.Notes, fmt.Sprintf("%q is not named <id>.<NAME>.csv, and is left out", filepath.Join(r.Dir, entry.Name())))
			continue
		case metrics.CheckMetricName(name) != nil:
			files.standard = true
		case !slices.Contains(files.metrics, suffix):
			files.metrics = append(files.metrics, suffix)
		}
		found[id] = files
	}
	return found, nil
}

func (r *Report) readInstance(id string, files listing) error {
	var all []metrics.Series
	if files.standard {
		all = slices.Clone(metrics.Standard)
	}
	for _, series := range details {
		if files.standard && slices.Contains(files.details, series.Suffix) {
			all = append(all, series)
		}
	}
	for _, suffix := range files.metrics {
		all = append(all, metrics.Series{Suffix: suffix})
	}
	t := &table{columns: map[string]*column{}}
	for _, series := range all {
		read, err := readRows(filepath.Join(r.Dir, id+series.Suffix+".csv"), series.Kind)
		if err != nil {
			return err
		}
		r.Notes = append(r.Notes, read.notes...)
		if series.Suffix == metrics.In && len(read.seconds) == 0 {
			// A start that was refused leaves some empty files behind.
			r.Notes = append(r.Notes, fmt.Sprintf("%s has no rows, so %s is left out", read.path, id))
			return nil
		}
		t.add(series.Suffix, read)
	}
	if len(t.keys) > 0 {
		t.align()
		r.Notes = append(r.Notes, t.notes()...)
		r.Notes = append(r.Notes, lateDetails(id, t)...)
		in := summarise(id, t, files)
		in.Plugin = r.pluginOf(id)
		var err error
		if in.breakdowns, err = r.readBreakdowns(id); err != nil {
			return err
		}
		r.Instances = append(r.Instances, in)
	}
	return nil
}

// Balances reports whether no instance has a second that fails the balance.
func (r *Report) Balances() bool {
	return !slices.ContainsFunc(r.Instances, func(in *Instance) bool { return in.Balance != nil && in.Balance.Failed > 0 })
}
