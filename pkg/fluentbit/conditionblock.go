package fluentbit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/record"
)

const useWhen = `write the rule as Weir's option when, such as when: level != "error"`

// Under its own condition, the host hands over one record at a time, and joins them again without their groups.
var errBlockStripsResource = errors.New("under Fluent Bit's condition: block, OpenTelemetry logs lose their resource and scope; " + useWhen)

// checkConditionBlock refuses the host's own condition on a processor, where the host would get it wrong.
func (f *filter) checkConditionBlock() error {
	own, engine := f.site.Filter, f.site.Engine
	f.hasConditionBlock = own.IsProcessor() && engine.Version.AtLeast(4, 0) && own.HasConditionBlock()
	if !f.hasConditionBlock {
		return nil
	}
	if !engine.Version.AtLeast(5, 0) {
		return fmt.Errorf("before 5.0, Fluent Bit ignores a condition: block on this processor, and this is %s; %s", engine.Version, useWhen)
	}
	for _, in := range engine.Inputs() {
		feeds := in == f.site.Owner || f.site.Owner == (abi.Input{})
		if feeds && slices.ContainsFunc(append(own.ProcessorsBefore(in), in.Plugin()), makesGroups) {
			return errBlockStripsResource
		}
	}
	return nil
}

func makesGroups(plugin string) bool {
	return strings.HasPrefix(strings.ToLower(plugin), "opentelemetry")
}

// isOTLP reports whether a chunk starts with an OpenTelemetry record, as another Fluent Bit may have forwarded it.
func isOTLP(chunk []byte) bool {
	header, _ := record.Cut(record.Value(chunk).RawItems())
	_, metadata := record.Cut(header.RawItems())
	return record.Value(metadata).Member("otlp") != nil
}
