package event

import (
	"slices"
	"testing"
)

// The bytes are laid out as MariaDB 11.2 documents them: no server of the tests writes code 131.
func TestSettingsAreReadPastMariaDBsCollationMap(t *testing.T) {
	got := Session{
		statusOptions, 0, 0, 0, 1,
		statusCharsetCollations, 2, 33, 0, 0x00, 0x08, 45, 0, 0x00, 0x09,
		statusCharsets, 8, 0, 47, 0, 45, 0,
		statusAlterPhase, 8, 7, 0, 0, 0, 0, 0, 0, 0,
		statusMariaDBXID, 5, 0, 0, 0, 0, 0, 0, 0,
	}.Settings()
	if ids := got.DefaultCollations.IDs(); !slices.Equal(ids, []uint16{2048, 2304}) {
		t.Errorf("default collations: %v", ids)
	}
	got.DefaultCollations = ""
	want := Settings{ClientCollation: 8, ConnectionCollation: 47, ServerCollation: 45, ExplicitDefaults: true, HasXID: true, Tentative: true}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
