package shipping

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"weir/pkg/runner"
	. "weir/test/flbtest"
)

func TestPackages(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	run(t, makeFromBuild(t, "dist", "DIST="+dist))
	name := "weir-" + runner.Version + "-linux-" + runtime.GOARCH

	t.Run("checksums", func(t *testing.T) {
		check := exec.Command("sha256sum", "--check", "SHA256SUMS")
		check.Dir = dist
		files, err := os.ReadDir(dist)
		Must(t, err)
		if checked := strings.Count(run(t, check), "\n"); checked != len(files)-1 {
			t.Errorf("%d checksums for %d packages", checked, len(files)-1)
		}
	})

	t.Run("archive", func(t *testing.T) {
		t.Parallel()
		unpacked, prefix := t.TempDir(), filepath.Join(t.TempDir(), "R&D tools")
		run(t, exec.Command("tar", "-C", unpacked, "-xzf", filepath.Join(dist, name+".tar.gz")))
		run(t, with(exec.Command(filepath.Join(unpacked, name, "scripts/install.sh")), "PREFIX="+prefix))
		Must(t, os.RemoveAll(unpacked))
		requireInstallationWorks(t, prefix)
	})

	t.Run("deb", func(t *testing.T) {
		t.Parallel()
		needProgram(t, "dpkg-deb")
		deb, root := filepath.Join(dist, "weir_"+runner.Version+"_"+runtime.GOARCH+".deb"), t.TempDir()
		if got := run(t, exec.Command("dpkg-deb", "--field", deb, "Depends")); got != "libc6 (>= "+glibcNeeded(t)+")\n" {
			t.Errorf("the package depends on %s", got)
		}
		run(t, exec.Command("dpkg-deb", "-x", deb, root))
		// The package's paths start at /, which here is root.
		run(t, exec.Command("sed", "-i", "s|Path /usr/|Path "+root+"/usr/|", root+"/usr/share/weir/conf/plugins.conf"))
		requireInstallationWorks(t, root+"/usr")
	})
}

func TestInstallFromClone(t *testing.T) {
	t.Parallel()
	Binary(t)
	needRepository(t)
	clone, prefix := t.TempDir(), t.TempDir()
	run(t, exec.Command("git", "clone", "--depth", "1", "file://"+Root(), clone))
	run(t, makeCommand(clone, "install", "PREFIX="+prefix))
	Must(t, os.RemoveAll(clone))
	requireInstallationWorks(t, prefix)
}

func TestStagedInstallAndUninstall(t *testing.T) {
	t.Parallel()
	stage := t.TempDir()
	place := []string{"PREFIX=/opt/logs/", "DESTDIR=" + stage}
	for range 2 { // the second is an upgrade
		install := makeFromBuild(t, append(place, "install")...)
		run(t, with(exec.Command("sh", append([]string{"-c", `umask 077 && exec "$@"`, "sh"}, install.Args...)...), install.Env...))
	}
	Must(t, filepath.Walk(stage+"/opt", func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&0o004 == 0 {
			t.Errorf("%s has mode %v, so Fluent Bit's user may not read it", path, info.Mode())
		}
		return err
	}))
	plugins, err := os.ReadFile(stage + "/opt/logs/share/weir/conf/plugins.conf")
	Must(t, err)
	for _, object := range Objects(t) {
		path := "/opt/logs/lib/weir/" + filepath.Base(object)
		if _, err := os.Stat(stage + path); err != nil || !strings.Contains(string(plugins), "Path "+path+"\n") {
			t.Errorf("%s is not installed and listed (%v):\n%s", path, err, plugins)
		}
	}

	other := stage + "/opt/logs/bin/other"
	Must(t, os.WriteFile(other, nil, 0o644))
	run(t, makeFromBuild(t, append(place, "uninstall")...))
	if left := run(t, exec.Command("find", stage, "!", "-type", "d")); left != other+"\n" {
		t.Errorf("uninstall left %q, want only %s", left, other)
	}
}

func TestRelativePrefixIsRefused(t *testing.T) {
	t.Parallel()
	output, err := makeFromBuild(t, "install", "PREFIX=local", "DESTDIR="+t.TempDir()+"/").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "must be an absolute path") {
		t.Errorf("got %v: %s", err, output)
	}
}
