package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"weir/cmd/weir/internal/logfile"
)

const (
	defaultTag = "log"
	// runTick is how often the real time passes for the plugins.
	runTick = 50 * time.Millisecond
)

func runCommand() *cobra.Command {
	flags := new(runFlags)
	cmd := &cobra.Command{
		Use:   "run {-c CONFIG | -F PLUGIN [-p OPTION=VALUE]...}... [FILE|FOLDER]...",
		Short: "Try plugins or a configuration on a log file",
		Long: `Read the files, or stdin, run the plugins on them, and print one record a line.
Files whose records have times are merged, and replayed as live traffic.
With -c, the configuration's store_file, journal and stats_dir are never touched.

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
	source, err := flags.addConfiguration(messages)
	if err != nil {
		return usageError{err}
	}
	plugins, err := newChain(flags, messages.clearOf(stdout), messages)
	if err != nil {
		return usageError{err}
	}
	defer plugins.close()
	if field := cmp.Or(flags.time, plugins.timeField); field.Name != "" {
		if source.layout.Time, err = field.Reader(); err != nil {
			return usageError{err}
		}
	}
	if !source.layout.HasTime() { // otherwise the first record says when the run starts
		if err := plugins.start(); err != nil {
			return err
		}
	}

	input := &logfile.Input{Stdin: stdin, Console: messages}
	err = pump(input, source.files(input, flags.files), plugins)
	messages.endProgress()
	if errors.As(err, new(usageError)) {
		return err
	}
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

// addConfiguration puts the filters of -c before those of -F, and returns what the files stand for.
func (f *runFlags) addConfiguration(messages *console) (*source, error) {
	if f.configFile == "" {
		return &source{tag: cmp.Or(f.tag, defaultTag), layout: logfile.Layout{Format: f.format}}, nil
	}
	found, err := readTrial(f.configFile, f.tag, f.format, messages)
	if err != nil {
		return nil, err
	}
	for _, note := range found.notes {
		messages.Printf("%s", note)
	}
	if parser := found.layout.Parser; parser != nil && parser.Time.Format != "" && f.time == (logfile.TimeField{Name: parser.Time.Name}) {
		f.time = logfile.TimeField{} // the parser makes it the timestamp
	}
	if f.filters = append(found.filters, f.filters...); !slices.ContainsFunc(f.filters, (*filter).isWeir) {
		return nil, fmt.Errorf("%s has no Weir filter or processor to run", f.configFile)
	}
	return &found.source, nil
}

// pump feeds the plugins until the input ends. It reads on a goroutine, so that time passes while a pipe is silent.
func pump(input *logfile.Input, files []*logfile.File, plugins *chain) error {
	// Ctrl-C is a stop like any other, so what is held comes out.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var (
		mu         sync.Mutex
		err        error
		idle, over bool
	)
	step := func(work func() error) (more bool) {
		mu.Lock()
		defer mu.Unlock()
		if !over {
			err = work()
			over = over || err != nil
		}
		return !over
	}
	go func() {
		defer stop()
		for piece := range input.Merge(files) {
			if !step(func() error { idle = false; return plugins.take(piece) }) {
				return
			}
		}
	}()
	ticker := time.NewTicker(runTick)
	defer ticker.Stop()
	for more := true; more; {
		select {
		case <-interrupted.Done():
			more = step(func() error { over = true; return nil })
		case <-ticker.C:
			more = step(func() error {
				waited := idle && input.MayWait()
				idle = true
				return plugins.passRealTime(waited)
			})
		}
	}
	return err
}
