package main

import (
	"os/exec"
	"strings"
	"testing"

	"weir/pkg/operators"
	"weir/pkg/runner"
)

func TestHelpNamesEveryOption(t *testing.T) {
	for _, definition := range operators.All {
		got := weir("", "help", strings.ToUpper(definition.Name))
		for _, option := range append(runner.Options(definition), runner.SharedOptions()...) {
			if !strings.Contains(got.stdout, "\n  "+option.Name) {
				t.Errorf("the help of %s lacks %s", definition.Name, option.Name)
			}
		}
	}
}

func TestEachHelpTextHasAnExample(t *testing.T) {
	topics := append(pluginNames(), "help")
	for _, cmd := range rootCommand().Commands() {
		topics = append(topics, cmd.Name())
	}
	for _, topic := range topics {
		got := weir("", "help", topic)
		_, example, _ := strings.Cut(got.stdout, "\nExample")
		if got.status != exitOK || !strings.Contains(example, "weir ") {
			t.Errorf("weir help %s: %+v", topic, got)
		}
	}
	weir("", "run", "--help").want(t, exitOK, weir("", "help", "run").stdout)
}

func TestThePluginsExamplesAreAccepted(t *testing.T) {
	for plugin, example := range pluginExamples {
		words, err := exec.Command("sh", "-c", `printf '%s\n' `+example).Output()
		if err != nil {
			t.Fatal(err)
		}
		args := strings.Split(strings.TrimSpace(string(words)), "\n")
		got := weir("", append([]string{"run", "-F", plugin}, args...)...)
		if got.status != exitOK || got.stderr != "" {
			t.Errorf("%s: %+v", plugin, got)
		}
	}
}

func TestVersion(t *testing.T) {
	for _, spelling := range []string{"version", "--version", "-V"} {
		weir("", spelling).want(t, exitOK, "weir "+runner.Version+"\n")
	}
}

func TestCompletion(t *testing.T) {
	for want, args := range map[string][]string{
		"\nsampling\n":    {"run", "-F", ""},
		"\nkey_fields=\n": {"run", "-F", "sampling", "-F", "count_window", "-p", ""},
		"\npattern1=\n":   {"run", "-F", "numeric_counter", "-p", "pat"},
		"\nreport\n":      {"help", ""},
	} {
		got := weir("", append([]string{"__complete"}, args...)...)
		if !strings.Contains("\n"+got.stdout, want) {
			t.Errorf("%q completes to %q, without %q", args, got.stdout, want)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		got := weir("", "completion", shell)
		if got.status != exitOK || !strings.Contains(got.stdout, shell+" completion") {
			t.Errorf("%s: %+v", shell, got)
		}
	}
}
