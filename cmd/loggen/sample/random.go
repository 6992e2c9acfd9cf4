package sample

import (
	"fmt"
	"math"
	"time"
)

func pick[T any](s *scene, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *scene) chance(probability float64) bool { return s.Float64() < probability }

// around returns a log-normal number with this median: most are near it, and a few far above.
func (s *scene) around(median float64) float64 { return median * math.Exp(0.8*s.NormFloat64()) }

func (s *scene) waitAround(median time.Duration) { s.wait(time.Duration(s.around(float64(median)))) }

// Addresses come from the three ranges that RFC 5737 keeps for documentation. Attackers have one to themselves.
func (s *scene) address() string {
	return fmt.Sprint(pick(s, "192.0.2.", "198.51.100."), 1+s.IntN(254))
}

func attackerAddress(attack int) string { return fmt.Sprint("203.0.113.", 1+(6+attack*37)%254) }

func (s *scene) hexID() string { return fmt.Sprintf("%016x%016x", s.Uint64(), s.Uint64()) }
