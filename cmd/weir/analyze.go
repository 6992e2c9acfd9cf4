package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"weir/cmd/weir/internal/analysis"
	"weir/cmd/weir/internal/figure"
	"weir/cmd/weir/internal/logfile"
)

// analyzeFlags is the command line of weir analyze.
type analyzeFlags struct {
	analysis.Settings
	configPath, pagePath string
	asJSON               bool
}

const pageStart = "<!DOCTYPE html>"

func analyzeCommand() *cobra.Command {
	flags := &analyzeFlags{Settings: analysis.Settings{Save: 0.5, Pipes: map[string]string{}}}
	cmd := &cobra.Command{
		Use:   "analyze [FILE|FOLDER]...",
		Short: "Find the costliest logs, and a budget that saves a share of them",
		Long: `Read the logs, and print the sources and kinds of message that cost the most.
Then run the sampler under a few policies, and print what each saves and loses.
A folder may be /var/log/containers. Formats and times are found from the lines.`,
		Example: `  weir analyze /var/log/containers
  weir analyze /var/log/containers --save 70% --write weir.yaml --html logs.html`,
		Args: flags.check,
		RunE: func(cmd *cobra.Command, names []string) error {
			return flags.analyze(names, cmd.InOrStdin(), cmd.OutOrStdout(), newConsole(cmd.ErrOrStderr()))
		},
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.Func("save", "pick the budget that saves this `SHARE` of the bytes (default 50%)", flags.setSave)
	set.StringVar(&flags.configPath, "write", "", "write a Fluent Bit configuration for a dry run to `FILE`.yaml")
	set.StringVar(&flags.pagePath, "html", "", "also write the analysis to `FILE`, as one page with charts")
	set.BoolVar(&flags.asJSON, "json", false, "print JSON in place of text")
	set.Func("format", "the `FORMAT` of all files: jsonl, text, cri or docker", formatFlag(&flags.Format))
	set.StringVar(&flags.Time.Name, "time-field", "", "the `FIELD` of JSON records that has their time")
	set.StringVar(&flags.Time.Format, "time-format", "", "the strptime `FORMAT` of that field, or of the time in a line of text")
	completeFlag(cmd, "format", cobra.FixedCompletions(logfile.Formats, cobra.ShellCompDirectiveNoFileComp))
	for _, flag := range []string{"save", "time-field", "time-format"} {
		completeFlag(cmd, flag, cobra.NoFileCompletions)
	}
	return cmd
}

// setSave takes 70%, 70 or 0.7.
func (f *analyzeFlags) setSave(text string) error {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent || share > 1 {
		share /= 100
	}
	if f.Save = share; err != nil || !(share >= 0.01 && share <= 0.999) {
		return errors.New("write a share from 1% to 99.9%, such as 70%")
	}
	return nil
}

// check refuses what it can before the logs are read, which may take a while.
func (f *analyzeFlags) check(cmd *cobra.Command, _ []string) error {
	if ending := filepath.Ext(f.configPath); cmd.Flags().Changed("write") && ending != ".yaml" && ending != ".yml" {
		return errors.New("--write needs a name that ends in .yaml, by which Fluent Bit knows the format")
	}
	if cmd.Flags().Changed("html") && f.pagePath == "" {
		return errors.New("--html needs a file name")
	}
	for path, start := range map[string]string{f.configPath: analysis.ConfigurationStart, f.pagePath: pageStart} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			if head, _ := logfile.Head(path, int64(len(start))); string(head) != start {
				return fmt.Errorf("%s exists, and is not a file that weir writes; choose another name", path)
			}
		}
	}
	return f.Check()
}

func (f *analyzeFlags) analyze(names []string, stdin io.Reader, stdout io.Writer, messages *console) error {
	input := &logfile.Input{Console: messages}
	if len(names) == 0 {
		if file, isFile := stdin.(*os.File); isFile && isTerminal(file) {
			return usageError{errors.New("name the files or the folder to analyze, such as /var/log/containers")}
		}
		names = []string{logfile.Stdin}
	}
	names = input.Expand(names)
	if slices.ContainsFunc(names, isPipe) && f.configPath != "" {
		return usageError{errors.New("--write needs files that Fluent Bit can read; save the pipe to a file first")}
	}
	for i, name := range names {
		if isPipe(name) {
			copied, err := copyPipe(name, stdin)
			if err != nil {
				return err
			}
			defer copied.Close()
			names[i] = fmt.Sprint("/dev/fd/", copied.Fd())
			f.Pipes[names[i]] = cmp.Or(strings.TrimPrefix(name, logfile.Stdin), "stdin")
		}
	}
	found, err := analysis.Run(input, names, f.Settings)
	if messages.endProgress(); err != nil {
		return err
	}
	if f.asJSON {
		out := json.NewEncoder(stdout)
		out.SetEscapeHTML(false)
		err = out.Encode(found)
	} else {
		_, err = io.WriteString(stdout, found.Text())
	}
	if err == nil && f.pagePath != "" {
		var page bytes.Buffer
		err = cmp.Or(found.WriteHTML(&page), os.WriteFile(f.pagePath, page.Bytes(), 0o644))
	}
	if err == nil && f.configPath != "" {
		err = writeConfiguration(found, f.configPath, messages)
	}
	if err == nil && input.Failed() {
		return errReported
	}
	return err
}

func isPipe(name string) bool {
	info, err := os.Stat(name)
	return name == logfile.Stdin || err == nil && !info.Mode().IsRegular()
}

// copyPipe keeps a pipe's bytes, since the logs are read twice.
func copyPipe(name string, pipe io.Reader) (*os.File, error) {
	if name != logfile.Stdin {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		pipe = file
	}
	copied, err := analysis.ScratchFile()
	if err == nil {
		_, err = io.Copy(copied, pipe)
	}
	return copied, err
}

func writeConfiguration(found *analysis.Analysis, path string, messages *console) error {
	statsName := strings.TrimSuffix(path, filepath.Ext(path)) + "-stats"
	stats, err := filepath.Abs(statsName)
	if err != nil {
		return err
	}
	text, err := found.Configuration(analysis.Paths{Plugin: samplingPlugin(messages), Stats: stats})
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o644)
	}
	if err != nil {
		return err
	}
	until := ""
	if !found.EndsByItself() {
		until = fmt.Sprintf("    # Ctrl-C stops it, once the report has about %s in", figure.Counted(found.Lines, "record"))
	}
	messages.write(fmt.Sprintf("\nWrote a dry run. To see it in Fluent Bit:\n\n  fluent-bit -c %s%s\n  weir report %s\n", shellWord(path), until, shellWord(statsName)))
	return nil
}

// samplingPlugin looks beside this program, as in a build, and then where installing puts it.
func samplingPlugin(messages *console) string {
	const name, usual = "flb-filter_sampling.so", "/usr/local/lib/weir"
	program, _ := os.Executable() // without it, the usual places remain
	for _, folder := range []string{filepath.Dir(program), filepath.Join(program, "../../lib/weir"), usual, "/usr/lib/weir"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return filepath.Join(folder, name)
		}
	}
	messages.Printf("%s is not installed here; the configuration expects it in %s", name, usual)
	return filepath.Join(usual, name)
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
