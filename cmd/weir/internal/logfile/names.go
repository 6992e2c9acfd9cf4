package logfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Rotation is a regex for what logrotate, Docker and the kubelet add to the name of an older file.
const Rotation = `(?:\.\d{1,3}|[.-]\d{8}(?:-?\d{2,10})?|[.-]\d{4}-\d\d-\d\d)?(?:\.gz)?`

var rotation = regexp.MustCompile(Rotation + `$`)

// LiveName returns the name that a file had while it was written.
func LiveName(name string) string { return name[:rotation.FindStringIndex(name)[0]] }

// The regexes for the paths of container logs: in /var/log/containers, in /var/log/pods, and in Docker's folder.
// They are written so that Fluent Bit reads them too.
const (
	ContainersPath = `(?<pod>[^/_]+)_(?<namespace>[^/_]+)_(?<container>[^/_]+)-(?<id>[0-9a-f]{12,64})\.log` + Rotation + `$`
	PodsPath       = `/(?<namespace>[^/_]+)_(?<pod>[^/_]+)_[0-9a-f-]{32,36}/(?<container>[^/_]+)/\d+\.log` + Rotation + `$`
	DockerPath     = `(?<container>[0-9a-f]{12})[0-9a-f]{52}-json\.log` + Rotation + `$`
)

var containerPath = regexp.MustCompile(ContainersPath + "|" + PodsPath + "|" + DockerPath)

// IsContainerLog reports whether a file is named as a container's log is.
func IsContainerLog(name string) bool {
	path, _ := filepath.Abs(name) // "" fits nothing
	return containerPath.MatchString(path)
}

// otherFiles are the endings of text files that lie among logs.
var otherFiles = strings.Fields(".conf .csv .html .lock .md .pid .pos .sh .toml .yaml .yml")

// Expand replaces each folder by the logs in it and below it. If some are those of containers, it takes no others.
func (in *Input) Expand(names []string) (files []string) {
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			files = append(files, name)
			continue
		}
		all := in.walk(name)
		logs := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !IsContainerLog(name) })
		if len(logs) == 0 {
			logs = slices.DeleteFunc(slices.Clone(all), isOtherFile)
		}
		if len(logs) == 0 {
			in.Failf("%s has no log files", name)
		} else if other := slices.IndexFunc(all, func(name string) bool { return !slices.Contains(logs, name) }); other >= 0 {
			in.Console.Printf("%s: left out %d of %d files, such as %q; to read one, name it", name, len(all)-len(logs), len(all), all[other])
		}
		files = append(files, logs...)
	}
	return files
}

// walk follows links to files, and gives each file once: /var/log/containers has links into /var/log/pods.
func (in *Input) walk(folder string) (files []string) {
	seen := map[[2]uint64]bool{}
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error { // which reports each error
		path := filepath.Join(folder, name)
		if err == nil && name != "." && strings.HasPrefix(entry.Name(), ".") {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, statErr := os.Stat(path)
		switch {
		case err != nil:
			in.Failf("%s: %v", folder, err)
		case statErr != nil:
			in.Failf("%v; if it is a link, its target is gone or was not copied", statErr)
		case info.Mode().IsRegular():
			stat := info.Sys().(*syscall.Stat_t)
			if id := [2]uint64{uint64(stat.Dev), stat.Ino}; !seen[id] {
				seen[id], files = true, append(files, path)
			}
		}
		return nil
	})
	return files
}

func isOtherFile(name string) bool {
	head, _ := Head(name, 512) // reading it reports the error
	return slices.Contains(otherFiles, strings.ToLower(filepath.Ext(name))) || CheckText(name, head) != nil
}
