package functions

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weir/pkg/proptest"
)

func TestSeconds(t *testing.T) {
	for text, want := range map[string]float64{
		"850µs": 0.00085, "850μs": 0.00085, "850us": 0.00085, "12ms": 0.012, "12 MS": 0.012, "1.1s": 1.1, "1m30s": 90,
		"1h 2m, 3 seconds": 3723, "2d": 172800, "-1.5m": -90, "PT1M30.5S": 90.5, "01:02:03.5": 3723.5, " 0.25\r\n": 0.25, "0": 0,
	} {
		if got, ok := Seconds([]byte(text)); !ok || got != want {
			t.Errorf("Seconds(%q) = %v, %v, want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "-", "ms", "PT", "12 MB", "1m30", "01:30", "1:2:3:4", "1..2s", "--1s", "took 5s", strings.Repeat("9", 400) + "s"} {
		if got, ok := Seconds([]byte(text)); ok {
			t.Errorf("Seconds(%q) = %v, want no value", text, got)
		}
	}
}

func TestSecondsReadsWhatGoPrints(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		duration := time.Duration(rapid.Int64Range(-1e15, 1e15).Draw(t, "nanoseconds"))
		got, ok := Seconds([]byte(duration.String()))
		if off := got*1e9 - float64(duration); !ok || off < -0.5 || off > 0.5 {
			t.Fatalf("Seconds(%q) = %v, %v", duration, got, ok)
		}
	})
}

func TestNumbers(t *testing.T) {
	for text, want := range map[string][]float64{
		"5.004, 0.008 : -": {5.004, 0.008}, "502, 200": {502, 200}, "-": nil, "": nil, "[-1,2e3]": {-1, 2000}, "10.0.0.1 v2 7": {7},
	} {
		var got []float64
		for number := range Numbers([]byte(text)) {
			got = append(got, number.Float)
		}
		if !slices.Equal(got, want) {
			t.Errorf("numbers of %q are %v, want %v", text, got, want)
		}
	}
}

func TestNetwork(t *testing.T) {
	for address, want := range map[string]string{
		"192.0.2.77": "192.0.2.0/24", "::ffff:192.0.2.77": "192.0.2.0/24", " 192.0.2.77:443": "192.0.2.0/24",
		"2001:DB8:1:2:3::4": "2001:db8:1:2::/64", "[2001:db8::1]:443": "2001:db8::/64", "fe80::1%eth0": "fe80::/64",
		"": "", "-": "", "example.com": "", "192.0.2": "", "192.0.2.1, 192.0.2.2": "",
	} {
		if got, ok := AppendNetwork(nil, []byte(address), 24, 64); string(got) != want || ok != (want != "") {
			t.Errorf("network of %q is %q, %v, want %q", address, got, ok, want)
		}
	}
	if got, ok := AppendNetwork(nil, []byte("192.0.2.1"), 33, 64); ok {
		t.Errorf("33 bits of an IPv4 address give %q", got)
	}
}

func TestExtract(t *testing.T) {
	const none = "(none)"
	for _, c := range [][3]string{
		{`id=(\w+)`, "a id=x7 b", "x7"},
		{`\d+`, "took 12ms", "12"},
		{`a=(\d+)|b=(\d+)`, "b=2", "2"},
		{`(?i)É.(\d*)\b.$`, "é語12é", "12"},
		{`id=(\w*)`, "id= b", ""},
		{`id(=\w+)?`, "id", none},
		{`id=(\w+)`, "nothing", none},
	} {
		part, ok := NewExtractor(regexp.MustCompile(c[0])).Extract([]byte(c[1]))
		if !ok {
			part = []byte(none)
		}
		if string(part) != c[2] {
			t.Errorf("%s in %q gives %q, want %q", c[0], c[1], part, c[2])
		}
	}
}

func TestExtractByTrimmingAgreesWithGroups(t *testing.T) {
	atoms := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", ".", `\d`, "[^a]", `\b`, "^", "$", "a*", "(?i:K)", "(?:a|b1)"}), 0, 3)
	texts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "é", "1", " ", "k", "\u212a", "\xff"}), 1, 8)
	proptest.Check(t, func(t *rapid.T) {
		part := func() string { return strings.Join(atoms.Draw(t, "atoms"), "") }
		e := NewExtractor(regexp.MustCompile(part() + "(" + part() + ")" + part()))
		text := []byte(strings.Join(texts.Draw(t, "text"), ""))
		got, ok := e.Extract(text)
		if want, found := e.firstGroup(text); ok != found || string(got) != string(want) {
			t.Fatalf("%s in %q gives %q, %v, want %q, %v", e.regex, text, got, ok, want, found)
		}
	})
}

func BenchmarkExtract(b *testing.B) {
	e, line := NewExtractor(regexp.MustCompile(`request_id=(\w+)`)), []byte(benchmarkLines["logfmt"])
	b.ReportAllocs()
	for b.Loop() {
		e.Extract(line)
	}
}
