package abi

// #include "host.h"
import "C"

import (
	"strings"
	"unsafe"

	"weir/pkg/config"
)

// Filter is a filter instance, Weir's or not.
type Filter struct{ c *C.weir_filter }

// Plugin returns the name of the filter's plugin.
func (f Filter) Plugin() string { return C.GoString(f.c.plugin.name) }

// IsWeir reports whether the plugin is one of Weir's.
func (f Filter) IsWeir() bool {
	return strings.HasPrefix(C.GoString(f.c.plugin.description), C.WEIR_DESCRIPTION)
}

// Name returns the name by which the host logs the filter.
func (f Filter) Name() string { return C.GoString(C.flb_filter_name(f.c)) }

// Alias returns the filter's Alias, or "".
func (f Filter) Alias() string { return C.GoString(f.c.alias) }

// Match returns the filter's Match, and whether it has a Match_Regex.
func (f Filter) Match() (pattern string, hasRegex bool) {
	return C.GoString(f.c.match), f.c.match_regex != nil
}

// Matches reports whether the host gives the filter chunks with this tag.
func (f Filter) Matches(tag string) bool { return matches(tag, f.c.match, f.c.match_regex) }

func matches(tag string, pattern *C.char, regex unsafe.Pointer) bool {
	var texts cStrings
	defer texts.free()
	return C.flb_router_match(texts.add(tag), C.int(len(tag)), pattern, regex) != 0
}

// Properties returns the options that the host leaves to the plugin.
func (f Filter) Properties() []config.Property { return properties(&f.c.properties) }

// LogLevel returns the least serious level that is shown, once the filter is starting.
func (f Filter) LogLevel() int { return int(f.c.log_level) }

// IsProcessor reports whether the filter stands under processors:.
func (f Filter) IsProcessor() bool { return f.c.unit != nil }

// Stage returns a processor's place among those of its input.
func (f Filter) Stage() int { return int(f.c.unit.stage) }
