package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// container writes its log as a runtime does under the kubelet: in the pod's folder, with a link in containers.
type container struct {
	b          *testing.B
	path, link string
	file       *os.File
	lines      int
}

func startContainer(b *testing.B, root, name string) *container {
	c := &container{b: b, path: filepath.Join(root, "pods", name, "0.log"), link: filepath.Join(root, "containers", name+".log")}
	Must(b, os.MkdirAll(filepath.Dir(c.path), 0o755))
	c.open()
	Must(b, os.Symlink(c.path, c.link))
	return c
}

func (c *container) open() {
	var err error
	c.file, err = os.Create(c.path)
	Must(c.b, err)
}

func (c *container) write(lines int, pause time.Duration) {
	line := CRILine(time.Now(), "stdout", strings.Repeat("x", 160)) + "\n"
	_, err := c.file.WriteString(strings.Repeat(line, lines))
	Must(c.b, err)
	c.lines += lines
	time.Sleep(pause)
}

// rotate renames the file, has the runtime open a new one, and removes the one before, as if it had been compressed.
func (c *container) rotate() {
	Must(c.b, os.Rename(c.path, c.path+".rotated"))
	Must(c.b, c.file.Close())
	c.open()
}

func (c *container) remove() {
	Must(c.b, c.file.Close())
	Must(c.b, os.Remove(c.link))
	Must(c.b, os.RemoveAll(filepath.Dir(c.path)))
}

// BenchmarkPolling asks whether tail is as safe with inotify_watcher false, and what that costs on an idle node. It uses no Weir.
func BenchmarkPolling(b *testing.B) {
	// The kubelet looks for files to rotate every ten seconds.
	rotating := func(lines int) func(*container) {
		return func(c *container) {
			for step := range 350 {
				if c.write(lines, 100*time.Millisecond); step%100 == 99 {
					c.rotate()
				}
			}
		}
	}
	brief := func(removedAfter time.Duration) func(*container) {
		return func(c *container) {
			for range 700 {
				c.write(1, 10*time.Millisecond)
			}
			time.Sleep(removedAfter)
			c.remove()
		}
	}
	cases := []struct {
		name       string
		containers int
		live       func(*container)
	}{
		{"Rotation, at 100 lines a second", 5, rotating(10)},
		{"Rotation, at 2 MB a second", 1, rotating(1000)},
		{"A burst of 10 MB, and then a rotation", 2, func(c *container) { c.write(1, 7*time.Second); c.write(50_000, 0); c.rotate(); c.write(1, 0) }},
		{"Pods that are removed a second after their last line", 30, brief(time.Second)},
		{"Pods that are removed at their last line", 30, brief(0)},
	}
	start := func(inotify bool) (*service, string) {
		s, root := newService(b), b.TempDir()
		Must(b, os.Mkdir(filepath.Join(root, "containers"), 0o755))
		s.flush = time.Second
		s.inputs = item("tail", fmt.Sprintf("path %s/containers/*.log; db tail.db; read_from_head on; refresh_interval 5; multiline.parser cri; inotify_watcher %v", root, inotify))
		s.launch().AwaitStart()
		return s, root
	}
	fmt.Println("\n| Case | Lines | Lost with inotify | Lost with polling |\n|---|---:|---:|---:|")
	for _, c := range cases {
		var lines [2]int
		var services [2]*service
		var all [2][]*container
		var running sync.WaitGroup
		for i, inotify := range []bool{true, false} {
			s, root := start(inotify)
			services[i], all[i] = s, make([]*container, c.containers)
			for n := range c.containers {
				running.Go(func() {
					time.Sleep(time.Duration(n) * 83 * time.Millisecond) // so that they end at all points of tail's periods
					all[i][n] = startContainer(b, root, fmt.Sprint("pod", n))
					c.live(all[i][n])
				})
			}
		}
		running.Wait()
		time.Sleep(12 * time.Second)
		for i := range all {
			for _, container := range all[i] {
				lines[i] += container.lines
			}
		}
		fmt.Printf("| %s | %d | %d | %d |\n", c.name, lines[0], lines[0]-services[0].taken(), lines[1]-services[1].taken())
		services[0].Kill()
		services[1].Kill()
	}
	for _, inotify := range []bool{true, false} {
		s, root := start(inotify)
		for n := range 500 {
			c := startContainer(b, root, fmt.Sprint("pod", n))
			c.write(1, 0)
			Must(b, c.file.Close())
		}
		Eventually(b, "tail has found the files", func() bool { return s.taken() == 500 })
		before := s.CPU()
		time.Sleep(20 * time.Second)
		b.ReportMetric(100*(s.CPU()-before).Seconds()/20, fmt.Sprintf("%%core-idle-with-inotify-%v", inotify))
		s.Kill()
	}
	b.ReportMetric(0, "ns/op")
}
