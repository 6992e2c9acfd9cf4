package transaction

import (
	"testing"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestWrongOptionsStopTheStart(t *testing.T) {
	ot.Refuses(t, runner.Filter, Definition, map[string]string{
		"":                                       `option group_by: nothing says which records belong together`,
		"groupby k":                              `group_by`,
		"group_by $k[":                           `option group_by "$k[": "$k[" is not a field`,
		"start op":                               `option start "op": must be FIELD REGEX`,
		"start $op[ x":                           `option start "$op[ x": "$op[" is not a field`,
		"end op (?=x)":                           `write it in RE2 syntax`,
		"start a b; start c d":                   `is given more than once; write further pairs as start2`,
		"start a b; start3 c d":                  `option start3 "c d": start2 is missing`,
		"group_by k; marker a b c":               `option marker "a b c": must be VALUE or NAME VALUE`,
		"group_by k; marker recs x":              `option marker "recs x": the result needs that name`,
		"group_by k; marker reason x":            `option marker "reason x": the result needs that name`,
		"group_by k; timeout never":              `option timeout "never": must be a duration`,
		"group_by k; max_records 0":              `option max_records "0": must be a whole number from 1`,
		"group_by k; max_duration -1s":           `option max_duration "-1s": must be a duration`,
		"group_by k; aggregate all":              `option aggregate "all": a result would mix records of several tags; set tag`,
		"group_by k; merge1 v":                   `option merge1 "v": must be FIELD STRATEGY`,
		"group_by k; merge1 v mean":              `option merge1 "v mean": STRATEGY must be one of: first, last, list, unique, join, concat, sum, min, max`,
		"group_by k; merge1 * sum; merge2 * max": "* has a strategy already",

		"group_by k; merge1 v sum; merge2 v last": `option merge2 "v last": "v" has a strategy already`,
		"group_by k; common_fields a $a":          `option common_fields "a $a": the result would have two fields called "a"`,
		"timeout document; document_marker eof =": `option document_marker "eof ="`,
	})
	ot.Refuses(t, runner.OutputProcessor, Definition, map[string]string{"group_by k": "move it to filters:"})
}

func TestOptionsWithoutEffectWarn(t *testing.T) {
	ot.Warns(t, Definition, map[string]string{
		"use_document_marker true; timeout 5s":       `option timeout "5s": has no effect with use_document_marker`,
		"group_by k; document_marker eof == true":    `option document_marker "eof == true": has no effect without use_document_marker`,
		"group_by k; merge1 v sum":                   `option merge1 "v sum": has no effect without combined_output`,
		"use_document_marker true; timeout document": "",

		"group_by k; combined_output on; common_fields k; merge1 v sum; merge2 k list": `option merge2 "k list": has no effect on one of common_fields`,
	})
}
