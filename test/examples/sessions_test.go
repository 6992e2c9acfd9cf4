package examples

import (
	"strings"
	"testing"
	"time"
)

// syslogLine is read without the parsers under test.
type syslogLine struct {
	at           time.Time
	pid, message string
}

// inEachTimeFormat runs a recipe on its sample with each kind of syslog time, and in both syntaxes.
func inEachTimeFormat(t *testing.T, recipe, sample string, check func(*testing.T, *example, []syslogLine)) {
	t.Parallel()
	for name, c := range map[string]struct{ syntax, layout string }{
		"RFC 3339":      {".yaml", ""},
		"whole seconds": {".conf", time.RFC3339},
		"traditional":   {".yaml", time.Stamp},
	} {
		t.Run(name, func(t *testing.T) {
			e := prepare(t, "recipes/"+recipe+c.syntax)
			text := e.sample(sample)
			input := make([]syslogLine, len(text))
			for i, line := range text {
				stamp, rest, _ := strings.Cut(line, " ")
				_, afterProgram, _ := strings.Cut(rest, "[")
				pid, message, _ := strings.Cut(afterProgram, "]: ")
				input[i] = syslogLine{parseTime(t, time.RFC3339, stamp), pid, message}
				if c.layout != "" {
					input[i].at = input[i].at.Truncate(time.Second)
					text[i] = input[i].at.AddDate(0, 0, -10).Format(c.layout) + " " + rest // a day of one digit
				}
			}
			e.rewriteSample(sample, text)
			check(t, e.start(), input)
		})
	}
}

func groupLines(input []syslogLine, key func(syslogLine) string) map[string][]syslogLine {
	groups := map[string][]syslogLine{}
	for _, line := range input {
		if k := key(line); k != "" {
			groups[k] = append(groups[k], line)
		}
	}
	return groups
}

// checkTransactions requires one result for each group of lines, named by the key field.
func checkTransactions[T any](t *testing.T, e *example, key string, groups map[string][]syslogLine, expect func([]syslogLine) T) {
	t.Helper()
	results := e.untilCount(len(groups))
	got, want := map[string]T{}, map[string]T{}
	for name, group := range groups {
		want[name] = expect(group)
	}
	for i, result := range decode[T](t, results.JSON()) {
		fields := results[i].Fields()
		name, _ := fields[key].(string)
		got[name] = result
		if group := groups[name]; group != nil {
			// Fluent Bit reads a fraction of a second through a float, which can cost a millisecond.
			duration, _ := fields["duration"].(float64)
			if span := group[len(group)-1].at.Sub(group[0].at); (time.Duration(duration)*time.Millisecond - span).Abs() > time.Millisecond {
				t.Errorf("%s lasts %v ms, want %v", name, duration, span)
			}
		}
	}
	equal(t, "results", len(results), len(want))
	equalByKey(t, got, want)
}

func TestSSHDSessionsRecipe(t *testing.T) {
	type record struct{ Message string }
	type session struct {
		Complete bool
		Host     string
		Recs     []record
	}
	inEachTimeFormat(t, "sshd-sessions", "auth.log", func(t *testing.T, e *example, input []syslogLine) {
		byPID := groupLines(input, func(line syslogLine) string {
			if _, pid, named := strings.Cut(line.message, ", pid = "); named {
				return pid
			}
			return line.pid
		})
		checkTransactions(t, e, "pid", byPID, func(group []syslogLine) session {
			s := session{Complete: true, Host: "bastion"}
			for _, line := range group {
				s.Recs = append(s.Recs, record{line.message})
			}
			return s
		})
	})
}

func TestPostfixMailRecipe(t *testing.T) {
	type mail struct {
		Complete            bool
		From                string
		To, Status, Message []string
	}
	queueID := func(line syslogLine) string {
		if id, _, found := strings.Cut(line.message, ": "); found {
			return id
		}
		return ""
	}
	inEachTimeFormat(t, "postfix-mail", "mail.log", func(t *testing.T, e *example, input []syslogLine) {
		checkTransactions(t, e, "queue_id", groupLines(input, queueID), func(group []syslogLine) mail {
			m := mail{Complete: true}
			for _, line := range group {
				m.Message = append(m.Message, line.message)
				for word := range strings.FieldsSeq(line.message) {
					name, value, _ := strings.Cut(word, "=")
					value = strings.Trim(value, "<>,")
					switch name {
					case "from":
						m.From = value
					case "to":
						m.To = append(m.To, value)
					case "status":
						m.Status = append(m.Status, value)
					case "milter-reject:":
						m.Status = append(m.Status, "reject")
					}
				}
			}
			return m
		})
	})
}
