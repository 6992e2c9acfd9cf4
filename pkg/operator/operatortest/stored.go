package operatortest

import (
	"os"
	"strings"
)

// StoredOption returns a store_file option for a copy of a file, such as one that an earlier release wrote.
func StoredOption(t T, path string) string {
	t.Helper()
	option := StoreOption(t)
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(strings.TrimPrefix(option, "; store_file "), data, 0o600)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return option
}
