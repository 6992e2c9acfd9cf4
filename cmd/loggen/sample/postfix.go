package sample

import (
	"fmt"
	"time"
)

// Postfix is a relay's mail.log.
var Postfix = Kind{
	Name:    "postfix",
	Summary: "Postfix in syslog: mail that is sent, bounced, or deferred and tried again",
	Rate:    0.5,
	episode: (*scene).mail,
}

const queueManagerPID = 1187

func (s *scene) postfix(daemon string, pid int, format string, args ...any) {
	s.syslog("mail", "postfix/"+daemon, pid, format, args...)
}

func (s *scene) mail() {
	arrived, pid, client := s.now, s.pid(), s.address()
	id := fmt.Sprintf("%05X%05X", s.IntN(1<<20), s.number%(1<<20))
	from, to := pick(s, "orders", "billing", "news")+"@example.com", pick(s, "info", "sales", "support")+"@example.org"
	size := int(s.around(6000))
	attempt := func(dsn, status string) {
		s.postfix("qmgr", queueManagerPID, "%s: from=<%s>, size=%d, nrcpt=1 (queue active)", id, from, size)
		s.waitAround(600 * time.Millisecond)
		s.postfix("smtp", pid+2, "%s: to=<%s>, relay=mx.example.org[198.51.100.25]:25, delay=%.1f, dsn=%s, status=%s",
			id, to, s.now.Sub(arrived).Seconds(), dsn, status)
	}

	s.postfix("smtpd", pid, "connect from unknown[%s]", client)
	s.postfix("smtpd", pid, "%s: client=unknown[%s]", id, client)
	s.postfix("cleanup", pid+1, "%s: message-id=<%s@example.com>", id, s.hexID())
	s.postfix("smtpd", pid, "disconnect from unknown[%s] ehlo=1 mail=1 rcpt=1 data=1 quit=1 commands=5", client)
	for backoff := 5 * time.Minute; backoff < time.Hour && s.chance(0.1); backoff *= 2 {
		attempt("4.7.1", "deferred (host mx.example.org[198.51.100.25] said: 451 4.7.1 Try again later)")
		s.wait(backoff)
	}
	if s.chance(0.04) {
		attempt("5.1.1", "bounced (host mx.example.org[198.51.100.25] said: 550 5.1.1 User unknown)")
	} else {
		attempt("2.0.0", "sent (250 2.0.0 Ok)")
	}
	s.postfix("qmgr", queueManagerPID, "%s: removed", id)
}
