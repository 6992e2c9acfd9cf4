// Command weir runs Weir's operators on log files without Fluent Bit, and reads their statistics.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"weir/pkg/runner"
)

// Exit statuses.
const (
	exitOK    = 0
	exitInput = 1 // some input could not be read
	exitUsage = 2
)

// errReported ends a command with exitInput, after it has printed what went wrong.
var errReported = errors.New("already reported")

// usageError ends a command with exitUsage. Any other error of a command gives exitInput.
type usageError struct{ error }

func main() { os.Exit(command(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func command(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would read os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if len(args) == 0 {
		root.SetOut(stderr)
	}
	accepted := false
	root.PersistentPreRun = func(*cobra.Command, []string) { accepted = true }

	chosen, err := root.ExecuteC()
	switch {
	case len(args) == 0:
		return exitUsage
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitInput
	case !accepted:
		fmt.Fprintf(stderr, "weir: %v\nSee %s --help.\n", err, chosen.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(stderr, "weir:", err)
	if errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitInput
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:  "weir",
		Long: overview(),
		Example: `  weir analyze /var/log/containers
  weir run -F sampling -p interval=10 app.jsonl
  weir help sampling`,
		Version:       runner.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("weir {{.Version}}\n")
	root.Flags().BoolP("version", "V", false, "print the version")
	root.AddCommand(
		analyzeCommand(),
		runCommand(),
		testCommand(),
		reportCommand(),
		stateCommand(),
		versionCommand(),
	)
	root.SetHelpCommand(helpCommand())
	root.AddCommand(completionCommand())
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Example:           "  weir version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), "weir", runner.Version)
		},
	}
}
