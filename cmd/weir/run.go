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
)

// runTick is how often time passes for the plugins.
const runTick = 50 * time.Millisecond

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	flags, err := parseRunFlags(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(stdout, runUsage)
		return exitOK
	}
	messages := newConsole(stderr)
	if err != nil {
		messages.printf("%v (see weir help run)", err)
		return exitUsage
	}
	plugins, err := startChain(flags, messages.clearOf(stdout), messages)
	if err != nil {
		messages.printf("%v", err)
		return exitUsage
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
	if err != nil {
		messages.printf("%v", err)
	}
	if err != nil || input.failed.Load() {
		return exitInput
	}
	return exitOK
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
