package sampling

import (
	"testing"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestWrongOptionsStopTheStart(t *testing.T) {
	ot.Refuses(t, runner.Filter, Definition, map[string]string{
		"":                                    `option interval: is required`,
		"interval 0":                          `option interval "0": must be a number from 1`,
		"interval 0.1":                        `for one record in 10, which is 10%, write 10`,
		"interval 2; sample_units all":        `sample_unit`,
		"interval 2; sample_unit $a[":         `option sample_unit "$a[": "$a[" is not a field`,
		"interval 2; sample_unit all, pod":    `all must stand alone`,
		"interval 2; sample_unit req ?? pod":  `define a computed field`,
		"interval 2; minimum_rate_per_min -1": `option minimum_rate_per_min "-1": must be a whole number from 0`,
		"interval 2; max_rate_per_min 0":      `option max_rate_per_min "0": must be a whole number from 1`,
		"interval 2; add_prefix a*":           `option add_prefix "a*": a tag is literal text`,
		"interval 2; having n > 1":            `use keep`,
		"interval 2; keep status >=":          `option keep "status >="`,
		"interval 2; rate_key $a['b']":        `option rate_key "$a['b']": must be a top-level field`,
		"interval 2; hold 5s; hash_key id":    `option hold "5s": needs hash_key and keep`,
		"interval 2; hold 5s; keep n == 1":    `option hold "5s": needs hash_key and keep`,

		"budget_per_min 10":                                      `must be a size from 1K`,
		"budget_per_min 1M; hash_key id":                         `set hold and keep, or remove hash_key`,
		"deduplicate 1m; hash_key id":                            `would split the requests`,
		"interval 2; keep_before 3":                              `needs keep`,
		"interval 2; keep a; keep_after 100000":                  `must be at most 10000`,
		"interval 2; keep a; keep_after 1; hold 1s; hash_key id": `cannot be used with hold`,
		"interval 2; rate_key w; reason_key w":                   `rate_key has the same name`,
		"interval 2; pick first":                                 `random`,
		"rules_file nowhere.yaml":                                `option rules_file "nowhere.yaml": open nowhere.yaml: no such file`,
		"interval 2; max_rate_per_min 9; hash_key id":            `option max_rate_per_min "9": would split the requests`,
		"interval 2; max_rate_per_min 9; minimum_rate_per_min 9": `option minimum_rate_per_min "9": must be less than max_rate_per_min, 9`,
	})
}

func TestProcessorMayNeitherHoldNorRetag(t *testing.T) {
	ot.Refuses(t, runner.OutputProcessor, Definition, map[string]string{
		"interval 2; add_prefix s":                      "move it to filters:",
		"interval 2; remove_prefix s":                   "move it to filters:",
		"interval 2; hold 5s; hash_key id; keep n == 1": "move it to filters:",
	})
}

func TestOptionsWithoutEffectWarn(t *testing.T) {
	ot.Warns(t, Definition, map[string]string{
		"interval 2; keep_input true":               `option keep_input "true": has no effect without add_prefix or remove_prefix`,
		"interval 2; time_field t":                  `option time_field "t": has no effect since nothing here depends on event time`,
		"interval 2; keep_input true; add_prefix s": "",
		"interval 2; max_records 5":                 `option max_records "5": has no effect without hold`,
		"interval 2; keep_input false":              "",
	})
}
