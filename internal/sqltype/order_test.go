package sqltype

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/collation"
)

// orderSamples has edge cases and random values of many types.
func orderSamples(random *rand.Rand) map[Type][]Value {
	word := func() int64 { return int64(random.Uint64()) >> random.IntN(64) }
	integers := []Value{{Word: 0}, {Word: -1}, {Word: 1}, {Word: 255}, {Word: 256}, {Word: -256}, {Word: -257}, {Word: math.MinInt64}, {Word: math.MaxInt64}}
	doubles := []Value{DoubleValue(0), DoubleValue(math.Copysign(0, -1)), DoubleValue(2.5), DoubleValue(1e300), DoubleValue(-5e-324)}
	money := DecimalType(40, 2)
	var decimals, dates, seconds, days []Value
	for _, text := range []string{"0", "0.00", "12", "12.00", "1.2", "1.200", "1.205", "-1.205", "-0.001", "92233720368547758.07", "92233720368547758.08", "-92233720368547758.08", "1e30", "-1e30"} {
		d, _, _ := apd.NewFromString(text)
		decimals = append(decimals, money.DecimalValue(d))
	}
	for range 40 {
		integers = append(integers, WordValue(word()))
		doubles = append(doubles, DoubleValue(random.NormFloat64()*math.Pow10(random.IntN(40)-20)))
		decimals = append(decimals, money.DecimalValue(apd.New(word(), int32(random.IntN(8)-4))))
		date := Date{Year: 2019 + random.IntN(2), Month: random.IntN(3), Day: random.IntN(3)}
		days = append(days, date.Value())
		date.Hour, date.Second = random.IntN(2), random.IntN(2)
		seconds = append(seconds, date.Value())
		date.Micro = random.IntN(2) * 999999
		dates = append(dates, date.Value())
	}
	texts := func(texts ...string) (values []Value) {
		for _, text := range texts {
			values = append(values, TextValue(text))
		}
		return values
	}
	samples := map[Type][]Value{
		Int64: integers, Uint64: integers, BitType(64): integers, TimeType(6): integers, TimestampType(6): integers, Float64: doubles, money: decimals,
		DatetimeType(6): append(dates, Value{}), DatetimeType(0): seconds, DateOnly: days,
		LongBlob: texts("", "\x00", "\x00\x00", "\x01", "a", "a ", "a\x00", "\xff"),
		JSON:     texts("null", "1", "1.0", "-2", "1e30", `"a"`, `"a "`, `""`, "true", "false", "[]", "[1]", "[1, 2]", "[[1]]", "{}"),
	}
	words := texts("", " ", "a", "A", "a ", "a\t", "a\x00", "ä", "ss", "ß", "ab", "😀", "😁")
	for _, name := range []string{"utf8mb4_0900_ai_ci", "utf8mb4_bin", "utf8mb4_general_ci", "utf8mb4_unicode_ci", "latin1_swedish_ci"} {
		samples[Collation{Collation: collation.Named(name)}.LongText()] = words
	}
	return samples
}

func TestKeysAreInTheOrderOfTheirValues(t *testing.T) {
	for typ, values := range orderSamples(rand.New(rand.NewPCG(1, 2))) {
		appendKey, order := typ.KeyAppender(ForOrder), typ.Order()
		null, _ := appendKey(nil, NullValue)
		for _, a := range values {
			first, _ := appendKey(nil, a)
			if bytes.Compare(null, first) >= 0 || bytes.HasPrefix(first, null) {
				t.Errorf("%s: the key %x of %#v does not follow NULL's", typ, first, a)
			}
			for _, b := range values {
				second, _ := appendKey(nil, b)
				sign, err := order(a, b)
				if err != nil || sign != bytes.Compare(first, second) || (sign == 0) != bytes.HasPrefix(first, second) {
					t.Errorf("%s %s: %#v and %#v compare as %d (%v), with keys %x and %x", typ, typ.Collation().Name, a, b, sign, err, first, second)
				}
			}
		}
	}
}

func TestIntegersOfBothSignsShareTheirKeys(t *testing.T) {
	samples := orderSamples(rand.New(rand.NewPCG(3, 4)))
	for _, a := range samples[Int64] {
		first, _ := Int64.KeyAppender(ForOrder)(nil, a)
		for _, b := range samples[Uint64] {
			second, _ := Uint64.KeyAppender(ForOrder)(nil, b)
			if sign := Int64.Integer(a).Compare(Uint64.Integer(b)); sign != bytes.Compare(first, second) {
				t.Errorf("%d and %d compare as %d, with keys %x and %x", a.Word, uint64(b.Word), sign, first, second)
			}
		}
	}
}

func TestTimestampsKeepTheirOrderWhenClocksGoBack(t *testing.T) {
	zone, err := ParseZone("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	typ, start := TimestampType(0), time.Date(2024, 10, 26, 23, 0, 0, 0, time.UTC)
	var previous Value
	for at := start; at.Sub(start) < 4*time.Hour; at = at.Add(25 * time.Minute) {
		v, first := WordValue(at.UnixMicro()), at
		if at.Hour() == 1 { // Paris shows the same times as in the hour before.
			first = at.Add(-time.Hour)
		}
		sign, _ := typ.Order()(previous, v)
		text, readBack := typ.Format(v, zone), typ.Date(v, zone).Instant(zone)
		if sign >= 0 || text != at.In(zone).Format(time.DateTime) || readBack != first.UnixMicro() {
			t.Errorf("%s: shown as %s, ordered %d, read back as %d", at, text, sign, readBack)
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
