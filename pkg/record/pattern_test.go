package record_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"weir/pkg/record"
)

func randomJoin(random *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestPatternsAgreeWithRegexps(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	matched := 0
	for range 4000 {
		source := randomJoin(random, 1, "(?i)", "(?i)", "(?m)") + randomJoin(random, 1, "^") + randomJoin(random, 5,
			"a", "k", "S", "ak", "1", "é", "|", "|", "(a|Sk)", "(?i:k|a)", "(?-i:A)", "[ak]", "[1-3]", "[Aa]", "?", "+", "*", "{2}", ".", `\b`, "^", "$") +
			randomJoin(random, 1, "$")
		model, err := regexp.Compile(source)
		if err != nil {
			continue
		}
		pattern, _ := record.CompilePattern(source)
		for range 40 {
			text := randomJoin(random, 6, "a", "A", "k", "K", "s", "S", "ak", "1", " ", "\n", "é", "É", "\u212a", "\u017f", "\xff", "@[`{ZzZz")
			want := model.MatchString(text)
			if pattern([]byte(text)) != want {
				t.Fatalf("%q on %q is not %v", source, text, want)
			}
			if want {
				matched++
			}
		}
	}
	if matched < 10000 {
		t.Errorf("only %d texts matched", matched)
	}
}

func TestSlashes(t *testing.T) {
	for text, want := range map[string]string{"/^end$/": "^end$", "/end/i": "(?i)end", "/a/b/": "a/b", "/api": "/api", "/": "/", "//": "//", "/i": "/i", "a/": "a/"} {
		if got, _ := record.CutSlashes(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func BenchmarkPattern(b *testing.B) {
	line := []byte(`GET /shop/cart/items/4711?currency=EUR finished with status 200 in 23 ms for user 8812 (cache hit, region eu-west-1)`)
	for _, source := range []string{`(?i)timeout`, `(?i)error|fatal|panic|timed? ?out`, `refused|reset by peer|broken pipe`, `(?i)failed after \d+ tries`} {
		pattern, _ := record.CompilePattern(source)
		for name, matches := range map[string]func([]byte) bool{"weir": pattern, "regexp": regexp.MustCompile(source).Match} {
			b.Run(source+"/"+name, func(b *testing.B) {
				for b.Loop() {
					matches(line)
				}
			})
		}
	}
}
