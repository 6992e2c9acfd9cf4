package sample

import (
	"fmt"
	"time"
)

// SSHD is OpenSSH's part of auth.log.
var SSHD = Kind{
	Name:    "sshd",
	Summary: "OpenSSH in syslog: sessions that last minutes, and guessed passwords",
	Rate:    0.1,
	episode: func(s *scene) {
		if s.chance(0.3) {
			s.sshGuess(attackerAddress(s.IntN(8)))
		} else {
			s.sshSession()
		}
	},
}

func (s *scene) sshd(pid int, format string, args ...any) {
	s.syslog("bastion", "sshd", pid, format, args...)
}

func (s *scene) peer(address string) string {
	return fmt.Sprint(address, " port ", 32768+s.IntN(28000))
}

func (s *scene) sshSession() {
	accounts := []string{"deploy", "backup", "ops"}
	account := s.IntN(len(accounts))
	pid, user, peer := s.pid(), accounts[account], s.peer(s.address())
	if s.chance(0.15) {
		s.sshd(pid, "Failed password for %s from %s ssh2", user, peer)
		s.waitAround(4 * time.Second)
	}
	s.sshd(pid, "Accepted password for %s from %s ssh2", user, peer)
	s.sshd(pid, "pam_unix(sshd:session): session opened for user %s(uid=%d) by (uid=0)", user, 1001+account)
	s.waitAround(3 * time.Minute)
	// After a login, a child process has the connection.
	s.sshd(pid+1, "Received disconnect from %s:11: disconnected by user", peer)
	s.sshd(pid+1, "Disconnected from user %s %s", user, peer)
	s.sshd(pid, "pam_unix(sshd:session): session closed for user %s", user)
}

func (s *scene) sshGuess(address string) {
	pid, user, peer := s.pid(), pick(s, "admin", "test", "guest"), s.peer(address)
	s.sshd(pid, "Invalid user %s from %s", user, peer)
	for range 1 + s.IntN(3) {
		s.waitAround(2 * time.Second)
		s.sshd(pid, "Failed password for invalid user %s from %s ssh2", user, peer)
	}
	s.sshd(pid, "Connection closed by invalid user %s %s [preauth]", user, peer)
}
