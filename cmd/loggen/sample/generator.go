// Package sample makes up realistic logs for demos and tests. The same seed gives the same log.
package sample

import (
	"iter"
	"math/rand/v2"
	"slices"
	"sort"
	"time"
)

// Kind is a kind of log. It is made of episodes: requests, sessions or mails, whose lines interleave.
type Kind struct {
	Name, Summary string
	// Rate is the usual number of episodes a second.
	Rate float64
	// Folder says that the log is several files, and that each Line names its own.
	Folder bool

	episode func(*scene)
	// attack, if any, is one episode of a burst from a single address.
	attack func(s *scene, address string)
}

// Kinds is every kind of log.
var Kinds = []Kind{App, Nginx, Pods, Node, Services, CrashLoop, SSHD, Postfix}

// Epoch is where a log starts that is not written live.
var Epoch = time.Date(2026, time.January, 15, 9, 0, 0, 0, time.UTC)

// Line is one line of a log.
type Line struct {
	At   time.Time
	File string
	// About names its kind of message, in a Node.
	About string

	format func(at time.Time) string
}

// String returns the line, stamped with At and without a newline.
func (l Line) String() string { return l.format(l.At.UTC()) }

const (
	episodesBeforeAttack = 10
	attackLength         = 8
	attackPause          = 120 * time.Millisecond
	attackPeriod         = 30 * time.Second
)

// Generator gives the lines of a log in order of time.
type Generator struct {
	kind     Kind
	rate     float64
	scene    scene
	limit    int
	finished bool

	nextEpisode, nextAttack time.Time
	attackEpisodes          int
}

// New returns a log of count episodes, or an endless one for 0, at rate episodes a second.
func New(kind Kind, seed uint64, start time.Time, rate float64, count int) *Generator {
	return &Generator{kind: kind, rate: rate, limit: count, nextEpisode: start, scene: scene{Rand: rand.New(rand.NewPCG(seed, 0)), start: start}}
}

// Finish starts no more episodes. The lines of those under way still come.
func (g *Generator) Finish() { g.finished = true }

// Lines gives the rest of the log.
func (g *Generator) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for s := &g.scene; ; {
			for !g.finished && (len(s.pending) == 0 || g.nextStart().Before(s.pending[0].At)) {
				g.startEpisode()
			}
			if len(s.pending) == 0 {
				return
			}
			line := s.pending[0]
			s.pending = s.pending[1:]
			if !yield(line) {
				return
			}
		}
	}
}

func (g *Generator) attackIsNext() bool {
	return g.kind.attack != nil && !g.nextAttack.IsZero() && !g.nextAttack.After(g.nextEpisode)
}

func (g *Generator) nextStart() time.Time {
	if g.attackIsNext() {
		return g.nextAttack
	}
	return g.nextEpisode
}

func (g *Generator) startEpisode() {
	s := &g.scene
	s.now = g.nextStart()
	s.number++
	if s.number == g.limit {
		g.Finish()
	}
	if g.attackIsNext() {
		g.continueAttack()
		return
	}
	g.nextEpisode = s.now.Add(time.Duration(s.ExpFloat64() / g.rate * float64(time.Second)))
	if s.number == episodesBeforeAttack {
		g.nextAttack = g.nextEpisode
	}
	g.kind.episode(s)
}

func (g *Generator) continueAttack() {
	address := attackerAddress(g.attackEpisodes / attackLength)
	g.attackEpisodes++
	if g.attackEpisodes%attackLength == 0 {
		g.nextAttack = g.nextAttack.Add(attackPeriod - attackLength*attackPause)
	}
	g.nextAttack = g.nextAttack.Add(attackPause)
	g.kind.attack(&g.scene, address)
}

// scene is what an episode is written on.
type scene struct {
	*rand.Rand
	// number counts the episodes from 1, and now is how far the present one has got.
	number  int
	now     time.Time
	start   time.Time
	pending []Line
	written int // the place of the last among them
	rare    int // lines of the present storm
}

func (s *scene) wait(d time.Duration) { s.now = s.now.Add(d) }

func (s *scene) write(file string, format func(at time.Time) string) {
	s.written = sort.Search(len(s.pending), func(i int) bool { return s.pending[i].At.After(s.now) })
	s.pending = slices.Insert(s.pending, s.written, Line{At: s.now, File: file, format: format})
}

func (s *scene) about(what string) { s.pending[s.written].About = what }
