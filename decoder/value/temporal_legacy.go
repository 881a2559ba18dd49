package value

import "github.com/binlogsql/binlogsql/internal/bigendian"

// Before MySQL 5.6.4, a DATETIME was the little-endian number YYYYMMDDhhmmss and a
// TIME the signed number hhmmss. MariaDB kept those at Scale 0. With a fraction it wrote
// a big-endian count of 10^-Scale seconds: for DATETIME in years of 13 months of 32
// days, and for TIME from -839 hours.

func (c *Column) legacySize() int {
	if c.Type == Time {
		return [...]int{3, 4, 4, 5, 5, 5, 6}[c.Scale]
	}
	return [...]int{8, 6, 6, 7, 7, 7, 8}[c.Scale]
}

func (c *Column) legacyParts(cell []byte) Parts {
	var p Parts
	var n uint64
	take := func(base uint64) int32 {
		part := n % base
		n /= base
		return int32(part)
	}
	if c.Scale == 0 {
		signed := signExtend(cell)
		n, p.Negative = magnitude(signed), signed < 0
		p.Second, p.Minute = take(100), take(100)
		if c.Type == Time {
			p.Hour = take(1000)
		} else {
			p.Hour, p.Day, p.Month, p.Year = take(100), take(100), take(100), take(10000)
		}
		return p
	}
	n = bigendian.Uint(cell) * powersOfTen[6-c.Scale]
	if c.Type == Time {
		signed := int64(n) - 839*3600*1e6
		n, p.Negative = magnitude(signed), signed < 0
	}
	p.Micro, p.Second, p.Minute = take(1e6), take(60), take(60)
	if c.Type == Time {
		p.Hour = take(1000)
	} else {
		p.Hour, p.Day, p.Month, p.Year = take(24), take(32), take(13), take(10000)
	}
	return p
}
