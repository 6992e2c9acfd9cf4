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

// checkDuration allows a millisecond, as Fluent Bit reads a fraction of a second through a float.
func checkDuration(t *testing.T, milliseconds int64, group []syslogLine) {
	t.Helper()
	if len(group) == 0 {
		return // equalByKey reports it
	}
	want := group[len(group)-1].at.Sub(group[0].at)
	if (time.Duration(milliseconds)*time.Millisecond - want).Abs() > time.Millisecond {
		t.Errorf("%q begins a transaction of %d ms, want %v", group[0].message, milliseconds, want)
	}
}

func TestSSHDSessionsRecipe(t *testing.T) {
	type record struct{ Message string }
	type session struct {
		Complete  bool
		Host, PID string
		Recs      []record
	}
	inBothTimeFormats(t, "recipes/sshd-sessions.conf", "auth.log", func(t *testing.T, e *example, input []syslogLine) {
		groups := groupLines(input, func(line syslogLine) string { return line.pid })
		got, want := map[string]session{}, map[string]session{}
		for pid, group := range groups {
			s := session{Complete: true, Host: "bastion", PID: pid}
			for _, line := range group {
				s.Recs = append(s.Recs, record{line.message})
			}
			want[pid] = s
		}
		results := decode[struct {
			session
			Duration int64
		}](t, e.untilCount(len(want)).JSON())
		for _, r := range results {
			got[r.PID] = r.session
			checkDuration(t, r.Duration, groups[r.PID])
		}
		equal(t, "results", len(results), len(want))
		equalByKey(t, got, want)
	})
}

func TestPostfixMailRecipe(t *testing.T) {
	type mail struct {
		Complete         bool
		ID               string `json:"queue_id"`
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
		groups := groupLines(input, queueID)
		got, want := map[string]mail{}, map[string]mail{}
		for id, group := range groups {
			m, values := mail{Complete: true, ID: id}, map[string]string{}
			for _, line := range group {
				m.Message = append(m.Message, line.message)
				for word := range strings.FieldsSeq(line.message) {
					name, value, _ := strings.Cut(word, "=")
					values[name] = strings.Trim(value, "<>,")
				}
			}
			m.From, m.To, m.Status = values["from"], values["to"], values["status"]
			want[id] = m
		}
		results := decode[struct {
			mail
			Duration int64
		}](t, e.untilCount(len(want)).JSON())
		for _, r := range results {
			got[r.ID] = r.mail
			checkDuration(t, r.Duration, groups[r.ID])
		}
		equal(t, "results", len(results), len(want))
		equalByKey(t, got, want)
	})
}
