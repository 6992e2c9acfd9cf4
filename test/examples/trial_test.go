package examples

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/pkg/record"
	"weir/test/flbtest"
)

// difference is how a recipe's results in weir run -c may differ from Fluent Bit's, and why.
// A recipe that has none must give the same records, with the same timestamps.
type difference struct {
	why string
	// notTried recipes have nothing to compare. weir run must then say this, if it is set.
	notTried bool
	says     string
	// flags are for weir run, and ignored is fields that are not compared.
	flags, ignored []string
	// With within, the numbers of records may differ by that share, and the sums of the field weight not at all.
	// The records of quiet, which is a namespace, are the same.
	within        float64
	weight, quiet string
}

const (
	skipsParser = `the skipped "parser" feeds`
	isBacklog   = "Fluent Bit reads the files as a backlog, and so picks other records than live traffic would"
)

var differences = map[string]difference{
	"otlp":          {why: "it reads no file", notTried: true},
	"red-metrics":   {why: "it prints no records; TestATrialCountsTheRecipesMetrics compares its metrics", notTried: true},
	"postfix-mail":  {why: "parser filters make its fields", notTried: true, says: skipsParser},
	"sshd-sessions": {why: "a parser filter makes its fields", notTried: true, says: skipsParser},
	"ssh-attacks":   {why: "a parser filter makes its fields", notTried: true, says: skipsParser},
	"silence":       {why: "its alerts take minutes of real time", notTried: true},
	"tail-sampling": {why: "a parser filter stamps its records", flags: []string{"--time-field", "time"}},
	"failed-or-slow": {
		why:   "a parser filter stamps its records, and in a backlog the stop comes before a timeout",
		flags: []string{"--time-field", "time"}, ignored: []string{"_offsets", "reason"},
	},
	"pod-budget":  {why: isBacklog, within: 0.1, weight: "sample_rate", quiet: "billing"},
	"node-budget": {why: isBacklog + ", up to two budgets a minute", within: 0.5, weight: "sample_rate", quiet: "billing"},
}

var (
	sampleFiles  = regexp.MustCompile(`"\$TEST_SAMPLES"/\S+`)
	printedTags  = regexp.MustCompile(`(?i)name:? +stdout\s+match:? +"?([^"\s]+)`)
	heldWeight   = regexp.MustCompile(`(?is)\n +hold\b.*?rate_key:? +(\w+)`)
	fraction     = regexp.MustCompile(`\d+\.\d{10,}`)
	readPosition = regexp.MustCompile(`pos:\s*(\d+)`)
)

func TestATrialOfEachRecipeGivesWhatFluentBitGives(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(flbtest.Root(), "conf/recipes/*.*")) // the pattern is valid
	for name := range differences {
		if !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), name+".") }) {
			t.Errorf("there is no recipe %s", name)
		}
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			config := read(t, path)
			allowed := differences[strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))]
			if allowed.notTried && allowed.says == "" {
				t.Skip(allowed.why)
			}
			e := prepare(t, "recipes/"+filepath.Base(path))
			if strings.Contains(config, "size()") && flbtest.New(t).Version() < "5" { // its headers have eight more bytes
				allowed.ignored = append(allowed.ignored, "sum", "min", "max", "mean")
			}
			printed, notes := e.trial(allowed.flags...)
			if allowed.notTried {
				if !strings.Contains(notes, allowed.says) || !strings.Contains(notes, "weir test") {
					t.Errorf("weir run does not say that %s:\n%s", allowed.why, notes)
				}
				return
			}
			match := printedTags.FindStringSubmatch(config)
			if match == nil {
				t.Fatal("the recipe prints nothing; list it in differences, with the reason")
			}
			got := asPrinted(t, printed, match[1])
			e.start().AwaitStart()
			flbtest.Eventually(t, "the files are read", e.hasReadItsFiles)
			if held := heldWeight.FindStringSubmatch(config); held != nil && allowed.within == 0 { // a stop would pass all that is held
				weighed := `"` + held[1] + `"`
				flbtest.Eventually(t, "the requests are decided", func() bool { return strings.Count(e.Stdout(), weighed) >= strings.Count(printed, weighed) })
			}
			e.Stop()
			allowed.compare(t, got, decode[map[string]any](t, e.printed().JSON()))
		})
	}
}

// trial runs the example's command with weir run in place of Fluent Bit.
func (e *example) trial(flags ...string) (printed, notes string) {
	script := strings.Replace(strings.TrimSpace(e.command), `"$TEST_BINARY"`, "build/weir run -T "+strings.Join(flags, " "), 1)
	weir := flbtest.Launch(e.t, e.shell(script+" "+strings.Join(sampleFiles.FindAllString(e.command, 1), "")+" </dev/null"))
	if status := weir.Wait(); status > 1 {
		e.t.Fatalf("exit status %d", status)
	}
	return weir.Stdout(), weir.Log()
}

// asPrinted returns the records that a stdout output would have, with the date that it gives them.
func asPrinted(t *testing.T, printed, match string) (records []map[string]any) {
	for _, result := range decode[struct {
		Tag    string
		Time   json.Number
		Record map[string]any
	}](t, lines(printed)) {
		var seconds, nanoseconds int64
		_, err := fmt.Sscanf(result.Time.String(), "%d.%d", &seconds, &nanoseconds)
		flbtest.Must(t, err)
		if result.Record["date"] = time.Unix(seconds, nanoseconds).Format(time.RFC3339Nano); record.TagMatches(match, result.Tag) {
			records = append(records, result.Record)
		}
	}
	return records
}

// hasReadItsFiles goes by the positions of Fluent Bit's open files.
func (e *example) hasReadItsFiles() bool {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", e.PID()))
	open := 0
	for _, link := range links {
		path, _ := os.Readlink(link)
		info, err := os.Stat(path)
		if err != nil || !strings.HasPrefix(path, e.samples) || info.IsDir() {
			continue
		}
		state, _ := os.ReadFile(strings.Replace(link, "/fd/", "/fdinfo/", 1))
		if position := readPosition.FindSubmatch(state); position == nil || string(position[1]) != strconv.FormatInt(info.Size(), 10) {
			return false
		}
		open++
	}
	return open > 0
}

// rounded allows for Fluent Bit, which prints 16 digits.
func rounded(number string) string {
	value, _ := strconv.ParseFloat(number, 64) // 0 differs too
	return strconv.FormatFloat(value, 'g', 9, 64)
}

func (d difference) compare(t *testing.T, got, want []map[string]any) {
	if d.within > 0 {
		sum := func(records []map[string]any) (total float64) {
			for _, r := range records {
				weight, _ := r[d.weight].(float64)
				total += weight
			}
			return total
		}
		if off := float64(len(got))/float64(len(want)) - 1; !(off >= -d.within && off <= d.within) || sum(got) != sum(want) {
			t.Errorf("weir run passed %d records that stand for %v, and Fluent Bit %d for %v", len(got), sum(got), len(want), sum(want))
		}
		isLoud := func(r map[string]any) bool { return !strings.Contains(fmt.Sprint(r["kubernetes"], r["file"]), d.quiet) }
		got, want = slices.DeleteFunc(got, isLoud), slices.DeleteFunc(want, isLoud)
	}
	count := func(records []map[string]any) map[string]int {
		counts := map[string]int{}
		for _, r := range records {
			// Fluent Bit's parsers take a fraction through a float, and its output has microseconds.
			r["date"] = parseTime(t, time.RFC3339, r["date"].(string)).Add(time.Microsecond).Truncate(10 * time.Millisecond)
			for _, field := range d.ignored {
				delete(r, field)
			}
			text, err := json.Marshal(r)
			flbtest.Must(t, err)
			counts[fraction.ReplaceAllStringFunc(string(text), rounded)]++
		}
		return counts
	}
	equalByKey(t, count(got), count(want))
}

var (
	series = regexp.MustCompile(`(?m)^(http_request\w+)\{(.*)\} (\S+)`)
	bound  = regexp.MustCompile(`\.0"`)
)

func TestATrialCountsTheRecipesMetrics(t *testing.T) {
	values := func(text string) map[string]string {
		all := map[string]string{}
		for _, found := range series.FindAllStringSubmatch(text, -1) {
			labels := strings.Split(bound.ReplaceAllString(found[2], `"`), ",")
			all[fmt.Sprint(found[1], slices.Sorted(slices.Values(labels)))] = rounded(found[3])
		}
		return all
	}
	e, port := prepare(t, "recipes/red-metrics.yaml"), flbtest.FreePort(t)
	e.replace("2021", fmt.Sprint(port))
	printed, _ := e.trial()
	if len(values(printed)) < 50 {
		t.Fatalf("weir run printed\n%s", printed)
	}
	e.start().AwaitStart()
	flbtest.Eventually(t, "Fluent Bit has counted the same", func() bool {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/metrics", port))
		if err != nil {
			return false
		}
		defer response.Body.Close()
		scraped, _ := io.ReadAll(response.Body) // a part is not equal
		return maps.Equal(values(string(scraped)), values(printed))
	})
}
