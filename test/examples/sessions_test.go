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

// inBothTimeFormats runs a recipe on its sample as generated, and with traditional syslog times.
func inBothTimeFormats(t *testing.T, file, sample string, check func(*testing.T, *example, []syslogLine)) {
	t.Parallel()
	for name, traditional := range map[string]bool{"RFC 3339": false, "traditional": true} {
		t.Run(name, func(t *testing.T) {
			e := prepare(t, file)
			text := e.sample(sample)
			input := make([]syslogLine, len(text))
			for i, line := range text {
				stamp, rest, _ := strings.Cut(line, " ")
				_, afterProgram, _ := strings.Cut(rest, "[")
				pid, message, _ := strings.Cut(afterProgram, "]: ")
				input[i] = syslogLine{parseTime(t, time.RFC3339, stamp), pid, message}
				if traditional {
					input[i].at = input[i].at.Truncate(time.Second)
					text[i] = input[i].at.AddDate(0, 0, -10).Format(time.Stamp) + " " + rest // a day of one digit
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
	inBothTimeFormats(t, "recipes/sshd-sessions.conf", "auth.log", func(t *testing.T, e *example, input []syslogLine) {
		byPID := groupLines(input, func(line syslogLine) string { return line.pid })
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
		Complete         bool
		From, To, Status string
		Message          []string
	}
	queueID := func(line syslogLine) string {
		if id, _, found := strings.Cut(line.message, ": "); found {
			return id
		}
		return ""
	}
	inBothTimeFormats(t, "recipes/postfix-mail.conf", "mail.log", func(t *testing.T, e *example, input []syslogLine) {
		checkTransactions(t, e, "queue_id", groupLines(input, queueID), func(group []syslogLine) mail {
			var messages []string
			last := map[string]string{}
			for _, line := range group {
				messages = append(messages, line.message)
				for word := range strings.FieldsSeq(line.message) {
					name, value, _ := strings.Cut(word, "=")
					last[name] = strings.Trim(value, "<>,")
				}
			}
			return mail{true, last["from"], last["to"], last["status"], messages}
		})
	})
}
