package main

import (
	"fmt"

	"github.com/dlclark/regexp2/v2"

	"weir/cmd/weir/internal/kubernetes"
	"weir/cmd/weir/internal/logfile"
	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// filter is one link of the chain, as -F or a configuration asks for it: a plugin of Weir's, or the kubernetes filter.
type filter struct {
	definition operator.Definition
	kubernetes *kubernetes.Filter
	alias      string
	properties []config.Property
	// place is the file and line of a filter that comes from a configuration.
	place string

	match string
	// matchRegex is not Go's regexp, since match_regex is often a negative lookahead.
	matchRegex *regexp2.Regexp
}

// set takes an option of the plugin, or one that Fluent Bit has for every filter.
func (f *filter) set(key, value string) (err error) {
	switch config.Canonical(key) {
	case "match":
		f.match = value
	case "match_regex":
		f.matchRegex, err = logfile.CompileRegex(value)
	case "alias":
		f.alias = value
	default:
		f.properties = append(f.properties, config.Property{Key: key, Value: value})
	}
	return err
}

// takes reports whether the filter is given a tag. Without a match of either kind it takes every tag.
func (f *filter) takes(tag string) bool {
	if f.matchRegex == nil {
		return f.match == "" || record.TagMatches(f.match, tag)
	}
	// Fluent Bit matches from the tag's start. The only error is a timeout, and none is set.
	found, _ := f.matchRegex.FindStringMatch(tag)
	return found != nil && found.RuneIndex == 0 && found.RuneLength > 0 || record.TagMatches(f.match, tag)
}

func (f *filter) isWeir() bool { return f.kubernetes == nil }

func (f *filter) describeMatch() string {
	if f.matchRegex != nil {
		return fmt.Sprintf("match_regex %q", f.matchRegex)
	}
	return fmt.Sprintf("match %q", f.match)
}
