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

func requireChecksums(t *testing.T, dist string, packages int) {
	check := exec.Command("sha256sum", "--check", "SHA256SUMS")
	check.Dir = dist
	if checked := strings.Count(run(t, check), "\n"); checked != packages {
		t.Errorf("%d checksums for %d packages", checked, packages)
	}
}

func TestArchive(t *testing.T) {
	t.Parallel()
	dist, unpacked, prefix := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "R&D tools")
	name := "weir-" + runner.Version + "-linux-" + runtime.GOARCH
	run(t, makeFromBuild(t, "archive", "DIST="+dist))
	requireChecksums(t, dist, 1)
	run(t, exec.Command("tar", "-C", unpacked, "-xzf", filepath.Join(dist, name+".tar.gz")))
	run(t, with(exec.Command(filepath.Join(unpacked, name, "scripts/install.sh")), "PREFIX="+prefix))
	Must(t, os.RemoveAll(unpacked))
	requireInstallationWorks(t, prefix)
	requireExamplesRun(t, prefix)
}

func TestPackages(t *testing.T) {
	t.Parallel()
	if makeCommand(Root(), "--question", "tools").Run() != nil {
		t.Skip("SKIPPED: this needs nfpm, which is slow to compile; run make tools once")
	}
	dist := t.TempDir()
	run(t, makeFromBuild(t, "dist", "DIST="+dist))
	requireChecksums(t, dist, 3)
	packageFile := func(t *testing.T, pattern string) string {
		found, err := filepath.Glob(filepath.Join(dist, pattern))
		if len(found) != 1 {
			t.Fatalf("%s matches %v, %v", pattern, found, err)
		}
		return found[0]
	}
	// A package's paths start at /, which here is root.
	requireUnpackedWorks := func(t *testing.T, root string) {
		run(t, exec.Command("sed", "-i", "s|Path /usr/|Path "+root+"/usr/|", root+"/usr/share/weir/conf/plugins.conf"))
		requireInstallationWorks(t, root+"/usr")
	}

	t.Run("deb", func(t *testing.T) {
		t.Parallel()
		needProgram(t, "dpkg-deb")
		deb, root := packageFile(t, "weir_"+runner.Version+"_"+runtime.GOARCH+".deb"), t.TempDir()
		if got := run(t, exec.Command("dpkg-deb", "--field", deb, "Depends")); got != "libc6 (>= "+glibcNeeded(t)+")\n" {
			t.Errorf("the package depends on %s", got)
		}
		run(t, exec.Command("dpkg-deb", "-x", deb, root))
		requireUnpackedWorks(t, root)
	})

	t.Run("rpm", func(t *testing.T) {
		t.Parallel()
		needProgram(t, "rpm")
		needProgram(t, "cpio")
		rpm, root := packageFile(t, "weir-"+runner.Version+"-1.*.rpm"), t.TempDir()
		got := run(t, exec.Command("rpm", "--dbpath", t.TempDir(), "--query", "--requires", "--package", rpm))
		if !strings.Contains(got, "glibc >= "+glibcNeeded(t)+"\n") {
			t.Errorf("the package requires %s", got)
		}
		run(t, exec.Command("sh", "-c", `cd "$1" && rpm2cpio "$2" | cpio -id --no-absolute-filenames`, "sh", root, rpm))
		requireUnpackedWorks(t, root)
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
