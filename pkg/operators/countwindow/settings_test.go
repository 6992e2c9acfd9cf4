package countwindow

import (
	"testing"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestWrongOptionsStopTheStart(t *testing.T) {
	ot.Refuses(t, runner.Filter, Definition, map[string]string{
		"":                              `option size: is required`,
		"size 1":                        `option size "1": must be 2 or more`,
		"size 2; purge_size 0":          `option purge_size "0": must be a whole number from 1`,
		"size 2; purge_size 3":          `option purge_size "3": must be at most size, 2`,
		"size 2; key_field k":           `key_fields`,
		"size 2; key_fields a $a":       `option key_fields "a $a": the result would have two fields called "a"`,
		"size 2; size_field window":     `option size_field "window": window_field has the same name`,
		"size 2; window_field size":     `option window_field "size": size_field has the same name`,
		"size 2; window_field $a['b']":  `option window_field "$a['b']": must be a top-level field`,
		"size 2; aggregate all":         `option aggregate "all": a result would mix records of several tags; set tag`,
		"size 2; aggregate none":        `option aggregate "none": must be one of: tag, all`,
		"size 2; error_tag bad.*":       `option error_tag "bad.*": a tag is literal text`,
		"size 2; size_field parts":      `option size_field "parts": a result may need that name`,
		"size 2; within soon":           `option within "soon": must be a duration`,
		"size 2; cooldown 0":            `option cooldown "0": must be a duration`,
		"size 2; emit_partial sometime": `option emit_partial "sometime": must be true or false`,

		"size 2; key_fields k; keys_field size": `option keys_field "size": size_field has the same name`,
	})
	ot.Refuses(t, runner.OutputProcessor, Definition, map[string]string{"size 2": "move it to filters:"})
}

func TestOptionsWithoutEffectWarn(t *testing.T) {
	ot.Warns(t, Definition, map[string]string{
		"size 3; purge_size 1; cooldown 1m": `option purge_size "1": has no effect with cooldown, which empties the window`,
		"size 3; emit_partial true":         `option emit_partial "true": has no effect with keep_input true`,
		"size 3; keys_field by":             `option keys_field "by": has no effect without key_fields`,
		"size 3; time_field t":              "",
		"size 3; time_field t; within 1m":   "",
		"size 3; purge_size 1":              "",
		"size 3; window_field keys":         "",
	})
}
