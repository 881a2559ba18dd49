package decoder

import (
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
)

func TestABoundIsATimeAPlaceOrAGTID(t *testing.T) {
	now := time.Now().In(time.FixedZone("", 2*3600))
	for text, want := range map[string]bound{
		"2026-01-31":              {time: time.Date(2026, 1, 30, 22, 0, 0, 0, time.UTC)},
		"2026-01-31 12:30":        {time: time.Date(2026, 1, 31, 10, 30, 0, 0, time.UTC)},
		"2026-01-31T12:30:05.25Z": {time: time.Date(2026, 1, 31, 12, 30, 5, 25e7, time.UTC)},
		"3E11FA47-71CA-11E1-9E33-C80AA9429562:23": {gtid: event.GTID{Origin: event.Origin{
			UUID: [16]byte{0x3e, 0x11, 0xfa, 0x47, 0x71, 0xca, 0x11, 0xe1, 0x9e, 0x33, 0xc8, 0x0a, 0xa9, 0x42, 0x95, 0x62},
		}, Number: 23}},
		"NOW":                         {time: now},
		"-1d2h3m4s":                   {time: now.Add(-(26*time.Hour + 3*time.Minute + 4*time.Second))},
		"db1:3306/binlog.000042:4711": {place: Place{"db1:3306/binlog.000042", 4711}},
	} {
		if got, err := parseBound(text, now); err != nil || got.place != want.place || got.gtid != want.gtid || !got.time.Equal(want.time) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"2026-02-30 12:00", "yesterday", "binlog.000042", "binlog.000042:-1", ":4", "-", "-20", "20m", "-1m1h", "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5"} {
		if got, err := parseBound(text, now); err == nil {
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
