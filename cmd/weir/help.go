package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/operators"
	"weir/pkg/runner"
)

// pluginExamples are the arguments of weir run that a plugin's help shows.
var pluginExamples = map[string]string{
	"count_window":    `-p size=5 -p key_fields=client -p within=1m -p time_field=time`,
	"numeric_counter": `-p count_key=ms -p 'pattern1=fast 0 100' -p 'pattern2=slow 100'`,
	"sampling":        `-p interval=10 -p 'keep=status >= 500'`,
	"transaction":     `-p group_by=request_id -p 'end=message ^done' -p time_field=time`,
}

func overview() string {
	var text strings.Builder
	text.WriteString("Weir is four Fluent Bit plugins that count, sample and group logs. This command\nlets you try them on a file, without Fluent Bit.\n\nPlugins:\n")
	for _, definition := range operators.All {
		fmt.Fprintf(&text, "  %s\n%s", definition.Name, config.Wrap(definition.Summary, "      "))
	}
	return text.String()
}

func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND|PLUGIN]",
		Short: "Show the flags of a command, or the options of a plugin",
		Example: `  weir help run
  weir help sampling`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			topics := pluginNames()
			for _, sibling := range cmd.Root().Commands() {
				if sibling.IsAvailableCommand() {
					topics = append(topics, sibling.Name())
				}
			}
			return topics, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, _, err := cmd.Root().Find(args)
			if err == nil {
				topic.InitDefaultHelpFlag()
				return topic.Help()
			}
			definition, err := findPlugin(args[0])
			if err != nil {
				return usageError{err}
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), pluginHelp(definition))
			return err
		},
	}
}

func pluginHelp(definition operator.Definition) string {
	return fmt.Sprintf("%s\n%s\nExample:\n  weir run -F %[1]s %[3]s app.jsonl\n\nOptions:\n%s\nOptions of every plugin:\n%s",
		definition.Name, config.Wrap(definition.Summary, "  "), pluginExamples[definition.Name],
		config.Help(runner.Options(definition)), config.Help(runner.SharedOptions()))
}

func findPlugin(name string) (operator.Definition, error) {
	definition, found := operators.Find(config.Canonical(name))
	if !found {
		return definition, fmt.Errorf("%q is not a plugin; they are %s", name, strings.Join(pluginNames(), ", "))
	}
	return definition, nil
}
