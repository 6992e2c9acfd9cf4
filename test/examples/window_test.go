package examples

import (
	"slices"
	"strings"
	"testing"

	"weir/test/flbtest"
)

func TestFive404sReachTheWebhook(t *testing.T) {
	const tick = `{"404StatusCode":404}`
	window := `{"keys":` + tick + `,"size":5,"window":[` + strings.Repeat(tick+",", 4) + tick + `]}`
	e := prepare(t, "examples/count-window-404.conf")
	hook := e.listen()
	printed := e.start().until(func(printed flbtest.Results) bool { return len(printed) >= 14 && len(hook.received()) >= 2 })
	equal(t, "posted", flbtest.WithoutOffsets(hook.received()), []string{window, window})
	equal(t, "printed", slices.Sorted(slices.Values(flbtest.WithoutOffsets(printed.JSON()))), append(slices.Repeat([]string{tick}, 12), window, window))
}
