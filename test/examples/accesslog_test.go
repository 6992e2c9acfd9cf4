package examples

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/test/flbtest"
)

const accessTime = "[02/Jan/2006:15:04:05 -0700]"

// access is a line of an nginx log, read without the parser under test.
type access struct {
	at                          time.Time
	client, path, route, status string
	seconds                     float64
}

func parseAccess(t *testing.T, line string) access {
	t.Helper()
	words := strings.Fields(line)
	seconds, err := strconv.ParseFloat(words[len(words)-1], 64)
	flbtest.Must(t, err)
	route := words[6]
	if end := strings.IndexAny(route[1:], "/?"); end >= 0 {
		route = route[:end+1]
	}
	return access{parseTime(t, accessTime, words[3]+" "+words[4]), words[0], words[6], route, words[8], seconds}
}
