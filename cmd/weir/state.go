package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"weir/pkg/delivery"
	"weir/pkg/jsonl"
	"weir/pkg/operators"
	"weir/pkg/runner"
	"weir/pkg/store"
)

type stateFlags struct{ drain, remove, withTags bool }

func stateCommand() *cobra.Command {
	var flags stateFlags
	cmd := &cobra.Command{
		Use:   "state FILE",
		Short: "Show what a store_file or a journal holds, or print its records",
		Long: `Show what FILE holds: the plugin, its options, and how many groups and records
there are. No record's contents are shown. FILE is a store_file, or a journal in
the folder .weir under Fluent Bit's storage.path.

With --drain, print the results that a stop would have delivered, as JSON Lines.
The file stays as it is, unless you add --remove.`,
		Example: `  weir state /var/lib/weir/sessions.state
  weir state --drain --remove /var/lib/fluent-bit/.weir/transaction_0.journal >rescued.jsonl`,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) != 1:
				return fmt.Errorf("give one file, not %d", len(args))
			case !flags.drain && (flags.remove || flags.withTags):
				return errors.New("--remove and --with-tags need --drain")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			path := store.PathOf(args[0])
			if flags.drain {
				return drainState(path, flags, cmd.OutOrStdout(), cmd.ErrOrStderr())
			}
			return showState(path, cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&flags.drain, "drain", false, "print the results that a stop would have delivered")
	cmd.Flags().BoolVar(&flags.remove, "remove", false, "with --drain, remove the file once all is printed")
	cmd.Flags().BoolVarP(&flags.withTags, "with-tags", "T", false, `with --drain, print {"tag":…,"time":…,"record":…}`)
	return cmd
}

func loadState(path string) (*store.Snapshot, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; name a store_file, or a .journal file in the folder .weir under storage.path", path)
	}
	snapshot, err := store.Load(store.Disk, path)
	if errors.Is(err, store.ErrUnreadable) {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	if err == nil && snapshot == nil {
		return nil, fmt.Errorf("%s has just been removed", path)
	}
	return snapshot, err
}

func showState(path string, stdout io.Writer) error {
	snapshot, err := loadState(path)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	row := func(name, format string, args ...any) {
		fmt.Fprintf(table, "%s\t%s\n", name, fmt.Sprintf(format, args...))
	}
	row("Plugin", "%s", printable(snapshot.Plugin))
	if snapshot.Format > 1 {
		row("Instance", "%s", printable(snapshot.ID))
		row("Last change", "%s", time.Unix(0, snapshot.Wall).UTC().Format(time.RFC3339))
	}
	heading := "Options"
	for _, option := range snapshot.Options {
		row(heading, "%s %s", printable(option[0]), printable(option[1]))
		heading = ""
	}
	row("Groups", "%d", snapshot.Groups())
	row("Held records", "%d", snapshot.Held)
	row("Undelivered results", "%d", snapshot.Results())
	now := snapshot.Monotonic
	if slices.ContainsFunc(snapshot.Options, func(option [2]string) bool { return option[0] == "metric_name" }) {
		now = snapshot.Uptime // a series ages while its input is paused too
	}
	var ages, quiet []time.Duration
	for _, e := range slices.Concat(snapshot.State.Tables...) {
		ages = append(ages, now-e.Born)
		quiet = append(quiet, now-e.Touched)
	}
	if len(ages) > 0 {
		row("Age of groups", "%s", span(ages))
		row("Time since their last record", "%s", span(quiet))
	}
	row("File", "%d bytes, format version %d, state version %d", snapshot.Size, snapshot.Format, snapshot.StateVersion)
	if snapshot.Damaged > 0 {
		row("Damage", "the last %d bytes cannot be read", snapshot.Damaged)
	}
	if store.InUse(path) {
		row("In use", "yes, by a running instance")
	}
	return table.Flush()
}

func span(times []time.Duration) string {
	least, most := slices.Min(times).Round(time.Millisecond), slices.Max(times).Round(time.Millisecond)
	if least == most {
		return least.String()
	}
	return fmt.Sprintf("%v to %v", least, most)
}

// printable quotes text that would not stay on its line, or that a terminal would obey.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func drainState(path string, flags stateFlags, stdout, stderr io.Writer) (err error) {
	if store.InUse(path) {
		return fmt.Errorf("%s is in use by a running instance, which will deliver its records; stop that one first", path)
	}
	if _, statErr := os.Stat(path); statErr == nil && flags.remove {
		lock, lockErr := store.TryLock(path)
		if lockErr != nil {
			return fmt.Errorf("%s: %w", path, lockErr)
		}
		defer func() { err = cmp.Or(err, lock.Unlock()) }()
	}
	snapshot, err := loadState(path)
	if err != nil {
		return err
	}
	if snapshot.Damaged > 0 {
		fmt.Fprintf(stderr, "weir: note: the last %d bytes of %s are damaged, and are left out\n", snapshot.Damaged, path)
	}
	if err := printState(snapshot, jsonl.Encoder{Envelope: flags.withTags}, stdout); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if flags.remove {
		return store.Remove(store.Disk, path)
	}
	return nil
}

func printState(snapshot *store.Snapshot, encoder jsonl.Encoder, stdout io.Writer) error {
	definition, found := operators.Find(snapshot.Plugin)
	if !found {
		return fmt.Errorf("it belongs to the plugin %q, which this command does not have", snapshot.Plugin)
	}
	var faults error
	instance, err := runner.Reopen(definition, snapshot, func(level runner.Level, message string) {
		if level == runner.Error {
			faults = errors.Join(faults, errors.New(message))
		}
	})
	if err != nil {
		return err
	}
	defer instance.Close()
	out := bufio.NewWriter(stdout)
	var lines []byte
	_, err = instance.Stop(runner.Sink(func(batch *delivery.Batch) error {
		lines = encoder.AppendChunk(lines[:0], batch.Tag, batch.Chunk())
		_, err := out.Write(lines)
		return err
	}))
	if metric := instance.Metric(); metric != nil && err == nil {
		_, err = out.Write(metric.AppendPrometheus(nil))
	}
	return cmp.Or(err, out.Flush(), faults)
}
