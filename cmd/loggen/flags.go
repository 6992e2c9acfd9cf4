package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"weir/cmd/loggen/sample"
)

const (
	defaultCount     = 1000
	minRate, maxRate = 0.001, 100000
)

func usage() string {
	var text strings.Builder
	fmt.Fprintf(&text, `Usage: loggen KIND [-n COUNT] [-seed S] [-follow] [-rate PER_SECOND] [-o FILE]

Writes a sample log. The same flags give the same log.

  -n COUNT           requests, sessions or mails, each of one or more lines
                     (default: %d, or no end with -follow)
  -seed S            picks another log (default: 1)
  -follow            write as time passes, with present times; at SIGTERM or
                     Ctrl-C, finish the requests under way and exit
  -rate PER_SECOND   how many of them start in a second of the log's time
  -o FILE            write here, not to stdout; -follow appends

Kinds, with their default rates:

`, defaultCount)
	for _, kind := range sample.Kinds {
		fmt.Fprintf(&text, "  %-9s %4g  %s\n", kind.Name, kind.Rate, kind.Summary)
	}
	return text.String()
}

type flags struct {
	kind   sample.Kind
	count  int
	seed   uint64
	follow bool
	rate   float64
	output string
}

func parseFlags(args []string) (f flags, err error) {
	set := flag.NewFlagSet("loggen", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.IntVar(&f.count, "n", defaultCount, "")
	set.Uint64Var(&f.seed, "seed", 1, "")
	set.BoolVar(&f.follow, "follow", false, "")
	set.Float64Var(&f.rate, "rate", 0, "")
	set.StringVar(&f.output, "o", "", "")
	if err := set.Parse(args); err != nil {
		return f, err
	}
	f.kind, err = findKind(set.Arg(0))
	if err != nil {
		return f, err
	}
	if err := set.Parse(set.Args()[1:]); err != nil {
		return f, err
	}
	given := map[string]bool{}
	set.Visit(func(option *flag.Flag) { given[option.Name] = true })
	if !given["rate"] {
		f.rate = f.kind.Rate
	}
	switch {
	case set.NArg() > 0:
		return f, fmt.Errorf("%q is one argument too many", set.Arg(0))
	case f.count < 1:
		return f, errors.New("-n must be at least 1")
	case !(f.rate >= minRate && f.rate <= maxRate):
		return f, fmt.Errorf("-rate must be from %v to %v", minRate, maxRate)
	case f.kind.Folder && f.output == "":
		return f, fmt.Errorf("%s is several files; name a folder with -o", f.kind.Name)
	}
	if f.follow && !given["n"] {
		f.count = 0
	}
	return f, nil
}

func findKind(name string) (sample.Kind, error) {
	if name == "" {
		return sample.Kind{}, errors.New("name a kind of log")
	}
	i := slices.IndexFunc(sample.Kinds, func(kind sample.Kind) bool { return strings.EqualFold(kind.Name, name) })
	if i < 0 {
		return sample.Kind{}, fmt.Errorf("%q is not a kind of log", name)
	}
	return sample.Kinds[i], nil
}
