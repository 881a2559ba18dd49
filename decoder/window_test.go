package decoder

import (
	"testing"
	"time"
)

func TestABoundIsATimeOrAPlace(t *testing.T) {
	zone := time.FixedZone("", 2*3600)
	for text, want := range map[string]bound{
		"2026-01-31":                  {time: time.Date(2026, 1, 30, 22, 0, 0, 0, time.UTC)},
		"2026-01-31 12:30":            {time: time.Date(2026, 1, 31, 10, 30, 0, 0, time.UTC)},
		"2026-01-31T12:30:05.25Z":     {time: time.Date(2026, 1, 31, 12, 30, 5, 25e7, time.UTC)},
		"db1:3306/binlog.000042:4711": {place: Place{"db1:3306/binlog.000042", 4711}},
	} {
		if got, err := parseBound(text, time.Now().In(zone)); err != nil || got.place != want.place || !got.time.Equal(want.time) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"2026-02-30 12:00", "yesterday", "binlog.000042", "binlog.000042:-1", ":4"} {
		if got, err := parseBound(text, time.Now().In(zone)); err == nil {
			t.Errorf("%s reads as %v", text, got)
		}
	}
}

func FuzzBound(f *testing.F) {
	f.Add("2026-01-31 12:30:05+02:00")
	f.Add("binlog.000042:4711")
	f.Fuzz(func(t *testing.T, text string) {
		b, err := parseBound(text, time.Now().UTC())
		if again, _ := ParsePlace(b.place.String()); err == nil && b.place.File != "" && again != b.place {
			t.Fatalf("%q reads as %v, and that as %v", text, b.place, again)
		}
	})
}
