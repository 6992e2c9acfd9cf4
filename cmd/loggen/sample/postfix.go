package sample

import (
	"fmt"
	"time"
)

// Postfix is a relay's mail.log.
var Postfix = Kind{
	Name:    "postfix",
	Summary: "Postfix in syslog: mail that is sent, bounced, rejected, or deferred and tried again",
	Rate:    0.5,
	episode: (*scene).mail,
}

const queueManagerPID = 1187

func (s *scene) postfix(daemon string, pid int, format string, args ...any) {
	s.syslog("mail", "postfix/"+daemon, pid, format, args...)
}

func (s *scene) mail() {
	pid, client := s.pid(), s.address()
	id := fmt.Sprintf("%05X%05X", s.IntN(1<<20), s.number%(1<<20))
	from := pick(s, "orders", "billing", "news") + "@example.com"
	recipients := []string{pick(s, "info", "sales", "support") + "@example.org"}
	if s.chance(0.2) {
		recipients = append(recipients, "archive@example.org")
	}
	s.postfix("smtpd", pid, "connect from unknown[%s]", client)
	s.postfix("smtpd", pid, "%s: client=unknown[%s]", id, client)
	s.postfix("cleanup", pid+1, "%s: message-id=<%s@example.com>", id, s.hexID())
	rejected := s.chance(0.05)
	if rejected {
		s.postfix("cleanup", pid+1, "%s: milter-reject: END-OF-MESSAGE from unknown[%s]: 5.7.1 Spam message rejected; from=<%s> to=<%s> proto=ESMTP helo=<example.com>",
			id, client, from, recipients[0])
	}
	s.postfix("smtpd", pid, "disconnect from unknown[%s] ehlo=1 mail=1 rcpt=%d data=1 quit=1 commands=%d", client, len(recipients), 4+len(recipients))
	if !rejected {
		s.deliver(id, from, recipients, pid+2)
	}
}

func (s *scene) deliver(id, from string, recipients []string, pid int) {
	const relay = "mx.example.org[198.51.100.25]"
	arrived, size := s.now, int(s.around(6000))
	attempt := func(outcome func() (dsn, status string)) {
		s.postfix("qmgr", queueManagerPID, "%s: from=<%s>, size=%d, nrcpt=%d (queue active)", id, from, size, len(recipients))
		s.waitAround(600 * time.Millisecond)
		for _, to := range recipients {
			dsn, status := outcome()
			s.postfix("smtp", pid, "%s: to=<%s>, relay=%s:25, delay=%.1f, dsn=%s, status=%s", id, to, relay, s.now.Sub(arrived).Seconds(), dsn, status)
		}
	}
	for backoff := 5 * time.Minute; backoff < time.Hour && s.chance(0.1); backoff *= 2 {
		attempt(func() (string, string) {
			return "4.7.1", "deferred (host " + relay + " said: 451 4.7.1 Try again later)"
		})
		s.wait(backoff)
	}
	attempt(func() (string, string) {
		if s.chance(0.08) {
			return "5.1.1", "bounced (host " + relay + " said: 550 5.1.1 User unknown)"
		}
		return "2.0.0", "sent (250 2.0.0 Ok)"
	})
	s.postfix("qmgr", queueManagerPID, "%s: removed", id)
}
