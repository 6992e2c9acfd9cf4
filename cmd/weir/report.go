package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"weir/cmd/weir/internal/report"
)

func reportCommand() *cobra.Command {
	var pagePath string
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Summarise the statistics in a stats_dir",
		Long: `Summarise the statistics in DIR, which is the folder that stats_dir names.
The exit status is 1 if a file cannot be read or a balance fails.`,
		Example: `  weir report /var/lib/weir/stats
  weir report /var/lib/weir/stats --html report.html`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one folder, not %d", len(args))
			}
			if cmd.Flags().Changed("html") && pagePath == "" {
				return errors.New("--html needs a file name")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			return writeReport(args[0], pagePath, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&pagePath, "html", "", "also write the report to `FILE`, as one page of charts")
	return cmd
}

func writeReport(dir, pagePath string, stdout, stderr io.Writer) error {
	found, err := report.Read(dir)
	for _, note := range found.Notes {
		fmt.Fprintln(stderr, "weir: note:", note)
	}
	_, printErr := io.WriteString(stdout, found.Text()+found.TermsText())
	// A page without some instance would look complete.
	if err == nil && pagePath != "" {
		var page bytes.Buffer
		err = found.WriteHTML(&page)
		if err == nil {
			err = os.WriteFile(pagePath, page.Bytes(), 0o644)
		}
	}
	err = errors.Join(err, printErr)
	if err == nil && !found.Balances() {
		return errReported
	}
	return err
}
