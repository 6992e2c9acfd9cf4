package flbtest

import "regexp"

var offsets = regexp.MustCompile(`,"_offsets":\[[-\d,]*\]`)

// WithoutOffsets returns JSON bodies without _offsets, for records that were stamped as they were sent.
func WithoutOffsets(bodies []string) (stripped []string) {
	for _, body := range bodies {
		stripped = append(stripped, offsets.ReplaceAllString(body, ""))
	}
	return stripped
}
