package functions

import "weir/pkg/record"

// levelFinder is shown the members of a map, a JSON object or a logfmt line, and finds the level among them.
type levelFinder struct {
	messageFinder
	// stated is the first level that leaves no doubt. Nothing after it needs to be shown.
	stated Severity
	// number is that of a level field, if hasNumber, and pinoSigns counts what shows that it is on Pino's scale.
	number    int64
	hasNumber bool
	pinoSigns int
	// terse is from a field whose name is one letter.
	terse, letter Severity
	// priority is what syslog or journald has assigned, if the record is from there and not from a container.
	priority                Severity
	fromSyslog, inContainer bool
}

// see takes a member, and reports whether the search goes on.
func (f *levelFinder) see(name []byte, value record.Value) (more bool) {
	var buffer shortWord
	switch key := buffer.key(name); string(key) {
	case "level", "lvl", "loglevel", "levelname", "severitytext", "errorseverity", "sev":
		f.seeLevel(value)
	case "severity":
		if f.seeLevel(value); f.number > 7 && f.stated == NoSeverity {
			f.stated = onScale(openTelemetryLevel, value)
		}
	case "severitynumber":
		f.stated = onScale(openTelemetryLevel, value)
	case "levelno", "levelnumber":
		f.stated = onScale(pythonLevel, value)
	case "pri", "priority": // which may also be that of a job or a ticket
		f.priority = onScale(func(n int64) Severity { return syslogLevel(n % 8) }, value)
		f.fromSyslog = f.fromSyslog || string(name) == "PRIORITY" || len(key) == len("pri") && value.Kind() == record.Text
	case "bootid":
		f.fromSyslog = true
	case "containeridfull":
		f.inContainer = true // Docker and Podman tell journald that all of stderr is errors
	case "l": // Serilog's compact format, and zap's development format
		if text, _ := value.Text(); name[0] != 'l' {
			f.terse = ParseSeverity(text)
		}
	case "mt", "i":
		if name[0] == '@' && f.terse == NoSeverity {
			f.terse = Info // which that format of Serilog leaves out
		}
	case "s":
		text, _ := value.Text()
		f.letter = levelOfName(text)
	case "ctx": // MongoDB has it after its letter
		f.terse = max(f.terse, f.letter)
	case "pid", "hostname":
		f.pinoSigns++
	case "time", "v":
		if value.Kind() == record.Integer {
			f.pinoSigns += 2
		}
	case "log":
		f.seeLevel(value.Member("level"))
		fallthrough
	default:
		f.messageFinder.see(name, value)
	}
	return f.stated == NoSeverity
}

func (f *levelFinder) seeLevel(value record.Value) {
	text, _ := value.Text()
	switch n, isNumber := value.Number(); {
	case isNumber:
		if !f.hasNumber && n.IsInt {
			f.number, f.hasNumber = n.Int, true
		}
	case value.Kind() == record.Array: // of the records that were combined
		var most Severity
		for item := range value.Items() {
			one := levelFinder{pinoSigns: f.pinoSigns}
			one.seeLevel(item)
			most = max(most, one.level())
		}
		f.stated = most
	case value.Kind() == record.Map: // as log4js and Loguru have it
		for _, name := range [...]string{"levelStr", "name"} {
			text, _ := value.Member(name).Text()
			f.stated = max(f.stated, levelOfName(text))
		}
	case len(text) > 0:
		var buffer [64]byte
		if f.stated = ParseSeverity(text); f.stated == NoSeverity && len(text) <= len(buffer) {
			f.stated = levelOfName(appendDecoded(buffer[:0], text))
		}
	}
}

func onScale(scale func(int64) Severity, value record.Value) Severity {
	if n, _ := value.Number(); n.IsInt {
		return scale(n.Int)
	}
	return NoSeverity
}

// level returns what the level fields say.
func (f *levelFinder) level() Severity {
	switch {
	case f.stated != NoSeverity || !f.hasNumber:
		return f.stated
	case f.pinoSigns >= 2 && f.number >= 10:
		return pinoLevel(f.number)
	}
	return unclearLevel(f.number)
}

// key returns a name in lower case and without its signs, so log.level, log_level and LogLevel are alike.
// It is nil if the name is too long to be in a vocabulary.
func (s *shortWord) key(name []byte) []byte {
	size := 0
	for _, c := range name {
		if size == len(s) {
			return nil
		}
		if c != '_' && c != '.' && c != '-' && c != '@' {
			s[size] = c | 0x20
			size++
		}
	}
	return s[:size]
}
