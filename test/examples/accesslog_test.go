package examples

import (
	"net/url"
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
	parts := strings.Split(line, `"`)
	seconds, err := strconv.ParseFloat(strings.TrimSpace(parts[len(parts)-1]), 64)
	flbtest.Must(t, err)
	a := access{
		at:      parseTime(t, accessTime+" ", parts[0][strings.LastIndex(parts[0], "["):]),
		client:  strings.Fields(line)[0],
		status:  strings.Fields(parts[2])[0],
		seconds: seconds,
	}
	if request := strings.Fields(parts[1]); len(request) > 1 {
		a.path = request[1]
	}
	if target, err := url.ParseRequestURI(a.path); err == nil && strings.HasPrefix(target.Path, "/") {
		a.route = "/" + strings.Split(strings.TrimLeft(target.Path, "/"), "/")[0]
	}
	return a
}
