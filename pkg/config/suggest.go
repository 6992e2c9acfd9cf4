package config

import (
	"fmt"
	"strings"
)

// longestCompared keeps a huge name from costing time in distance.
const longestCompared = 64

// suggest says what the user may have meant by an unknown name.
func suggest(options []Option, name string) string {
	name = name[:min(len(name), longestCompared)]
	stem := strings.TrimRight(name, "0123456789")
	var nearest *Option
	best := 0
	for i := range options {
		option := &options[i]
		if option.Numbered && stem == option.Name {
			return fmt.Sprintf("number it from %s to %s", option.nameOf(1), option.nameOf(MaxNumbered))
		}
		if d := distance(name, option.nameOf(1)); nearest == nil || d < best {
			nearest, best = option, d
		}
	}
	return "the nearest is " + nearest.nameOf(1)
}

// distance counts the characters to delete and insert to turn a into b, so a
// name that merely lacks a word is near the full one.
func distance(a, b string) int {
	common := make([]int, len(b)+1) // the longest common subsequence so far, by length of b
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			above := common[j+1]
			if a[i] == b[j] {
				common[j+1] = diagonal + 1
			} else {
				common[j+1] = max(above, common[j])
			}
			diagonal = above
		}
	}
	return len(a) + len(b) - 2*common[len(b)]
}
