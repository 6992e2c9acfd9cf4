// Command loggen writes sample logs, for trying Weir.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"weir/cmd/loggen/sample"
)

func main() {
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	os.Exit(generate(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func generate(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	f, err := parseFlags(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(stdout, usage())
		return 0
	} else if err != nil {
		fmt.Fprintf(stderr, "loggen: %v\n\n%s", err, usage())
		return 2
	}
	start, mode, write := sample.Epoch, os.O_TRUNC, writeAtOnce
	if f.follow {
		start, mode, write = time.Now(), os.O_APPEND, writeLive
	}
	out := sample.NewStreamWriter(stdout)
	if f.output != "" {
		out = sample.NewFileWriter(f.output, mode)
	}
	err = write(ctx, sample.New(f.kind, f.seed, start, f.rate, f.count), out)
	err = cmp.Or(err, out.Close())
	if err != nil {
		fmt.Fprintln(stderr, "loggen:", err)
		return 1
	}
	return 0
}

func writeAtOnce(ctx context.Context, log *sample.Generator, out *sample.Writer) error {
	for line := range log.Lines() {
		if err := cmp.Or(context.Cause(ctx), out.Write(line)); err != nil {
			return err
		}
	}
	return nil
}

// writeLive writes each line at its time. Once ctx ends, the episodes under way end at once.
func writeLive(ctx context.Context, log *sample.Generator, out *sample.Writer) error {
	for line := range log.Lines() {
		if wait := time.Until(line.At); wait > 0 {
			if err := out.Flush(); err != nil {
				return err
			}
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				line.At = time.Now()
			}
		}
		if ctx.Err() != nil {
			log.Finish()
		}
		if err := out.Write(line); err != nil {
			return err
		}
	}
	return nil
}
