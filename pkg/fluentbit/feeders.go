package fluentbit

// #include "host.h"
import "C"

import (
	"time"

	"weir/pkg/runner"
)

// feeders is the inputs whose records have reached the filter. Inputs outlive filters.
type feeders struct {
	inputs  []feeder
	pausing bool
}

type feeder struct {
	input  *C.weir_input
	active bool // it has sent records since it was last paused
	paused bool // by us
	tried  time.Time
}

// pauseAgainAfter spaces out the tries on an input that someone else has resumed, or that cannot pause.
const pauseAgainAfter = time.Second

func (f *feeders) saw(input *C.weir_input) {
	for i := range f.inputs {
		if f.inputs[i].input == input {
			f.inputs[i].active = true
			return
		}
	}
	f.inputs = append(f.inputs, feeder{input: input, active: true})
}

// setPaused pauses the inputs, or resumes those that it paused.
func (f *feeders) setPaused(now time.Time, paused bool, log *logger) {
	if paused && !f.pausing {
		log.log(runner.Warning, "an output is not taking the results, so they wait and the inputs that feed this filter pause")
	} else if f.pausing && !paused {
		log.log(runner.Info, "results flow again, so the inputs resume")
	}
	f.pausing = paused
	for i := range f.inputs {
		// flb_input_pause fails if the host has paused the input at its own limit.
		switch feeder := &f.inputs[i]; {
		case paused && feeder.active && now.Sub(feeder.tried) >= pauseAgainAfter:
			feeder.active, feeder.tried = false, now
			feeder.paused = C.flb_input_pause(feeder.input) == 0
		case !paused && feeder.paused:
			// Resuming such an input would make it read records that the host then
			// drops. Pausing once more is the only way to ask.
			if C.flb_input_pause(feeder.input) == 0 {
				C.flb_input_resume(feeder.input)
			}
			feeder.active, feeder.paused = true, false
		}
	}
}
