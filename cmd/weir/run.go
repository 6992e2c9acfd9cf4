package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"weir/cmd/weir/internal/logfile"
)

const (
	defaultTag = "log"
	// runTick is how often time passes for the plugins.
	runTick = 50 * time.Millisecond
)

func runCommand() *cobra.Command {
	flags := new(runFlags)
	cmd := &cobra.Command{
		Use:   "run {-c CONFIG | -F PLUGIN [-p OPTION=VALUE]...}... [FILE]...",
		Short: "Try plugins or a configuration on a log file",
		Long: `Read the files, or stdin, run the plugins on them, and print one record a line.
A file whose name ends in .gz is unpacked. With -c, the configuration's
store_file, journal and stats_dir are never touched.

The exit status is 1 if a line or a file could not be read, and 2 for wrong usage.`,
		Example: `  weir run -F sampling -p interval=10 -F count_window -p size=5 app.jsonl
  weir run -c /etc/fluent-bit/fluent-bit.yaml app.log.gz
  weir run --format text -F sampling -p interval=100 -p 'keep=log contains "ERROR"' app.log`,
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
	err := flags.addConfiguration(messages)
	if err != nil {
		return usageError{err}
	}
	plugins, err := startChain(flags, messages.clearOf(stdout), messages)
	if err != nil {
		return usageError{err}
	}

	// Ctrl-C is a stop like any other, so what is held comes out.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	input := logfile.Read(interrupted, flags.files, flags.layout, stdin, messages)
	err = pump(interrupted, input, plugins, cmp.Or(flags.tag, defaultTag))
	stop()
	messages.endProgress()
	err = cmp.Or(err, plugins.stop())
	plugins.close()
	if flags.summary {
		messages.write(summaryText(plugins.summaries()))
	}
	if err == nil && input.Failed() {
		return errReported
	}
	return err
}

// addConfiguration puts the filters of -c before those of -F.
func (f *runFlags) addConfiguration(messages *console) error {
	if f.configFile == "" {
		return nil
	}
	found, err := readTrial(f.configFile, f.tag, f.layout.Format)
	if err != nil {
		return err
	}
	for _, note := range found.notes {
		messages.Printf("%s", note)
	}
	if f.time.field == "" || f.time == (eventTime{field: found.time.field}) {
		f.time = found.time
	}
	f.tag, f.layout, f.filters = found.tag, found.layout, append(found.filters, f.filters...)
	if len(f.filters) == 0 {
		return fmt.Errorf("%s has no Weir filter or processor to run", f.configFile)
	}
	return nil
}

// pump feeds the plugins until the input ends, and ticks them meanwhile.
func pump(interrupted context.Context, input *logfile.Reader, plugins *chain, tag string) (err error) {
	ticker := time.NewTicker(runTick)
	defer ticker.Stop()
	for idle := true; err == nil; {
		select {
		case <-interrupted.Done():
			return nil
		case <-ticker.C:
			err = plugins.tick(idle && input.MayWait())
			idle = true
		case piece, more := <-input.Pieces:
			if !more {
				return nil
			}
			idle = false
			err = plugins.take(fileTag(tag, piece.File), piece.Chunk, piece.EndsFile)
		}
	}
	return err
}

// fileTag puts the file's path in place of a *, with dots for its slashes, as the tail input does.
func fileTag(tag, file string) []byte {
	path := strings.ReplaceAll(strings.TrimLeft(filepath.Clean(file), "./"), "/", ".")
	return []byte(strings.Replace(tag, "*", path, 1))
}
