package examples

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// Each entry is the lines of one connection, as that version of OpenSSH words them.
// A line that starts with "+" follows the end, and belongs to no result.
var sshEndings = map[string][]string{
	"too many failures": {
		"Invalid user guest from 192.0.2.1 port 4000",
		"error: maximum authentication attempts exceeded for invalid user guest from 192.0.2.1 port 4000 ssh2 [preauth]",
		"Disconnecting invalid user guest 192.0.2.1 port 4000: Too many authentication failures [preauth]",
		"+PAM 5 more authentication failures; logname= uid=0 euid=0 tty=ssh ruser= rhost=192.0.2.1",
		"+PAM service(sshd) ignoring max retries; 6 > 3",
	},
	"6.6 too many failures": {"Disconnecting: Too many authentication failures for root [preauth]"},
	"timeout":               {"Invalid user guest from 192.0.2.1 port 4000", "fatal: Timeout before authentication for 192.0.2.1 port 4000"},
	"no common algorithm":   {"Unable to negotiate with 192.0.2.1 port 4000: no matching cipher found. Their offer: 3des-cbc [preauth]"},
	"bad banner": {
		`error: kex_exchange_identification: client sent invalid protocol identifier "GET / HTTP/1.1"`,
		"banner exchange: Connection from 192.0.2.1 port 4000: invalid format",
	},
	"SSH 1":          {"error: Protocol major versions differ: 2 vs. 1", "banner exchange: Connection from 192.0.2.1 port 4000: could not read protocol version"},
	"no banner":      {"error: kex_exchange_identification: Connection closed by remote host", "Connection closed by 192.0.2.1 port 4000"},
	"8.2 no banner":  {"error: kex_exchange_identification: Connection closed by remote host"},
	"7.4 no banner":  {"Did not receive identification string from 192.0.2.1 port 4000"},
	"7.4 bad banner": {"Bad protocol version identification 'GET / HTTP/1.1' from 192.0.2.1 port 4000"},
	"bad packet": {
		"Bad packet length 4294967295. [preauth]",
		"ssh_dispatch_run_fatal: Connection from 2001:db8::1 port 4000: message authentication code incorrect [preauth]",
	},
	"disconnect":       {"Received disconnect from 192.0.2.1 port 4000:11: Bye Bye [preauth]", "Disconnected from authenticating user root 192.0.2.1 port 4000 [preauth]"},
	"disconnect alone": {"Invalid user guest from 192.0.2.1 port 4000", "Received disconnect from 192.0.2.1 port 4000:11: Bye Bye [preauth]"},
	"6.6 disconnect":   {"Invalid user guest from 192.0.2.1", "error: Received disconnect from 192.0.2.1: 3: Auth fail [preauth]"},
	"client gone":      {"Timeout, client not responding from user ops 192.0.2.1 port 4000"},
	"read error":       {"Read error from remote host 192.0.2.1 port 4000: Connection timed out"},
	"verbose":          {"Connection from 192.0.2.1 port 4000 on 192.0.2.10 port 22", "Connection reset by 192.0.2.1 port 4000 [preauth]"},
	"an ending as the user's name": {
		"Invalid user session closed for user from 192.0.2.1 port 4000",
		"Connection closed by invalid user session closed for user 192.0.2.1 port 4000 [preauth]",
	},
	"listener": {"+Server listening on :: port 22.", "+error: beginning MaxStartups throttling", "+Received signal 15; terminating."},
}

func TestSSHDEndings(t *testing.T) {
	inBothSyntaxes(t, "sshd-sessions", func(t *testing.T, e *example) {
		var input []string
		want := map[string][]string{}
		for _, messages := range sshEndings {
			pid := fmt.Sprint(1000 + len(input))
			for _, message := range messages {
				message, outside := strings.CutPrefix(message, "+")
				input = append(input, "2026-01-15T09:00:00Z bastion sshd["+pid+"]: "+message)
				if !outside {
					want[pid] = append(want[pid], message)
				}
			}
		}
		e.rewriteSample("auth.log", input)
		results := e.start().untilCount(len(want)).JSON()
		got := map[string][]string{}
		for i, session := range decode[struct {
			Complete bool
			PID      string
			Recs     []struct{ Message, Reason string }
		}](t, results) {
			equal(t, results[i], session.Complete, true)
			for _, line := range session.Recs {
				if line.Reason == "" {
					got[session.PID] = append(got[session.PID], line.Message)
				}
			}
		}
		equal(t, "results", len(results), len(want))
		equalByKey(t, got, want)
	})
}

func TestSyslogWithoutYearsOverNewYear(t *testing.T) {
	if month := time.Now().Month(); month == time.June || month == time.July {
		t.Skip("the last and the next New Year are about equally near")
	}
	for recipe, c := range map[string]struct{ sample, first, last string }{
		"sshd-sessions": {"auth.log", "sshd[7]: Accepted publickey for ops from 192.0.2.1 port 4000 ssh2", "sshd[7]: pam_unix(sshd:session): session closed for user ops"},
		"postfix-mail":  {"mail.log", "postfix/qmgr[7]: 90762986DF1: from=<a@example.com>, size=1, nrcpt=1 (queue active)", "postfix/qmgr[7]: 90762986DF1: removed"},
	} {
		t.Run(recipe, func(t *testing.T) {
			e := prepare(t, "recipes/"+recipe+".yaml")
			e.rewriteSample(c.sample, []string{"Dec 31 23:59:50 host " + c.first, "Jan  1 00:00:10 host " + c.last})
			results := e.start().untilCount(1)
			equal(t, "results", len(results), 1)
			equal(t, "milliseconds", results.Sum("duration"), 20000)
		})
	}
}

func TestPostfixEndings(t *testing.T) {
	const client, envelope = " from unknown[192.0.2.1]", "; from=<a@example.com> to=<b@example.org> proto=SMTP helo=<example.net>"
	delivery := func(to, status string) string {
		return "to=<" + to + "@example.org>, relay=none, delay=1, delays=1/0/0/0, dsn=2.0.0, status=" + status + " (text)"
	}
	// Each key is the statuses of the result, and then its recipients.
	cases := map[string][]string{
		"bounced sent; b c":   {delivery("b", "bounced"), delivery("c", "sent"), "removed"},
		"deferred expired; b": {delivery("b", "deferred"), "from=<a@example.com>, status=expired, returned to sender", "removed"},
		"reject sent; b c":    {"reject: RCPT" + client + ": 554 no" + envelope, delivery("c", "sent"), "removed"},
		"reject sent; b d":    {"milter-reject: RCPT" + client + ": 550 no" + envelope, delivery("d", "sent"), "removed"},
		"reject; b":           {"milter-reject: END-OF-MESSAGE" + client + ": 5.7.1 no" + envelope, "removed (canceled)"},
		"reject; c":           {"reject: header Subject: a" + client + strings.Replace(envelope, "<b@", "<c@", 1)},
		"reject; d":           {"reject: END-OF-MESSAGE" + client + strings.Replace(envelope, "<b@", "<d@", 1), "message-id=<1@example.com>"},
		"discard; b":          {"milter-discard: END-OF-MESSAGE" + client + ": milter triggers DISCARD action" + envelope},
		"discard; c":          {"discard: RCPT" + client + strings.Replace(envelope, "<b@", "<c@", 1)},
	}
	inBothSyntaxes(t, "postfix-mail", func(t *testing.T, e *example) {
		input := []string{"Jan 15 09:00:00 mail postfix/smtpd[7]: E2888986EEC: client=unknown[192.0.2.1]"} // sends no mail
		var got, want []string
		for outcome, messages := range cases {
			prefix := fmt.Sprintf("Jan 15 09:00:00 mail postfix/submission/smtpd[7]: 90762986%03X: ", len(input))
			for _, message := range append([]string{"client=unknown[192.0.2.1]"}, messages...) {
				input = append(input, prefix+message)
			}
			want = append(want, outcome)
		}
		e.rewriteSample("mail.log", input)
		results := e.start().untilCount(len(want)).JSON()
		for i, mail := range decode[struct {
			Complete   bool
			Status, To []string
		}](t, results) {
			equal(t, results[i], mail.Complete, true)
			got = append(got, strings.Join(mail.Status, " ")+"; "+strings.ReplaceAll(strings.Join(mail.To, " "), "@example.org", ""))
		}
		slices.Sort(got)
		slices.Sort(want)
		equal(t, "mails", got, want)
	})
}
