package functions

import (
	"bytes"
	"net/netip"
	"unsafe"
)

// AppendNetwork appends the prefix of an IP address, such as 192.0.2.0/24. The address may have
// a port, brackets or a zone, and ::ffff:a.b.c.d counts as IPv4. ok is false if it is no
// address, or if its family has fewer bits than were asked for.
func AppendNetwork(dst, address []byte, v4bits, v6bits int) (extended []byte, ok bool) {
	address = hostOf(bytes.TrimSpace(address))
	// The parser allocates its error, so "-" and host names do not get that far.
	for _, c := range address {
		if !isHex(c) && c != '.' && c != ':' {
			return dst, false
		}
	}
	if len(address) == 0 {
		return dst, false
	}
	// Without a zone, the parsed address keeps no reference to the text.
	parsed, err := netip.ParseAddr(unsafe.String(&address[0], len(address)))
	if err != nil {
		return dst, false
	}
	parsed = parsed.Unmap()
	bits := v6bits
	if parsed.Is4() {
		bits = v4bits
	}
	prefix, err := parsed.Prefix(bits)
	if err != nil {
		return dst, false
	}
	return prefix.AppendTo(dst), true
}

// hostOf takes the port, brackets and zone off an address.
func hostOf(address []byte) []byte {
	if inner, bracketed := bytes.CutPrefix(address, []byte("[")); bracketed {
		address, _, _ = bytes.Cut(inner, []byte("]"))
	} else if bytes.Count(address, []byte(":")) == 1 {
		address, _, _ = bytes.Cut(address, []byte(":"))
	}
	address, _, _ = bytes.Cut(address, []byte("%"))
	return address
}
