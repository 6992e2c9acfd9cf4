package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	statistics "weir/cmd/weir/internal/report"
)

const reportUsage = `Usage: weir report DIR [--html FILE]

Summarises the statistics in DIR, the folder that stats_dir names.
The exit status is 1 if a file cannot be read or a balance fails.

  --html FILE   also write the report as one page of charts
`

func report(args []string, stdout, stderr io.Writer) int {
	dir, pagePath, err := parseReportArguments(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(stdout, reportUsage)
		return exitOK
	} else if err != nil {
		fmt.Fprintf(stderr, "weir report: %v\n\n%s", err, reportUsage)
		return exitUsage
	}
	found, err := statistics.Read(dir)
	for _, note := range found.Notes {
		fmt.Fprintln(stderr, "weir report: note:", note)
	}
	_, printErr := io.WriteString(stdout, found.Text())
	// A page without some instance would look complete.
	if err == nil && pagePath != "" {
		var page bytes.Buffer
		err = found.WriteHTML(&page)
		if err == nil {
			err = os.WriteFile(pagePath, page.Bytes(), 0o644)
		}
	}
	err = errors.Join(err, printErr)
	if err != nil {
		fmt.Fprintln(stderr, "weir report:", err)
	}
	if err != nil || !found.Balances() {
		return exitInput
	}
	return exitOK
}

func parseReportArguments(args []string) (dir, pagePath string, err error) {
	flags := flag.NewFlagSet("report", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("html", "", func(path string) error {
		pagePath = path
		if path == "" {
			return errors.New("it needs a file name")
		}
		return nil
	})
	var dirs []string
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		dirs = append(dirs, flags.Arg(0))
	}
	if err != nil {
		return "", "", err
	}
	if len(dirs) != 1 {
		return "", "", fmt.Errorf("give one folder, not %d", len(dirs))
	}
	return dirs[0], pagePath, nil
}
