package fluentbit

import (
	"regexp"
	"strconv"
)

var versionLabel = regexp.MustCompile(`version="((\d+)\.(\d+)[^"]*)"`)

// checkVersion refuses a host whose internals have not been compared with host.h.
func checkVersion(buildInfo string) error {
	found := versionLabel.FindStringSubmatch(buildInfo)
	if found == nil {
		return unsupported("this Fluent Bit does not tell its version")
	}
	major, _ := strconv.Atoi(found[2])
	minor, _ := strconv.Atoi(found[3])
	if major < 3 || major == 3 && minor < 2 || major > 5 {
		return unsupported("the filter form knows Fluent Bit 3.2 to 5.x, and this is %s", found[1])
	}
	return nil
}
