package operator

import (
	"fmt"

	"weir/pkg/keyed"
)

// Migration rewrites saved state from one version to the next. saved is the
// settings under which it was saved. A panic counts as an error.
type Migration func(saved Settings, state *keyed.Image) error

// StateVersion returns the version of the state that the operator saves.
func (d Definition) StateVersion() int { return 1 + len(d.Migrations) }

// Migrate brings state of the given version up to date.
func (d Definition) Migrate(version int, saved Settings, state *keyed.Image) error {
	if version < 1 || version > d.StateVersion() {
		return fmt.Errorf("its state is version %d, and this release of %s reads up to %d", version, d.Name, d.StateVersion())
	}
	for _, migration := range d.Migrations[version-1:] {
		if err := migration(saved, state); err != nil {
			return err
		}
	}
	return nil
}
