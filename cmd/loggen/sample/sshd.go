package sample

import (
	"fmt"
	"time"
)

// SSHD is OpenSSH's part of auth.log.
var SSHD = Kind{
	Name:    "sshd",
	Summary: "OpenSSH in syslog: sessions that last minutes, guessed passwords, and scans",
	Rate:    0.1,
	episode: func(s *scene) {
		switch share := s.Float64(); {
		case share < 0.25:
			s.sshGuess(attackerAddress(s.IntN(8)))
		case share < 0.4:
			s.sshScan(attackerAddress(s.IntN(8)))
		default:
			s.sshSession()
		}
	},
}

const listenerPID = 812

// sshd writes a line of a connection's own process, which has this name from OpenSSH 9.8.
func (s *scene) sshd(pid int, format string, args ...any) {
	s.syslog("bastion", "sshd-session", pid, format, args...)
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
	switch s.IntN(4) {
	case 0:
		s.sshd(pid, "Connection closed by invalid user %s %s [preauth]", user, peer)
	case 1:
		s.sshd(pid, "Received disconnect from %s:11: Bye Bye [preauth]", peer)
		s.sshd(pid, "Disconnected from invalid user %s %s [preauth]", user, peer)
	case 2:
		s.sshd(pid, "error: maximum authentication attempts exceeded for invalid user %s from %s ssh2 [preauth]", user, peer)
		s.sshd(pid, "Disconnecting invalid user %s %s: Too many authentication failures [preauth]", user, peer)
	default:
		s.wait(2 * time.Minute)
		s.syslog("bastion", "sshd", listenerPID, "Timeout before authentication for connection from %s to 192.0.2.10, pid = %d", address, pid)
	}
}

// sshScan is a connection that ends before it names a user.
func (s *scene) sshScan(address string) {
	s.sshd(s.pid(), pick(s,
		"Connection closed by %s",
		"Connection reset by %s [preauth]",
		"banner exchange: Connection from %s: invalid format",
		"Unable to negotiate with %s: no matching key exchange method found. Their offer: diffie-hellman-group1-sha1 [preauth]",
	), s.peer(address))
}
