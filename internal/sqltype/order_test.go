package sqltype

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

func TestKeysAreEqualExactlyWhenValuesAre(t *testing.T) {
	words := []any{nil, "", " ", "a", "A", "a ", "a\t", "a\x00", "ä", "ss", "ß", "ab", "😀", "😁", "<nil>"}
	samples := map[sql.Type][]any{
		types.Int64:       {nil, int8(-1), int64(-1), uint64(math.MaxUint64), int32(1), true, int64(0)},
		types.Float64:     {nil, 0.0, math.Copysign(0, -1), float32(2.5), 2.5, 1e300},
		DecimalType(9, 2): {nil, apd.New(0, 0), apd.New(0, -2), apd.New(1200, -2), apd.New(12, 0), apd.New(12, -1), int64(12)},
		DatetimeType(6):   {nil, types.ZeroTime, Date{Year: 2020, Day: 15}, Date{Year: 2020, Day: 15, Hour: 1}, Date{Year: 2019, Month: 12, Day: 15}.Value()},
		types.LongBlob:    {nil, []byte{}, []byte{0}, []byte("a"), []byte("a "), "a"},
	}
	for _, id := range []sql.CollationID{DefaultCollation, sql.Collation_utf8mb4_bin, sql.Collation_utf8mb4_general_ci, sql.Collation_utf8mb4_unicode_ci, sql.Collation_latin1_swedish_ci} {
		samples[CollationByID(id).longText()] = words
	}
	for typ, values := range samples {
		key, order := Key(typ), Order(typ)
		for _, a := range values {
			for _, b := range values {
				first, _ := key([]byte("x"), a)
				second, _ := key([]byte("x"), b)
				sign, err := order(a, b)
				reverse, _ := order(b, a)
				if err != nil || sign != -reverse || (sign == 0) != bytes.HasPrefix(first, second) {
					t.Errorf("%s: %#v and %#v compare as %d and %d (%v), with keys %x and %x", typ, a, b, sign, reverse, err, first, second)
				}
			}
		}
	}
}

func TestTimestampsKeepTheirOrderWhenClocksGoBack(t *testing.T) {
	zone, err := ParseZone("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	start := time.Date(2024, 10, 26, 23, 0, 0, 0, time.UTC)
	var previous any
	for at := start; at.Sub(start) < 4*time.Hour; at = at.Add(25 * time.Minute) {
		v := Timestamp(at.UnixMicro(), zone)
		sign, _ := Order(TimestampType(0))(previous, v)
		if text := String(TimestampType(0), v); sign >= 0 || text != at.In(zone).Format(time.DateTime) || Instant(v.(time.Time), zone) != at.UnixMicro() {
			t.Errorf("%s: shown as %s, ordered %d, read back as %d", at, text, sign, Instant(v.(time.Time), zone))
		}
		previous = v
	}
}

func TestTheProcessZoneCannotBeNamed(t *testing.T) {
	for _, name := range []string{"Local", "localtime", "", "../UTC", "+14:01", "-14:00", "+1", "+01:60"} {
		if zone, err := ParseZone(name); err == nil {
			t.Errorf("%q gave %s", name, zone)
		}
	}
	if zone, _ := ParseZone("SYSTEM"); zone != time.UTC {
		t.Errorf("SYSTEM gave %s", zone)
	}
}
