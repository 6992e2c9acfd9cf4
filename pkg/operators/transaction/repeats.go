package transaction

import (
	"fmt"
	"slices"
	"strings"

	"weir/pkg/record"
)

// IsCommon reports whether results have one of common_fields under this name.
func (s *settings) IsCommon(name string) bool { return s.commonField(name) >= 0 }

// RepeatsLost explains why a function that counts a result's field may see too few values, or returns "".
func (s *settings) RepeatsLost(field *record.Field, function string) string {
	name, merged := s.mergedByDefault(field.Path[0])
	if !merged {
		return ""
	}
	option := fmt.Sprintf("merge%d %s", len(s.merges)+1, name)
	fix := option + " list"
	if function == "sum" && field.Source == name {
		fix += ", or " + option + " sum"
	}
	if function == "len" {
		fix += fmt.Sprintf(", or for the length of each text write any(%s, len(#) > …)", field.Source)
	}
	return fmt.Sprintf("combined_output keeps one value of %q when the records agree, so %s does not see each record's; add %s",
		name, function, fix)
}

// mergedByDefault returns the records' field that a result's key starts with, if it is merged without a strategy.
func (s *settings) mergedByDefault(key record.Step) (name string, merged bool) {
	name = key.Key
	if key.Dotted {
		name, _, _ = strings.Cut(name, ".")
	}
	if !s.combined || s.isReserved(name) || s.IsCommon(name) || s.IsCommon(key.Key) {
		return "", false
	}
	if original, renamed := strings.CutPrefix(name, recsField+"_"); renamed && s.isReserved(original) {
		name = original
	}
	return name, s.strategyOf(name) == "" && s.strategyOf(key.Key) == ""
}

func (s *settings) isReserved(name string) bool {
	return slices.Contains(statusFields, name) || name == s.markerName
}
