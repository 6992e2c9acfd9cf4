package changes

import (
	"testing"

	"weir/pkg/operator/operatortest"
)

func TestOnlyChangesPassAlsoOverARestart(t *testing.T) {
	in := operatortest.Start(t, Definition, "watch state"+operatortest.StoreOption(t))
	in.Feed("db", `{"state":"up"}`, `{"state":"up"}`, `{"other":1}`)
	in.Restart(0)
	in.Feed("db", `{"state":"up"}`, `{"state":"down"}`)
	in.Expect(`db {"state":"up"}`, `db {"other":1}`, `db {"state":"down"}`)
}
