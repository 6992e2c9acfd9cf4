package shipping

import (
	"debug/elf"
	goversion "go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// compareVersions orders versions such as 2.4 and 2.34.
func compareVersions(a, b string) int { return goversion.Compare("go"+a, "go"+b) }

func openELF(t *testing.T, path string) (file *elf.File, libraries []string) {
	file, err := elf.Open(path)
	Must(t, err)
	t.Cleanup(func() { Must(t, file.Close()) })
	libraries, err = file.ImportedLibraries()
	Must(t, err)
	return file, libraries
}

// glibcNeeded returns the newest version of any symbol that the objects import.
func glibcNeeded(t *testing.T) string {
	var versions []string
	for _, path := range Objects(t) {
		object, _ := openELF(t, path)
		symbols, err := object.ImportedSymbols()
		Must(t, err)
		for _, symbol := range symbols {
			if version, ok := strings.CutPrefix(symbol.Version, "GLIBC_"); ok {
				versions = append(versions, version)
			}
		}
	}
	return slices.MaxFunc(versions, compareVersions)
}

func TestObjectsNeedNoNewerGlibcThanDocumented(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(Root(), "docs/install.md"))
	Must(t, err)
	documented := regexp.MustCompile(`glibc ([0-9.]+) or newer`).FindSubmatch(page)
	if documented == nil {
		t.Fatal("docs/install.md names no glibc")
	}
	if needed := glibcNeeded(t); compareVersions(needed, string(documented[1])) > 0 {
		t.Errorf("the objects need glibc %s, but docs/install.md says %s", needed, documented[1])
	}
}

func TestNothingButGlibcIsNeeded(t *testing.T) {
	glibc := regexp.MustCompile(`^(libc|libdl|libpthread|libresolv|ld-linux.*)\.so`)
	for _, path := range Objects(t) {
		if _, libraries := openELF(t, path); len(slices.DeleteFunc(slices.Clone(libraries), glibc.MatchString)) > 0 {
			t.Errorf("%s needs %v", path, libraries)
		}
	}
	if _, libraries := openELF(t, Built(t, "weir")); len(libraries) > 0 {
		t.Errorf("weir needs %v", libraries)
	}
}
