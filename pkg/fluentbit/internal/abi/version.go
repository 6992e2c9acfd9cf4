package abi

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// The releases whose internals have been compared with host.h. Before 3.2.3, an input lacks a field.
var (
	oldestKnown = []int{3, 2, 3}
	newestKnown = []int{5, 1}
)

// KnownVersions names them.
const KnownVersions = "3.2.3 to 5.1"

var (
	versionLabel = regexp.MustCompile(`version="(\d+\.\d+\.\d+[^"]*)"`)
	versionPart  = regexp.MustCompile(`\d+`)
)

// Version is the host's, such as 5.1.1.
type Version string

// AtLeast compares it with the first parts of another.
func (v Version) AtLeast(least ...int) bool { return slices.Compare(v.parts(), least) >= 0 }

func (v Version) parts() (parts []int) {
	for _, digits := range versionPart.FindAllString(string(v), 3) {
		part, _ := strconv.Atoi(digits) // one that is too large is read as the largest
		parts = append(parts, part)
	}
	return parts
}

// checkVersion returns the host's version, and whether that is a later minor release than is known.
func checkVersion(buildInfo string) (version Version, newer bool, err error) {
	found := versionLabel.FindStringSubmatch(buildInfo)
	if found == nil {
		return "", false, Unsupported("this Fluent Bit does not tell its version")
	}
	version = Version(found[1])
	if !version.AtLeast(oldestKnown...) || version.AtLeast(newestKnown[0]+1) {
		return "", false, Unsupported(fmt.Sprintf("the filter form knows Fluent Bit %s, and this is %s", KnownVersions, version))
	}
	return version, version.AtLeast(newestKnown[0], newestKnown[1]+1), nil
}

// Unsupported is the error for a host whose internals Weir does not know.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

func wrongLayout(what string) error {
	return Unsupported("this Fluent Bit lays out " + what + " differently from the official builds")
}
