package record_test

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

func valueOf(json string) record.Value { return record.Value(recordtest.Pack(json)) }

func TestNumbers(t *testing.T) {
	for json, want := range map[string]record.Number{
		`503`: record.IntNumber(503), `"503"`: record.IntNumber(503), `"+7"`: record.IntNumber(7), `"007"`: record.IntNumber(7),
		`-129`: record.IntNumber(-129), `"12\r\n"`: record.IntNumber(12),
		`9007199254740993`: record.IntNumber(1<<53 + 1), `"-9223372036854775808"`: record.IntNumber(math.MinInt64),
		`18446744073709551615`: {Float: 1 << 64}, `"9223372036854775808"`: {Float: 1 << 63},
		`1.5`: {Float: 1.5}, `" 1.5e3 "`: {Float: 1500}, `".5"`: {Float: 0.5}, `"5."`: {Float: 5}, `"-1E-2"`: {Float: -0.01},
	} {
		if got, ok := valueOf(json).Number(); !ok || got != want {
			t.Errorf("%s is %+v %v, want %+v", json, got, ok, want)
		}
	}
	notNumbers := []record.Value{nil, []byte("\xca\x7f\xc0\x00\x00"), []byte("\xca\xff\x80\x00\x00")} // missing, NaN, -Inf
	for _, json := range []string{
		`"-"`, `"12ms"`, `"1,5"`, `""`, `" "`, `"."`, `"1e"`, `"e3"`, `"1e999"`, `"0x10"`, `"1_000"`, `"NaN"`, `"inf"`, `"1 2"`, `"--1"`,
		`true`, `null`, `[1]`, `{}`,
	} {
		notNumbers = append(notNumbers, valueOf(json))
	}
	for _, value := range notNumbers {
		if n, ok := value.Number(); ok {
			t.Errorf("%q is read as %+v", value, n)
		}
	}
}

func TestPlainDecimalsRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 100000 {
		digits := strconv.FormatUint(random.Uint64()>>random.IntN(64), 10)
		point := random.IntN(len(digits) + 1)
		text := digits[:point] + "." + digits[point:]
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := record.ParseNumber([]byte(text)); !ok || got != (record.Number{Float: want}) {
			t.Fatalf("%s is %+v %v, want %v", text, got, ok, want)
		}
	}
}

func TestSumsStayExactOrFinite(t *testing.T) {
	for _, c := range []struct{ a, b, want record.Number }{
		{record.IntNumber(1 << 53), record.IntNumber(1), record.IntNumber(1<<53 + 1)},
		{record.IntNumber(5), record.IntNumber(0), record.IntNumber(5)},
		{record.IntNumber(math.MaxInt64), record.IntNumber(1), record.Number{Float: 1 << 63}},
		{record.IntNumber(math.MinInt64), record.IntNumber(-1), record.Number{Float: -(1 << 63)}},
		{record.Number{Float: math.MaxFloat64}, record.Number{Float: math.MaxFloat64}, record.Number{Float: math.MaxFloat64}},
	} {
		if got := c.a.Add(c.b); got != c.want {
			t.Errorf("%+v + %+v = %+v, want %+v", c.a, c.b, got, c.want)
		}
	}
}

func TestKeys(t *testing.T) {
	pack := recordtest.Pack
	// Each row is one key, spelled in several ways as a run of values.
	rows := [][]string{
		{"\x07", "\xcc\x07", "\xd1\x00\x07", "\xcf\x00\x00\x00\x00\x00\x00\x00\x07", "\xca\x40\xe0\x00\x00", pack(`7.0`), pack(`"7"`), "\xc4\x017"},
		{pack(`"007"`)}, {pack(`"7.0"`)},
		{pack(`0`), pack(`-0.0`)},
		{pack(`0.1`), "\xca\x3d\xcc\xcc\xcd", pack(`"0.1"`)},
		{pack(`9007199254740993`)}, {pack(`9007199254740992`)},
		{pack(`18446744073709551615`), pack(`"18446744073709551615"`)}, {pack(`-1`)},
		{pack(`true`), pack(`"true"`)},
		{pack(`null`)}, {pack(`""`)}, {pack(`[]`)}, {pack(`{}`)},
		{pack(`"a_b"`) + pack(`"c"`)}, {pack(`"a"`) + pack(`"b_c"`)},
		{pack(`["a","b"]`), "\x92\xa1a\xa1b"}, {pack(`{"a":"b"}`)}, {pack(`[["a"],"b"]`)}, {pack(`"a"`) + pack(`"b"`)},
	}
	rowOf := map[string]int{}
	for row, spellings := range rows {
		for i, values := range spellings {
			var key []byte
			for value := range record.Values([]byte(values)) {
				key = value.AppendKey(key)
			}
			if earlier, seen := rowOf[string(key)]; seen != (i > 0) || seen && earlier != row {
				t.Errorf("%q of row %d: key seen before: %v, in row %d", values, row, seen, earlier)
			}
			rowOf[string(key)] = row
		}
	}
	// In a list, values are compared one by one.
	inList := func(values string) record.Value {
		count := len(slices.Collect(record.Values([]byte(values))))
		return append([]byte{0x90 + byte(count)}, values...)
	}
	var scratch []byte
	for row, spellings := range rows {
		for otherRow, others := range rows {
			for _, other := range others {
				if same := inList(spellings[0]).SameKey(inList(other), &scratch); same != (row == otherRow) {
					t.Errorf("SameKey of %q and %q is %v", spellings[0], other, same)
				}
			}
		}
	}
}

func TestPaths(t *testing.T) {
	body := valueOf(`{"a.b":1,"user":{"name":"ann","it's":2,"none":null},"items":[3,{"id":4}],"$x":5}`)
	for _, c := range []struct{ source, name, want string }{
		{"a.b", "a.b", "1"}, {"$a.b", "a.b", "1"}, {"$['$x']", "$x", "5"},
		{"$user['name']", "name", "ann"}, {"$.user.name", "name", "ann"}, {"$['user']['name']", "name", "ann"},
		{`$user["it's"]`, "it's", "2"}, {"$items[0]", "items_0", "3"}, {"$.items[1].id", "id", "4"},
		{"user.name", "user.name", "ann"}, {"$user['none']", "none", ""}, {"$items[2]", "items_2", ""},
		{"$user[0]", "user_0", ""}, {"$items['id']", "id", ""}, {"USER", "USER", ""},
	} {
		path, err := record.ParsePath(c.source)
		if err != nil {
			t.Fatalf("%s: %v", c.source, err)
		}
		got := path.Lookup(body)
		if string(got.AppendText(nil)) != c.want || (got == nil) != (c.want == "") || path.Name() != c.name {
			t.Errorf("%s is %q called %q, want %q called %q", c.source, got, path.Name(), c.want, c.name)
		}
	}
	for _, source := range []string{"", "$", "$.", "$.a..b", "$[0]", "$a[", "$a['b'", "$a[b]", "$a[-1]", "$a[0]b", "$a[99999999999]"} {
		if path, err := record.ParsePath(source); err == nil {
			t.Errorf("%q is read as %v", source, path)
		}
	}
}

func TestTagPrefixes(t *testing.T) {
	for tag, want := range map[string]string{"app.web": "x.web", "app": "x.app", "app.": "x.app.", "apple.web": "x.apple.web"} {
		if got := record.AppendPrefixedTag(nil, "x", record.TrimTagPrefix([]byte(tag), "app")); string(got) != want {
			t.Errorf("%q becomes %q, want %q", tag, got, want)
		}
	}
}

// allTexts returns every text of up to longest letters.
func allTexts(letters string, longest int) []string {
	texts := []string{""}
	for i := 0; len(texts[i]) < longest; i++ {
		for _, letter := range letters {
			texts = append(texts, texts[i]+string(letter))
		}
	}
	return texts
}

func TestMatchPatternsAgreeWithRegexps(t *testing.T) {
	patterns, tags := allTexts("ab*", 4), allTexts("ab", 6)
	fitting := map[string][]string{}
	for _, pattern := range patterns {
		model := regexp.MustCompile("^" + regexp.MustCompile(`\*`).ReplaceAllString(pattern, ".*") + "$")
		for _, tag := range tags {
			want := model.MatchString(tag)
			if record.TagMatches(pattern, tag) != want {
				t.Fatalf("TagMatches(%q, %q) is not %v", pattern, tag, want)
			}
			if want {
				fitting[pattern] = append(fitting[pattern], tag)
			}
		}
	}
	for _, a := range patterns {
		for _, b := range patterns {
			want := slices.ContainsFunc(fitting[a], func(tag string) bool { return record.TagMatches(b, tag) })
			if record.MatchesOverlap(a, b) != want {
				t.Fatalf("MatchesOverlap(%q, %q) is not %v", a, b, want)
			}
		}
	}
}

func TestPatternShortcutsAgreeWithRegexps(t *testing.T) {
	for _, source := range allTexts(`a^$\.`, 4) {
		model, modelErr := regexp.Compile(source)
		pattern, err := record.CompilePattern(source)
		if (err == nil) != (modelErr == nil) {
			t.Fatalf("%q: error %v, want %v", source, err, modelErr)
		}
		for _, text := range allTexts("a$\n", 3) {
			if err == nil && pattern([]byte(text)) != model.MatchString(text) {
				t.Fatalf("%q on %q differs", source, text)
			}
		}
	}
}
