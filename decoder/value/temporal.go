package value

import "time"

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
		return instantParts(c.Micros(cell), zone)
	case c.Legacy:
		return c.legacyParts(cell)
	case c.Type == DateTime:
		return unpackDateTime(bigEndian(cell[:5])&^(1<<39), fractionMicros(bigEndian(cell[5:]), len(cell)-5))
	}
	n := int64(bigEndian(cell)) - 1<<(8*len(cell)-1)
	fractionBits := 8 * (len(cell) - 3)
	size := magnitude(n)
	return unpackTime(size>>fractionBits, fractionMicros(size&(1<<fractionBits-1), len(cell)-3), n < 0)
}

// Micros reads a TIMESTAMP as microseconds since 1970. 0 is the zero date.
func (c *Column) Micros(cell []byte) int64 {
	switch {
	case !c.Legacy:
		return int64(bigEndian(cell[:4])*1e6 + fractionMicros(bigEndian(cell[4:]), len(cell)-4))
	case c.Scale == 0:
		return int64(littleEndian(cell) * 1e6)
	}
	return int64(bigEndian(cell[:4])*1e6 + bigEndian(cell[4:])*powersOfTen[6-c.Scale])
}

func fractionMicros(fraction uint64, size int) uint64 { return fraction * powersOfTen[6-2*size] }

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

func instantParts(micros int64, zone *time.Location) Parts {
	if micros == 0 {
		return Parts{}
	}
	if zone == nil {
		zone = time.UTC
	}
	t := time.Unix(micros/1e6, 0).In(zone)
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return Parts{
		Year: int32(year), Month: int32(month), Day: int32(day),
		Hour: int32(hour), Minute: int32(minute), Second: int32(second), Micro: int32(micros % 1e6),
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
	if t == Time {
		if p.Negative {
			dst = append(dst, '-')
		}
		dst = appendPadded(dst, uint64(p.Hour), 2)
	} else {
		dst = appendPair(appendPair(dst, p.Year/100), p.Year)
		dst = appendPair(append(dst, '-'), p.Month)
		dst = appendPair(append(dst, '-'), p.Day)
		if t == Date {
			return dst
		}
		dst = appendPair(append(dst, ' '), p.Hour)
	}
	dst = appendPair(append(dst, ':'), p.Minute)
	dst = appendPair(append(dst, ':'), p.Second)
	if scale == 0 {
		return dst
	}
	dst = appendPair(appendPair(appendPair(append(dst, '.'), p.Micro/1e4), p.Micro/100), p.Micro)
	return dst[:len(dst)-6+scale]
}

// appendPair appends the last two digits of n.
func appendPair(dst []byte, n int32) []byte {
	pair := byte(uint32(n) % 100)
	return append(dst, '0'+pair/10, '0'+pair%10)
}
