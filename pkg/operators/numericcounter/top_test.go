package numericcounter

import (
	"fmt"
	"math"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

func TestTopGivesTheLargestFirstAndThenTheRest(t *testing.T) {
	in := ot.Start(t, Definition, "top 2; group_by k; count_key b; aggregate all; keep_input false; count_interval 1s")
	in.Feed("a", `{"k":"few","b":1}`, `{"k":"few","b":1}`, `{"k":"most","b":90}`, `{"k":"many","b":20}`, `{"k":"some","b":3}`)
	in.Wait(time.Minute)
	in.Expect(`numcount {"k":"most","count":1,"rate":1.0,"sum":90.0}`, `numcount {"k":"many","count":1,"rate":1.0,"sum":20.0}`,
		`numcount {"k":null,"other":true,"count":3,"rate":3.0,"sum":5.0}`)
}

func TestTopFindsLargeGroupsThatComeBeforeOrAfterTheLimit(t *testing.T) {
	for _, options := range []string{"max_keys 100", "max_keys 100; clock event", "max_memory 256K", "max_keys 100; distinct_key k"} {
		in := ot.Start(t, Definition, "top 2; group_by k; keep_input false; "+options)
		in.Feed("a", ot.Numbered(`{"k":"early","n":%d}`, 1, 300)...)
		for i := 0; i < 40000; i += 20 {
			in.Feed("a", ot.Numbered(`{"k":%d}`, i, i+19)...)
			if i >= 20000 {
				in.Feed("a", `{"k":"late"}`)
			}
		}
		in.Wait(2 * time.Minute)
		var got []string
		results := in.Take()
		for _, result := range results {
			got = append(got, fmt.Sprint(result.Fields()["k"], " ", result.Fields()["count"]))
		}
		if fmt.Sprint(got) != "[late 1000 early 300 <nil> 40000]" {
			t.Errorf("%s: got %q", options, got)
		} else if distinct, has := results[2].Fields()["distinct"].(float64); has && math.Abs(distinct/40000-1) > 0.03 {
			t.Errorf("the others have %v values", distinct)
		}
	}
}
