package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// runTick is how often time passes for the plugins.
const runTick = 50 * time.Millisecond

func runCommand() *cobra.Command {
	flags := &runFlags{tag: "log"}
	cmd := &cobra.Command{
		Use:   "run -F PLUGIN [-p OPTION=VALUE]... [FILE]...",
		Short: "Try plugins on a log file",
		Long: `Read JSON Lines from the files, or from stdin, and print one record a line.
The exit status is 1 if a line or a file could not be read, and 2 for wrong usage.`,
		Example:               `  weir run -F sampling -p interval=10 -F count_window -p size=5 app.jsonl`,
		DisableFlagsInUseLine: true,
		Args:                  flags.takeArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(flags, cmd.InOrStdin(), cmd.OutOrStdout(), newConsole(cmd.ErrOrStderr()))
		},
	}
	flags.bind(cmd)
	return cmd
}

func run(flags *runFlags, stdin io.Reader, stdout io.Writer, messages *console) error {
	plugins, err := startChain(flags, messages.clearOf(stdout), messages)
	if err != nil {
		return usageError{err}
	}
	defer plugins.close()

	// Ctrl-C is a stop like any other, so what is held comes out.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	input := readFiles(interrupted, flags.files, stdin, messages)
	err = pump(interrupted, input, plugins, []byte(flags.tag))
	stop()
	messages.endProgress()
	err = cmp.Or(err, plugins.stop())
	if err == nil && input.failed.Load() {
		return errReported
	}
	return err
}

// pump feeds the plugins until the input ends, and ticks them meanwhile.
func pump(interrupted context.Context, input *lineInput, plugins *chain, tag []byte) (err error) {
	ticker := time.NewTicker(runTick)
	defer ticker.Stop()
	for idle := true; err == nil; {
		select {
		case <-interrupted.Done():
			return nil
		case <-ticker.C:
			err, idle = plugins.tick(idle && input.mayWait.Load()), true
		case piece, more := <-input.pieces:
			if !more {
				return nil
			}
			err, idle = plugins.feed(0, tag, piece.chunk), false
			if piece.endsFile {
				err = cmp.Or(err, plugins.endDocument(tag))
			}
		}
	}
	return err
}
