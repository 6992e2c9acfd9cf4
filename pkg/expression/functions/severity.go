package functions

import "bytes"

// Severity is how grave a line is. Severities compare by rank.
type Severity uint8

// The severities.
const (
	NoSeverity Severity = iota
	Trace
	Debug
	Info
	Warn
	Error
	Fatal
)

// String returns "" for NoSeverity.
func (s Severity) String() string {
	return [...]string{"", "trace", "debug", "info", "warn", "error", "fatal"}[s]
}

// ParseSeverity reads the name that a logger has for a level, in any letter case.
func ParseSeverity(word []byte) Severity {
	level, _ := levelOfWord(word)
	return level
}

// IsSeverityName reports whether a word is one that a user may mean exactly: not a logger's abbreviation, which may be a slip, or a level between two.
func IsSeverityName(word string) bool {
	_, use := levelOfWord([]byte(word))
	return use == anywhere
}

// usage says where a word is taken for a level. Many are plain English too, or name a part of a program.
type usage uint8

const (
	anywhere usage = iota
	onlySetOff
	onlyInCapitals
	onlyInFields
)

func levelOfWord(word []byte) (Severity, usage) {
	var buffer shortWord
	switch string(buffer.lower(word)) {
	case "trace":
		return Trace, anywhere
	case "debug":
		return Debug, anywhere
	case "info", "information":
		return Info, anywhere
	case "warn", "warning":
		return Warn, anywhere
	case "error":
		return Error, anywhere
	case "fatal":
		return Fatal, anywhere
	case "trc", "trac", "trce", "vrb", "verbose", "silly", "finer", "finest":
		return Trace, onlySetOff
	case "dbg", "debu", "debg", "dbug":
		return Debug, onlySetOff
	case "inf", "informational", "notice", "note":
		return Info, onlySetOff
	case "wrn":
		return Warn, onlySetOff
	case "err", "erro", "eror", "fail", "severe", "exception":
		return Error, onlySetOff
	case "ftl", "fata", "crit", "critical", "alert", "emerg", "emergency", "panic", "pani", "pnc", "dpanic":
		return Fatal, onlySetOff
	case "fine":
		return Debug, onlyInCapitals
	case "log", "config", "success":
		return Info, onlyInCapitals
	case "http":
		return Info, onlyInFields
	}
	return NoSeverity, onlyInFields
}

// levelOfName reads the value of a level field. It may also be a letter, or have a step
// after the name, as slog's INFO+2, PostgreSQL's DEBUG1 and OpenTelemetry's WARN3 have.
func levelOfName(name []byte) Severity {
	if level := ParseSeverity(name); level != NoSeverity {
		return level
	}
	name = bytes.TrimRight(bytes.Trim(name, " [].:"), "+-0123456789")
	if len(name) == 1 {
		return levelOfLetter(name[0] &^ 0x20)
	}
	return ParseSeverity(name[bytes.LastIndexAny(name, "._")+1:]) // as in LogLevel.Error and LOG_ERR
}

func levelOfLetter(letter byte) Severity {
	return [...]Severity{NoSeverity, Trace, Trace, Debug, Info, Warn, Error, Fatal}[bytes.IndexByte([]byte("TVDIWEF"), letter)+1]
}

// The scales of numbers. Each takes a number between two of its levels for the lower one.

func syslogLevel(n int64) Severity {
	if n < 0 || n > 7 {
		return NoSeverity
	}
	return [...]Severity{Fatal, Fatal, Fatal, Error, Warn, Info, Info, Debug}[n]
}

func openTelemetryLevel(n int64) Severity {
	if n < 1 || n > 24 {
		return NoSeverity
	}
	return Trace + Severity((n-1)/4)
}

func pythonLevel(n int64) Severity {
	if n < 1 || n > 60 {
		return NoSeverity
	}
	return min(Trace+Severity(n/10), Fatal)
}

func pinoLevel(n int64) Severity {
	if n < 10 || n > 60 {
		return NoSeverity
	}
	return Severity(n / 10)
}

// unclearLevel takes the most severe of the scales that have the number. Of Python's and Pino's, that is always Python's.
func unclearLevel(n int64) Severity {
	switch {
	case n < 8:
		return syslogLevel(n)
	case n <= 24 && n%10 != 0:
		return openTelemetryLevel(n)
	case n >= 100:
		return pythonLevel(n / 10) // as PHP's Monolog counts
	}
	return pythonLevel(n)
}
