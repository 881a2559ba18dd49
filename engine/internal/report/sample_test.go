package report

import (
	"fmt"
	"strings"
	"testing"
)

func TestAChangeShowsInAWideRowWithLongValues(t *testing.T) {
	image := func(ending string) []byte {
		text := []byte("{")
		for i := range 30 {
			text = fmt.Appendf(text, `"c%d": %d, `, 30-i, i)
		}
		return fmt.Appendf(text, `"note": "%s %s"}`, strings.Repeat("é", 500), ending)
	}
	s, err := newSample(image("old"), image("new"), []byte(`["note"]`))
	if err != nil || len(s.Cells) != mostCells+1 || s.Others != 30-mostCells || s.Cells[0].Name != "c30" {
		t.Fatalf("%+v, %v", s, err)
	}
	lead := "…" + strings.Repeat("é", leadIn-1)
	if got, want := s.Cells[mostCells], (cell{"note", lead + ` old"`, lead + ` new"`, true}); got != want {
		t.Errorf("got %+v", got)
	}
}
