package flbtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

// Disk is a file system of the test's own.
type Disk struct {
	t      testing.TB
	folder string
}

// SmallDisk mounts a tmpfs on a new folder of the pipeline's, or skips the test.
func (p *Pipeline) SmallDisk(name string, size int) Disk {
	return p.mount(name, "-t", "tmpfs", "-o", fmt.Sprint("size=", size), "tmpfs")
}

// FreezableDisk is as SmallDisk, with ext4 in a file.
func (p *Pipeline) FreezableDisk(name string) Disk {
	image := p.Path(name + ".img")
	runOrSkip(p.t, "mkfs.ext4", "-q", image, "64M")
	return p.mount(name, "-o", "loop", image)
}

func (p *Pipeline) mount(name string, arguments ...string) Disk {
	d := Disk{p.t, p.Path(name)}
	Must(p.t, os.Mkdir(d.folder, 0o755))
	runOrSkip(p.t, "mount", append(arguments, d.folder)...)
	undoLater(p.t, "umount", "--lazy", d.folder)
	return d
}

// Fill takes all the room that is left.
func (d Disk) Fill() (free func()) {
	var room syscall.Statfs_t
	Must(d.t, syscall.Statfs(d.folder, &room))
	filler := filepath.Join(d.folder, "filler")
	if err := os.WriteFile(filler, make([]byte, (room.Blocks+1)*uint64(room.Bsize)), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("the disk did not fill: %v", err)
	}
	return func() { Must(d.t, os.Remove(filler)) }
}

// Freeze makes every write wait. Call it after the start of Fluent Bit, so that the cleanup thaws before it kills.
func (d Disk) Freeze() (thaw func()) {
	runOrSkip(d.t, "fsfreeze", "--freeze", d.folder)
	return undoLater(d.t, "fsfreeze", "--unfreeze", d.folder)
}

func runOrSkip(t testing.TB, name string, arguments ...string) {
	if output, err := exec.Command(name, arguments...).CombinedOutput(); err != nil {
		t.Skipf("SKIPPED: this needs a file system of its own, and so root and %s: %v %s", name, err, output)
	}
}

// undoLater runs a command at the test's end, or sooner. A shell waits to run it, so that it runs after a panic or Ctrl-C too.
func undoLater(t testing.TB, command ...string) (now func()) {
	shell := exec.Command("sh", append([]string{"-c", `read -r _; exec "$@"`, "sh"}, command...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	waiting, err := shell.StdinPipe()
	Must(t, errors.Join(err, shell.Start()))
	now = sync.OnceFunc(func() {
		if err := errors.Join(waiting.Close(), shell.Wait()); err != nil {
			t.Errorf("%v: %v", command, err)
		}
	})
	t.Cleanup(now)
	return now
}
