package sampling

import (
	"strings"
	"testing"

	ot "weir/pkg/operator/operatortest"
)

// Weir 0.1.0 wrote the file. It held one trace as three requests, since the id was spelled in three ways.
func TestVersion1SpellingsOfATraceBecomeOneRequest(t *testing.T) {
	in := ot.Start(t, Definition, "interval 10; hash_key id; keep failed; hold 1h; rate_key w"+ot.StoredOption(t, "testdata/traces-v1.store"))
	in.Feed("a", `{"id":"`+traceID+`","failed":true}`)
	in.Expect(`log {"id":"`+traceparent+`","n":1,"w":1}`, `log {"id":"`+traceID+`","n":2,"w":1}`,
		`log {"id":"`+strings.ToUpper(traceID)+`","n":3,"w":1}`, `a {"id":"`+traceID+`","failed":true,"w":1}`)
}
