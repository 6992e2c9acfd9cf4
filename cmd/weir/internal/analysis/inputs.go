package analysis

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dlclark/regexp2/v2"

	"weir/cmd/weir/internal/logfile"
	"weir/pkg/record"
)

// input is a tail input that reads some of the files. The analysis and the written configuration both follow it.
type input struct {
	reading
	naming
	files []*file
}

// reading is how lines become records. Format CRI stands for Docker's too.
type reading struct {
	format logfile.Format
	// isDocument is true for JSON that spans lines, which Fluent Bit cannot read.
	isDocument bool
	// time is the format that a parser reads, from timeKey if the lines are JSON. Otherwise the sampler may read timeField.
	time      *lineTime
	timeKey   string
	timeField logfile.TimeField
}

func (r reading) hasTime() bool {
	return r.format == logfile.CRI || r.time != nil || r.timeField.Name != ""
}

// naming is what a file's path says. Each is a template over the groups of tagRegex.
type naming struct{ tagRegex, tag, source, tenant string }

// A tag keeps the underscores around the namespace, as the usual one of a node does, so one expression finds it in both.
var containerNamings = []naming{
	{logfile.ContainersPath, "kube.<pod>_<namespace>_<container>-<id>.log", "<namespace>/<pod>/<container>", "<namespace>"},
	{logfile.PodsPath, "kube.<pod>_<namespace>_<container>", "<namespace>/<pod>/<container>", "<namespace>"},
	{logfile.DockerPath, "docker.<container>", "<container>", "<container>"},
}

func (n naming) isKubernetes() bool { return n.tenant == "<namespace>" }

type file struct {
	logfile.File
	input  *input
	source *Source
}

// headSize is how much of a file tells its format, in at most headLines.
const headSize, headLines = 64 << 10, 100

// findInputs sorts the files into inputs. If some have times, it leaves out the others.
func (a *analyzer) findInputs(names []string) error {
	var paths []string
	for _, name := range names {
		path, err := filepath.Abs(name)
		if err != nil {
			return err
		}
		paths = append(paths, path)
	}
	namings := append(slices.Clone(containerNamings), naming{
		fmt.Sprintf(`^(?:/[^/]+){%d}/(?<file>.+?)%s$`, sharedFolders(paths), logfile.Rotation), "log.<file>", "<file>", "<file>",
	})
	var regexes []*regexp2.Regexp
	for _, n := range namings {
		regex, err := logfile.CompileRegex(n.tagRegex)
		if err != nil {
			return err
		}
		regexes = append(regexes, regex)
	}
	var untimed []*file
	found, seen := map[*file]map[string]string{}, map[string]bool{}
	for i, path := range paths {
		how, isLog := a.readingOf(names[i])
		if !isLog || seen[path] {
			continue
		}
		seen[path] = true
		f := &file{File: logfile.File{Name: names[i], Path: path}}
		for j, regex := range regexes {
			if found[f] = logfile.Captures(regex, path); found[f] != nil || j == len(regexes)-1 {
				f.input = a.inputFor(how, namings[j])
				break
			}
		}
		if how.hasTime() {
			a.files = append(a.files, f)
		} else {
			untimed = append(untimed, f)
		}
	}
	const advice = "say how it is written with --time-format, or for JSON where with --time-field"
	if a.HasTime = len(a.files) > 0; !a.HasTime && len(untimed) > 0 {
		a.files = untimed
		a.note("The lines have no time that is known, so no budget can be tried; %s.", advice)
	} else if len(untimed) > 0 {
		a.note("%d of the files, such as %q, are left out, since their lines have no time that is known; %s.", len(untimed), untimed[0].Name, advice)
	}
	if a.times.given != nil && a.HasTime && a.timeField.Format == "" && !slices.ContainsFunc(a.files, func(f *file) bool { return f.input.time == a.times.given }) {
		a.note("No file has times that fit --time-format, so others that the lines have are used.")
	}
	a.ByNamespace = !slices.ContainsFunc(a.files, func(f *file) bool { return !f.input.isKubernetes() })
	for _, f := range a.files {
		if err := a.adopt(f, found[f]); err != nil {
			return err
		}
	}
	a.inputs = slices.DeleteFunc(a.inputs, func(in *input) bool { return len(in.files) == 0 })
	return nil
}

// sharedFolders returns how many folders all paths start with.
func sharedFolders(paths []string) int {
	var shared []string
	for i, path := range paths {
		folders := strings.Split(path, "/")
		if folders = folders[1 : len(folders)-1]; i == 0 {
			shared = folders
		}
		same := 0
		for same < min(len(shared), len(folders)) && shared[same] == folders[same] {
			same++
		}
		shared = shared[:same]
	}
	return len(shared)
}

func (a *analyzer) inputFor(r reading, n naming) *input {
	for _, in := range a.inputs {
		if in.reading == r && in.naming == n {
			return in
		}
	}
	a.inputs = append(a.inputs, &input{reading: r, naming: n})
	return a.inputs[len(a.inputs)-1]
}

// adopt gives a file its tag, its source and its layout.
func (a *analyzer) adopt(f *file, groups map[string]string) (err error) {
	in := f.input
	f.Tag = []byte(logfile.Fill(in.tag, groups))
	source, tenant := logfile.Fill(in.source, groups), logfile.Fill(in.tenant, groups)
	source = cmp.Or(a.Pipes[f.Name], source)
	if !a.ByNamespace {
		tenant = source
	}
	f.source = a.sourceFor(source, tenant)
	a.byTag[string(f.Tag)] = f.source
	if in.files = append(in.files, f); len(in.files) > 1 {
		f.Layout = in.files[0].Layout
		return nil
	}
	f.Layout, err = in.layout()
	return err
}

func (r reading) layout() (layout *logfile.Layout, err error) {
	layout = &logfile.Layout{Format: r.format}
	switch {
	case r.format == logfile.CRI:
		layout.Containers = []logfile.Format{logfile.Docker, logfile.CRI}
	case r.format == logfile.JSON && !r.isDocument:
		layout.Parser, err = logfile.NewParser(logfile.ParserSettings{Format: "json"})
	}
	switch {
	case err != nil:
	case r.timeField.Name != "":
		layout.Time, err = r.timeField.Reader()
	case r.timeKey != "":
		layout.Time = func(entry *record.Entry) int64 {
			text, _ := entry.Body().Member(r.timeKey).Text()
			return r.time.in(text)
		}
	case r.time != nil:
		layout.Time = r.time.ofRecord
	}
	return layout, err
}

// readingOf looks at a file's first lines. An empty file is no log.
func (a *analyzer) readingOf(name string) (r reading, isLog bool) {
	head, err := logfile.Head(name, headSize)
	if err == nil {
		err = logfile.CheckText(name, head)
	}
	if err != nil {
		a.input.Failf("%v", err)
		return r, false
	}
	var lines [][]byte
	votes := map[logfile.Format]int{}
	for line := range bytes.Lines(head) {
		if line = bytes.TrimSpace(line); len(line) == 0 || len(lines) == headLines {
			continue
		}
		lines = append(lines, line)
		switch {
		case logfile.ContainerFormat(line) != "":
			votes[logfile.CRI]++
		case bytes.HasPrefix(line, []byte("{")):
			votes[logfile.JSON]++
		default:
			votes[logfile.Text]++
		}
	}
	if len(lines) == 0 {
		return r, false
	}
	r.format = slices.MaxFunc([]logfile.Format{logfile.CRI, logfile.JSON, logfile.Text}, func(a, b logfile.Format) int { return votes[a] - votes[b] })
	if r.isDocument = cmp.Or(a.Format, logfile.JSON) == logfile.JSON && logfile.SpansLines(bufio.NewReader(bytes.NewReader(head))); r.isDocument {
		r.format = logfile.JSON
	}
	switch r.format = cmp.Or(a.Format, r.format); r.format {
	case logfile.Docker:
		r.format = logfile.CRI
	case logfile.JSON:
		a.findTimeField(name, &r)
	case logfile.Text:
		r.time = a.times.find(lines)
	}
	return r, true
}

// timeFields are the usual names of a record's time.
var timeFields = strings.Fields("time timestamp @timestamp ts t @t date datetime asctime eventTime time_local start_time __REALTIME_TIMESTAMP")

// findTimeField prefers a time that Fluent Bit's parser can read, since the sampler has only one time_field for all inputs.
func (a *analyzer) findTimeField(name string, r *reading) {
	var records []record.Entry
	layout, _ := r.layout() // it has no time yet, which is all that can be wrong
	for block := range (&logfile.Input{Console: silent{}}).Blocks(&logfile.File{Name: name, Layout: layout}, headSize) {
		for _, at := range block.Records[:min(len(block.Records), headLines)] {
			records = append(records, record.Entry{Raw: bytes.Clone(block.Chunk[at.Start:at.End]), BodyAt: logfile.HeaderSize})
		}
		break
	}
	candidates := timeFields
	if a.Time.Name != "" {
		candidates = []string{a.Time.Name}
	}
	for _, key := range candidates {
		var texts [][]byte
		for _, entry := range records {
			if text, isText := entry.Body().Member(key).Text(); isText {
				texts = append(texts, text)
			}
		}
		if found := a.times.find(texts); found != nil && 2*len(texts) > len(records) && found.isAllOf(texts) {
			r.time, r.timeKey = found, key
			return
		}
		field := logfile.TimeField{Name: key, Format: a.Time.Format}
		timeOf, err := field.Reader()
		timed := 0
		for i := 0; err == nil && i < len(records); i++ {
			const year2001 = 1e18 // a smaller number is a duration or a count
			if timeOf(&records[i]) > year2001 {
				timed++
			}
		}
		if 2*timed > len(records) && cmp.Or(a.timeField, field) == field {
			r.timeField, a.timeField = field, field
			return
		}
	}
}

// silent is the console of a pass that would only repeat another's messages.
type silent struct{ logfile.Console }

func (silent) Printf(string, ...any) {}

func (s silent) Progress(activity string, done, total int64) {
	if s.Console != nil {
		s.Console.Progress(activity, done, total)
	}
}

// patterns returns values for the input's path that fit its files, and no others that have any lines.
func (in *input) patterns() (patterns []string) {
	own, covered := map[string]bool{}, map[string]bool{}
	var paths []string
	for _, f := range in.files {
		own[f.Path], paths = true, append(paths, f.Path)
	}
	isOther := func(path string) bool {
		info, err := os.Stat(path)
		return !own[path] && (err != nil || info.Size() > 0)
	}
	shared, tried := sharedFolders(paths), map[string]bool{}
	for _, path := range paths {
		folders := strings.Split(literal(filepath.Dir(path)), "/")
		anywhere := strings.Join(folders[:shared+1], "/") + strings.Repeat("/*", max(0, strings.Count(path, "/")-shared-1))
		for _, pattern := range []string{anywhere + "/*.log", anywhere + "/*.log?*", anywhere + "/*", literal(path)} {
			if fits, _ := filepath.Match(pattern, path); !fits || covered[path] || tried[pattern] {
				continue
			}
			tried[pattern] = true
			if matches, _ := filepath.Glob(pattern); pattern == literal(path) || len(paths) > 1 && !slices.ContainsFunc(matches, isOther) {
				patterns = append(patterns, pattern)
				for _, match := range matches {
					covered[match] = true
				}
			}
		}
	}
	return patterns
}

// literal puts a ? for each character that the option path would take for more than itself.
func literal(path string) string {
	return strings.Map(func(c rune) rune {
		if c < ' ' || c == '\ufffd' || strings.ContainsRune(`,*[\$`, c) {
			return '?'
		}
		return c
	}, path)
}
