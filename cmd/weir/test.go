package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"weir/cmd/weir/internal/configtest"
)

func testCommand() *cobra.Command {
	var program, plugins string
	cmd := &cobra.Command{
		Use:   "test FILE...",
		Short: "Check in a real Fluent Bit which records reach which output",
		Long: `Run the cases of each test file. Fluent Bit runs the configuration's parsers and
filters, with stand-ins for its inputs and outputs, and without its state files.

The exit status is 1 if a case fails, and 2 if a file is wrong or there is no Fluent Bit.`,
		Example: `  weir test audit.test.yaml

where audit.test.yaml is:

  config: fluent-bit.yaml
  cases:
    - name: errors always arrive
      inputs:
        - tag: app
          lines: '{"level":"error","msg":"order {{n}} failed"}'
          repeat: 100
      expect:
        - output: loki
          all: level == "error"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			var cases []*configtest.Case
			for _, file := range files {
				suite, err := configtest.Load(file)
				if err != nil {
					return usageError{err}
				}
				for _, note := range suite.Notes() {
					fmt.Fprintln(cmd.ErrOrStderr(), "weir: note:", note)
				}
				cases = append(cases, suite.Cases...)
			}
			fluentBit, err := configtest.Find(program, plugins)
			if err != nil {
				return usageError{err}
			}
			return runCases(fluentBit, cases, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&program, "fluent-bit", "", "the `PROGRAM` (default: $FLUENT_BIT, else on PATH, in /opt/fluent-bit/bin or in /fluent-bit/bin)")
	cmd.Flags().StringVar(&plugins, "plugins", "", "the `DIR` of Weir's plugins (default: beside weir, else ../lib/weir from there)")
	return cmd
}

// runCases runs several at a time, since they mostly wait, and prints them in order.
func runCases(fluentBit *configtest.FluentBit, cases []*configtest.Case, stdout io.Writer) error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	running := make(chan struct{}, min(2*runtime.NumCPU(), 8))
	results := make([]chan []string, len(cases))
	for i := range results {
		results[i] = make(chan []string, 1)
	}
	go func() {
		for i, c := range cases {
			running <- struct{}{}
			go func() {
				results[i] <- c.Run(interrupted, fluentBit)
				<-running
			}()
		}
	}()
	failed := 0
	for i, c := range cases {
		switch failures := <-results[i]; {
		case interrupted.Err() != nil:
		case len(failures) == 0:
			fmt.Fprintf(stdout, "ok    %s: %s\n", c.Place, c.Name)
		default:
			failed++
			fmt.Fprintf(stdout, "FAIL  %s: %s\n", c.Place, strings.ReplaceAll(strings.Join(append([]string{c.Name}, failures...), "\n"), "\n", "\n      "))
		}
	}
	if interrupted.Err() != nil {
		return errors.New("interrupted")
	}
	fmt.Fprintf(stdout, "%d passed, %d failed\n", len(cases)-failed, failed)
	if failed > 0 {
		return errReported
	}
	return nil
}
