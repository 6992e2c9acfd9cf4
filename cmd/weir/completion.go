package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"weir/pkg/operator"
	"weir/pkg/operators"
	"weir/pkg/runner"
)

// completionCommand replaces cobra's own, whose help has no example.
func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a script that completes weir's commands, plugins and options",
		Example: `  source <(weir completion bash)
  weir completion zsh > "${fpath[1]}/_weir"
  weir completion fish > ~/.config/fish/completions/weir.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "zsh":
				return cmd.Root().GenZshCompletion(cmd.OutOrStdout())
			case "fish":
				return cmd.Root().GenFishCompletion(cmd.OutOrStdout(), true)
			}
			return cmd.Root().GenBashCompletionV2(cmd.OutOrStdout(), true)
		},
	}
}

func pluginNames() (names []string) {
	for _, definition := range operators.All {
		names = append(names, definition.Name)
	}
	return names
}

// optionCompletions returns "name=" for each option of a plugin.
func optionCompletions(definition operator.Definition) (words []cobra.Completion) {
	for _, option := range append(runner.Options(definition), runner.SharedOptions()...) {
		if !option.Numbered {
			words = append(words, option.Name+"=")
			continue
		}
		for number := 1; number <= 3; number++ {
			words = append(words, option.Name+strconv.Itoa(number)+"=")
		}
	}
	return words
}

// completeFlag registers a flag's completion. That fails only for a flag that does not exist.
func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}
