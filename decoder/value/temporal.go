package value

import (
	"time"

	"github.com/binlogsql/binlogsql/internal/bigendian"
	"github.com/binlogsql/binlogsql/internal/digits"
)

// The formats, in bits. A fraction is (Scale+1)/2 big-endian bytes, each worth two digits.
//
//	DATE       little-endian  year(15) month(4) day(5)
//	DATETIME   big-endian     1(1) year*13+month(17) day(5) hour(5) minute(6) second(6), fraction
//	TIME       big-endian     hour(12) minute(6) second(6), fraction: one signed number, top bit inverted
//	TIMESTAMP  big-endian     seconds since 1970(32), fraction

// Parts is a date, a time or both, as written on a clock. MySQL allows a zero month or
// day, and a TIME may be negative and have hundreds of hours.
type Parts struct {
	Year, Month, Day, Hour, Minute, Second, Micro int32
	Negative                                      bool
}

func (c *Column) temporalSize() int {
	fraction := int(c.Scale+1) / 2
	switch {
	case c.Type == Timestamp:
		return 4 + fraction
	case c.Legacy:
		return c.legacySize()
	case c.Type == Time:
		return 3 + fraction
	}
	return 5 + fraction
}

// Parts reads a DATE, DATETIME, TIME or TIMESTAMP. Only a TIMESTAMP uses zone; nil is UTC.
func (c *Column) Parts(cell []byte, zone *time.Location) Parts {
	switch {
	case c.Type == Date:
		n := int32(littleEndian(cell))
		return Parts{Year: n >> 9, Month: n >> 5 & 15, Day: n & 31}
	case c.Type == Timestamp:
		return InstantParts(c.Micros(cell), zone)
	case c.Legacy:
		return c.legacyParts(cell)
	case c.Type == DateTime:
		return unpackDateTime(bigendian.Uint(cell[:5])&^(1<<39), fractionMicros(bigendian.Uint(cell[5:]), len(cell)-5))
	}
	n := int64(bigendian.Uint(cell)) - 1<<(8*len(cell)-1)
	fractionBits := 8 * (len(cell) - 3)
	size := magnitude(n)
	return unpackTime(size>>fractionBits, fractionMicros(size&(1<<fractionBits-1), len(cell)-3), n < 0)
}

// Micros reads a TIMESTAMP as microseconds since 1970. 0 is the zero date.
func (c *Column) Micros(cell []byte) int64 {
	switch {
	case !c.Legacy:
		return int64(bigendian.Uint(cell[:4])*1e6 + fractionMicros(bigendian.Uint(cell[4:]), len(cell)-4))
	case c.Scale == 0:
		return int64(littleEndian(cell) * 1e6)
	}
	return int64(bigendian.Uint(cell[:4])*1e6 + bigendian.Uint(cell[4:])*powersOfTen[6-c.Scale])
}

func fractionMicros(fraction uint64, size int) uint64 { return fraction * powersOfTen[6-2*size] }

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// InstantParts is what a zone's clocks show at a TIMESTAMP's Micros. A nil zone is UTC.
func InstantParts(micros int64, zone *time.Location) Parts {
	if micros == 0 {
		return Parts{}
	}
	seconds, fraction := micros/1e6, micros%1e6
	if fraction < 0 { // An attached file may hold instants before 1970.
		seconds, fraction = seconds-1, fraction+1e6
	}
	if zone != nil && zone != time.UTC {
		_, offset := time.Unix(seconds, 0).In(zone).Zone()
		seconds += int64(offset)
	}
	year, month, day := time.Unix(seconds, 0).UTC().Date()
	clock := int32((seconds%86400 + 86400) % 86400)
	return Parts{
		Year: int32(year), Month: int32(month), Day: int32(day),
		Hour: clock / 3600, Minute: clock / 60 % 60, Second: clock % 60, Micro: int32(fraction),
	}
}

func unpackDateTime(n, micros uint64) Parts {
	p := unpackTime(n&(1<<17-1), micros, false)
	months := int32(n >> 22)
	p.Year, p.Month, p.Day = months/13, months%13, int32(n>>17&31)
	return p
}

func unpackTime(n, micros uint64, negative bool) Parts {
	return Parts{Hour: int32(n >> 12 & 1023), Minute: int32(n >> 6 & 63), Second: int32(n & 63), Micro: int32(micros), Negative: negative}
}

// Append appends the parts as MySQL prints type t with scale (at most 6) digits of a second.
func (p Parts) Append(dst []byte, t Type, scale int) []byte {
	const template = "0000-00-00 00:00:00.000000"
	if t == Time {
		if p.Negative {
			dst = append(dst, '-')
		}
		if p.Hour >= 100 {
			dst = digits.AppendPadded(dst, uint64(p.Hour/100), 1)
		}
	}
	start := len(dst)
	dst = append(dst, template...)
	text := (*[len(template)]byte)(dst[start:])
	putPair(text[0:], uint32(p.Year)/100)
	putPair(text[2:], uint32(p.Year))
	putPair(text[5:], uint32(p.Month))
	putPair(text[8:], uint32(p.Day))
	if t == Date {
		return dst[:start+10]
	}
	putPair(text[11:], uint32(p.Hour))
	putPair(text[14:], uint32(p.Minute))
	putPair(text[17:], uint32(p.Second))
	end := 19
	if scale > 0 {
		putPair(text[20:], uint32(p.Micro)/1e4)
		putPair(text[22:], uint32(p.Micro)/100)
		putPair(text[24:], uint32(p.Micro))
		end = 20 + scale
	}
	if t == Time {
		return append(dst[:start], text[11:end]...)
	}
	return dst[:start+end]
}

// putPair writes the last two digits of n.
func putPair(dst []byte, n uint32) {
	const pairs = "00010203040506070809101112131415161718192021222324252627282930313233343536373839" +
		"40414243444546474849505152535455565758596061626364656667686970717273747576777879" +
		"8081828384858687888990919293949596979899"
	at := n % 100 * 2
	dst[0], dst[1] = pairs[at], pairs[at+1]
}
