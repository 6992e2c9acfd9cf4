// Command weir runs Weir's operators on JSON Lines without Fluent Bit, and reads their statistics.
package main

import (
	"fmt"
	"io"
	"os"

	"weir/pkg/runner"
)

// Exit statuses.
const (
	exitOK    = 0
	exitInput = 1 // some input could not be read
	exitUsage = 2
)

func main() { os.Exit(command(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func command(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		fmt.Fprint(stderr, overview())
		return exitUsage
	}
	switch args[0] {
	case "run":
		return run(args[1:], stdin, stdout, stderr)
	case "report":
		return report(args[1:], stdout, stderr)
	case "help", "-h", "--help":
		return help(args[1:], stdout, stderr)
	case "version", "--version", "-V":
		fmt.Fprintln(stdout, "weir", runner.Version)
		return exitOK
	}
	fmt.Fprintf(stderr, "weir: %q is not a command; see weir help\n", args[0])
	return exitUsage
}
