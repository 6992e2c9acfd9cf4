package runner

import "time"

// spoiledTags is the tags whose chunk in Fluent Bit ends in an entry that it
// cannot decode. Whatever is appended there before the next flush would never
// reach an output, so until then the tag's records and results go by the queue.
type spoiledTags map[string]time.Duration // until when

const mostSpoiledTags = 1024

func (s *spoiledTags) add(tag []byte, until time.Duration) {
	if *s == nil || len(*s) >= mostSpoiledTags {
		*s = spoiledTags{}
	}
	(*s)[string(tag)] = until
}

func (s spoiledTags) has(tag []byte, now time.Duration) bool {
	until, found := s[string(tag)]
	if found && now > until {
		delete(s, string(tag))
		return false
	}
	return found
}
