package examples

import "testing"

func TestTransactionByGroup(t *testing.T) {
	results := prepare(t, "examples/transaction-group-by.conf").start().untilCount(1)
	equal(t, "results", results.JSON(), []string{
		`{"_marker":"marker","complete":true,"duration":0,"recs":[{"first":"John","last":"Doe"},{"first":"Jane","last":"Doe"}]}`,
	})
}

func TestTransactionFromStartToEnd(t *testing.T) {
	results := prepare(t, "examples/transaction-start-end.yaml").start().untilCount(2)
	const pair = `{"_marker":"marker","complete":true,"duration":0,"recs":[{"first":"Jane","last":"Doe"},{"first":"John","last":"Doe"}]}`
	equal(t, "results", results.JSON(), []string{pair, pair})
}
