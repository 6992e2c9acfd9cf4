package bench

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// logFiles is a folder of files called *.log.
type logFiles struct {
	folder         string
	records, bytes int
}

// write adds a file that repeats the lines, with new trace ids each time.
func (f *logFiles) write(b *testing.B, name string, lines []string, rounds int) {
	file, err := os.Create(filepath.Join(f.folder, name+".log"))
	Must(b, err)
	text := strings.Join(lines, "\n") + "\n"
	for round := range rounds {
		_, err = file.WriteString(strings.ReplaceAll(text, roundMark, fmt.Sprintf("%08x", round)))
		Must(b, err)
	}
	Must(b, file.Close())
	f.records += rounds * len(lines)
	f.bytes += rounds * len(text)
}

func (s shape) writeFile(b *testing.B, rounds int) *logFiles {
	files := &logFiles{folder: b.TempDir()}
	files.write(b, "app", s.lines(), rounds)
	return files
}

// enterTail starts a new Fluent Bit for each turn, which reads the files and makes JSON Lines of what comes out. So its start counts too.
func (f *logFiles) enterTail(b *testing.B, name, options string, share float64, filters ...use) entrant {
	checked := false
	return entrant{name: name, turn: func() func() float64 {
		s := newService(b)
		s.settings = fmt.Sprintf("parsers_file: %q", filepath.Join(Root(), "conf", "parsers.conf"))
		s.inputs = item("tail", fmt.Sprintf("path %s/*.log; read_from_head on; %s", f.folder, options))
		s.outputs = item("null", "match *; format json_lines")
		for _, u := range filters {
			s.add(u, asFilter)
		}
		s.launch()
		Eventually(b, "tail has read the files", func() bool { return f.readBy(s.PID()) == f.bytes })
		if !checked {
			s.awaitShare(name, share, f.records)
			checked = true
		}
		return func() float64 {
			defer s.end(name)
			return float64(s.CPU()) / float64(f.records)
		}
	}}
}

// readBy returns how many bytes of the files a process has read.
func (f *logFiles) readBy(pid int) (total int) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, link := range links {
		target, _ := os.Readlink(link) // it may have been closed
		if filepath.Dir(target) == f.folder {
			var position int
			info, _ := os.ReadFile(strings.Replace(link, "/fd/", "/fdinfo/", 1))
			_, _ = fmt.Sscanf(string(info), "pos: %d", &position)
			total += position
		}
	}
	return total
}

// lineCounter is a writer that counts lines.
type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

// enterCommand runs weir run for each turn. In place of no filter, which it refuses, it samples every record.
func (u use) enterCommand(b *testing.B, file *logFiles) entrant {
	if u.plugin == "" {
		u.plugin, u.options = "sampling", "interval 1"
	}
	arguments := []string{"run", "-F", u.plugin}
	for _, property := range u.properties() {
		arguments = append(arguments, "-p", property[0]+"="+property[1])
	}
	checked := false
	return entrant{name: u.name, turn: func() func() float64 {
		var lines lineCounter
		var complaints bytes.Buffer
		command := exec.Command(Built(b, "weir"), append(arguments, filepath.Join(file.folder, "app.log"))...)
		command.Stderr = &complaints
		if !checked {
			command.Stdout = &lines
		}
		err := command.Run()
		// The end of a file passes what a hold has not decided, and a key's first window or alert weighs more in a short file.
		if got := float64(lines) / float64(file.records); !checked && !u.has("hold") && u.made >= 0 && math.Abs(got-u.kept-u.made) > 0.11 {
			b.Errorf("%s gave %.3f records for each, want %.3f", u.name, got, u.kept+u.made)
		}
		if err != nil || complaints.Len() > 0 {
			b.Fatalf("%s: %v\n%s", u.name, err, &complaints)
		}
		checked = true
		return func() float64 {
			return float64(command.ProcessState.UserTime()+command.ProcessState.SystemTime()) / float64(file.records)
		}
	}}
}

// BenchmarkCommand compares weir run with a Fluent Bit that has the same file and rule.
func BenchmarkCommand(b *testing.B) {
	for _, c := range []struct {
		shape
		rounds int
	}{{flat, 20}, {nested, 8}} {
		b.Run(c.name, func(b *testing.B) {
			file, all := c.writeFile(b, c.rounds), chosen([]use{plainCounter, plainSampling, plainTransaction, plainWindow})
			measured := race(b, 1, 3, func() (entrants []entrant) {
				for _, u := range all {
					u = u.on(b, c.shape)
					entrants = append(entrants, u.enterCommand(b, file),
						file.enterTail(b, u.name+" in Fluent Bit", "tag app; parser weir_json", u.kept+u.made, u))
				}
				return entrants
			})
			fmt.Println("\n| Use | weir run, ns a record | Fluent Bit | Ratio |\n|---|---:|---:|---:|")
			for _, u := range all {
				host := u.name + " in Fluent Bit"
				fmt.Printf("| %s | %.0f | %.0f | %.2f |\n", u.name, measured.median(u.name), measured.median(host), measured.ratio(u.name, host))
			}
			fmt.Println()
		})
	}
}
