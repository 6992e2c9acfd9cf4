package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/config"
	"weir/pkg/record"
)

// settings has an option of each kind.
type settings struct {
	size, memory                 int
	keep                         bool
	wait                         time.Duration
	mode, tag, prefix, out, note string
	field                        *record.Field
	groupBy                      []*record.Field
	rules, starts                [][]string
}

func (s *settings) options() []config.Option {
	collect := func(lists *[][]string) config.Value {
		return config.List(func(words []string) error { *lists = append(*lists, words); return nil })
	}
	fields := new(record.Fields)
	return []config.Option{
		{Name: "size", Required: true, AffectsState: true, Value: config.Int(&s.size, 2), Help: "How many."},
		{Name: "max_memory", Default: "1M", Value: config.Size(&s.memory), Help: "This | that."},
		{Name: "keep_input", Default: "false", Value: config.Bool(&s.keep)},
		{Name: "wait", Value: config.Duration(&s.wait)},
		{Name: "mode", Default: "tag", AffectsState: true, Value: config.Choice(&s.mode, "tag", "all")},
		{Name: "tag", Value: config.Tag(&s.tag)},
		{Name: "prefix", Value: config.TagPrefix(&s.prefix)},
		{Name: "out", Value: config.Name(&s.out)},
		{Name: "note", Value: config.Verbatim(&s.note, config.AnyText)},
		{Name: "field", Value: config.Field(&s.field, fields)},
		{Name: "group_by", Value: config.FieldList(&s.groupBy, fields)},
		{Name: "rule", Numbered: true, LastName: "ruleZ", Value: collect(&s.rules)},
		{Name: "start", Numbered: true, BareName: true, Value: collect(&s.starts)},
	}
}

// parse reads "name=value" pairs that are separated by ";". It adds size unless they start with it.
func parse(pairs string) (*settings, *config.Given, error) {
	if !strings.HasPrefix(pairs, "size") {
		pairs = "size=2;" + pairs
	}
	var properties []config.Property
	for pair := range strings.SplitSeq(pairs, ";") {
		key, value, _ := strings.Cut(pair, "=")
		properties = append(properties, config.Property{Key: key, Value: value})
	}
	s := new(settings)
	given, err := config.Parse(s.options(), properties)
	return s, given, err
}

func TestValues(t *testing.T) {
	sources := func(s *settings) any {
		var names []string
		for _, field := range s.groupBy {
			names = append(names, field.Source)
		}
		return strings.Join(names, "|")
	}
	for _, c := range []struct {
		read func(*settings) any
		want map[string]string
	}{
		{func(s *settings) any { return s.keep }, map[string]string{
			"Keep-Input=YES": "true", "KEEP_INPUT=On # why": "true", "keep_input=true\r": "true", "keep_input=no": "false", "size=2": "false"}},
		{func(s *settings) any { return s.wait }, map[string]string{
			"wait=300ms": "300ms", "wait=45S": "45s", "wait=1.5h": "1h30m0s", "wait=1d": "24h0m0s", "wait=90": "1m30s",
			"wait=0.25": "250ms", "wait=1m 30s": "1m30s", "wait=5 s": "5s", "wait=5min": "5m0s", "wait=2 Hours": "2h0m0s", "wait=10sec": "10s", `wait="1m" # why`: "1m0s", "wait=1d12h": "36h0m0s", "wait=1.5d": "36h0m0s", "wait=1e3": "16m40s"}},
		{func(s *settings) any { return s.memory }, map[string]string{
			"max_memory=64M": "67108864", "max_memory=64MB": "67108864", "max_memory=64 MiB": "67108864",
			"max_memory=1.5k": "1536", "max_memory=4096": "4096", "size=2": "1048576"}},
		{func(s *settings) any { return s.mode }, map[string]string{"mode=ALL": "all"}},
		{func(s *settings) any { return s.tag }, map[string]string{"tag=a#b\t# why": "a#b", "tag=#ops": "#ops", `tag="out"`: "out", "tag='out' # why": "out"}},
		{func(s *settings) any { return s.prefix }, map[string]string{"prefix=app.": "app"}},
		{func(s *settings) any { return s.note }, map[string]string{"note= a # b ": "a # b"}},
		{func(s *settings) any { return s.out }, map[string]string{"out=$rate": "rate", "out=a.b": "a.b", `out="a b"`: "a b"}},
		{func(s *settings) any { return s.field.Name() }, map[string]string{`field="a b"`: "a b", "field=$a['b'] # why": "b"}},
		{sources, map[string]string{
			"group_by=a, b  c,": "a|b|c", "Group-By=a;group_by=b": "a|b", `group_by=$a['x, y'] "b c" it's`: "$a['x, y']|b c|it's",
			"group_by=a b;group_by=c": "a b|c", `group_by=["a b", $c[0]]`: "a b|$c[0]", "group_by=[a] [b]": "[a]|[b]",
			`group_by="a b"`: "a b", `group_by="a, b"`: "a|b", `group_by="a","b"`: "a|b",
			"group_by=$m['it''s x'] b": "$m['it''s x']|b", `group_by="a, b" c`: "a, b|c"}},
		{func(s *settings) any { return s.rules }, map[string]string{"RULEz=c;rule2=b;rule1=a;rule1=1": "[[a 1] [b] [c]]", `rule1="a 0 1"`: "[[a 0 1]]"}},
		{func(s *settings) any { return s.starts }, map[string]string{"start2=b;start=a": "[[a] [b]]", "start1=a": "[[a]]"}},
	} {
		for pairs, want := range c.want {
			if s, _, err := parse(pairs); err != nil {
				t.Errorf("%q: %v", pairs, err)
			} else if got := fmt.Sprint(c.read(s)); got != want {
				t.Errorf("%q gives %s, want %s", pairs, got, want)
			}
		}
	}
}

func TestErrorsNameTheOptionTheValueAndTheFix(t *testing.T) {
	const duration = ": must be a duration from 1ms to 3650d, such as 300ms, 45s, 1.5h or 1d"
	const size = ": must be a size from 1K to 1T, such as 512K or 64M"
	for pairs, want := range map[string]string{
		"Group_Bye=a":       `option Group_Bye "a": no such option; the nearest is group_by`,
		"memory=1M":         `option memory "1M": no such option; the nearest is max_memory`,
		"ta\ng=x":           `option "ta\ng" "x": no such option; the nearest is tag`,
		"key_fields=a":      `option key_fields "a": no such option; here it is called group_by`,
		"colour=a":          `option colour "a": no such option; weir help lists each plugin's options`,
		"size=10%":          `option size "10%": must be a whole number, not a share; for one record in 10, which is 10%, write 10`,
		"size=10s":          `option size "10s": must be a whole number, not a length of time`,
		"wait=1:30":         `option wait "1:30"` + duration,
		"prefix=$TAG":       `option prefix "$TAG": is literal text, so it cannot use $TAG; remove that`,
		"rule=a":            `option rule "a": no such option; number it from rule1 to rule100`,
		"rule101=a":         `option rule101 "a": no such option; number it from rule1 to rule100`,
		"rule1=a;rule3=c":   `option rule3 "c": rule2 is missing; number them without gaps`,
		"start2=b":          `option start2 "b": start is missing; number them without gaps`,
		"tag=":              `option tag: has no value; give one or remove the option`,
		"out=# to be named": `option out: has no value; give one or remove the option`,
		`tag=""`:            `option tag "\"\"": has no value; give one or remove the option`,
		"tag=a;TAG=b":       `option tag "a b": is given 2 times; keep one`,
		"size=1":            `option size "1": must be a whole number from 2 to 2147483647`,
		"size=2.5":          `option size "2.5": must be a whole number from 2 to 2147483647`,
		"keep_input=1":      `option keep_input "1": must be true or false (also yes/no, on/off)`,
		"mode=any":          `option mode "any": must be one of: tag, all`,
		"wait=0":            `option wait "0"` + duration,
		"wait=-1s":          `option wait "-1s"` + duration,
		"wait=1y":           `option wait "1y"` + duration,
		"wait=1 5":          `option wait "1 5"` + duration,
		"wait=1e30d":        `option wait "1e30d"` + duration,
		"max_memory=64":     `option max_memory "64"` + size,
		"max_memory=2T":     `option max_memory "2T"` + size,
		"max_memory=MB":     `option max_memory "MB"` + size,
		"tag=app.*":         `option tag "app.*": a tag is literal text; remove spaces and *`,
		"prefix=.":          `option prefix ".": is an empty tag; give a name or remove the option`,
		"out=$a['b']":       `option out "$a['b']": must be a top-level field, not a nested one`,
		"field=$a[":         `option field "$a[": not a field; write name, $name['key'][0] or $.name.key`,
		"group_by=a $":      `option group_by "a $": "$" is not a field; write name, $name['key'][0] or $.name.key`,
		"group_by=,":        `option group_by ",": is an empty list; give a value or remove the option`,
	} {
		if _, _, err := parse(pairs); err == nil || err.Error() != want {
			t.Errorf("%q:\n got %v\nwant %s", pairs, err, want)
		}
	}
	if _, err := config.Parse(new(settings).options(), nil); err == nil || err.Error() != "option size: is required. How many." {
		t.Errorf("without a required option: %v", err)
	}
}

func TestAnExpressionIsNoFieldExceptInSavedOptions(t *testing.T) {
	for _, pairs := range []string{"group_by=req ?? instance", "group_by=a||b", "group_by=a or b", "group_by=lower(a)", "field=a + b", "field=a,b"} {
		s, _, err := parse(pairs)
		if err == nil || !strings.Contains(err.Error(), "computed field") {
			t.Errorf("%s: got the error %v", pairs, err)
		}
		key, value, _ := strings.Cut(pairs, "=")
		*s = settings{}
		_, err = config.ParseSaved(s.options(), []config.Property{{Key: "size", Value: "2"}, {Key: key, Value: value}})
		if err != nil || s.field == nil && s.groupBy == nil {
			t.Errorf("%s, saved: got %+v and the error %v", pairs, s, err)
		}
	}
}

func TestDoubtfulSpellingsAreWarnedOf(t *testing.T) {
	for pairs, want := range map[string]string{"field=a['b']": "write $a['b']", "group_by=a b[0]": "write $b[0]", "tag=out.$level": "rewrite_tag"} {
		if _, given, err := parse(pairs); err != nil || len(given.Warnings) != 1 || !strings.Contains(given.Warnings[0], want) {
			t.Errorf("%s: got %+v and the error %v, want a warning with %q", pairs, given, err, want)
		}
	}
}

func TestResultNames(t *testing.T) {
	for list, want := range map[string]string{
		"$.source.ip $.destination.ip $.a.port": "source_ip destination_ip port", "ip $a['ip']": "ip a_ip", "$.http.count": "http_count",
		"source.ip destination.ip": "source.ip destination.ip", "$a[0]['x'] $a[1]['x'] $TAG[1]": "a_0_x a_1_x TAG_1",
	} {
		s, given, _ := parse("group_by=" + list)
		err := given.DistinctNames("group_by", s.groupBy, "count")
		var names []string
		for _, field := range s.groupBy {
			names = append(names, field.Name())
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%s: got %q (%v), want %q", list, got, err, want)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"status", "request_id", "ip", "log.level", "http.host", "x-forwarded-for", "kubernetes.pod_name", "message"}
	for name, want := range map[string]string{
		"stauts": "status", "Status": "status", "requestid": "request_id", "requestId": "request_id", "request.id": "request_id",
		"level": "log.level", "log_level": "log.level", "pod_name": "kubernetes.pod_name", "kubernetes.pod": "kubernetes.pod_name",
		"x": "x-forwarded-for", "error": "", "http.port": "", "io": "", "exception": "",
	} {
		if got, isClose := config.Nearest(name, names); isClose != (want != "") || isClose && got != want {
			t.Errorf("%s: got %q (close: %v), want %q", name, got, isClose, want)
		}
	}
}

func TestOnlyShapingOptionsChangeTheShape(t *testing.T) {
	_, base, _ := parse("size=2")
	for pairs, want := range map[string]bool{"wait=1s": true, "mode=tag # the default": true, "mode=all": false, "size=3": false} {
		if _, given, _ := parse(pairs); given.Compatible(base) != want {
			t.Errorf("%q: the same shape is not %v", pairs, want)
		}
	}
}

func TestGivenPropertiesParseToTheSame(t *testing.T) {
	_, given, _ := parse("Rule1=a;rule1=b # why;note=c # d;ruleZ=z")
	again, err := config.Parse(new(settings).options(), given.Properties())
	if want := `size="2" note="c # d" rule1="a b" ruleZ="z"`; err != nil || given.String() != want || again.String() != want {
		t.Errorf("got %s, then %s (%v); want %s", given, again, err, want)
	}
}

func TestOnlyGivenOptionsAreWarnedOf(t *testing.T) {
	_, given, _ := parse("wait=1s")
	given.Unused("here", "wait", "mode")
	if want := []string{`option wait "1s": has no effect here`}; !slices.Equal(given.Warnings, want) {
		t.Errorf("got %q, want %q", given.Warnings, want)
	}
}

func TestHelpAndMarkdown(t *testing.T) {
	options := new(settings).options()[:2]
	if got, want := config.Help(options), "  size (integer, required)\n      How many.\n  max_memory (size, default: 1M)\n      This | that.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := config.Markdown(options), "| `size` | integer | required | How many. |\n| `max_memory` | size | `1M` | This \\| that. |\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end %q", got, want)
	}
}
