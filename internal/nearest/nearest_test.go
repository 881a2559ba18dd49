package nearest

import (
	"strings"
	"testing"
)

func TestWordFindsWhatWasMeant(t *testing.T) {
	names := []string{"id", "type", "table_name", "partition_id", "partition_name", "row_before", "Größe", "status"}
	for typed, want := range map[string]string{
		"tpye":                     "type",
		"TYPE":                     "type",
		"partiton_id":              "partition_id",
		"partition_nam":            "partition_name",
		"tablename":                "table_name",
		"table":                    "table_name",
		"before":                   "row_before",
		"partition":                "partition_id",
		"größ":                     "Größe",
		"stauts":                   "status",
		"ix":                       "",
		"amount":                   "",
		"":                         "",
		strings.Repeat("a", 1<<20): "",
	} {
		if got := Word(typed, names); got != want {
			t.Errorf("Word(%.20q) = %q, want %q", typed, got, want)
		}
	}
}
