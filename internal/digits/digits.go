// Package digits writes decimal numbers eight digits at a time.
// Its functions may write to up to eight bytes of spare capacity past what they append.
package digits

import (
	"encoding/binary"
	"math/bits"
)

const zeros = 0x3030303030303030

// spread gives the digits of a number below 1e8 as the bytes of a word, the first digit lowest. Each step
// halves the width of the word's lanes: it divides all of them at once, by multiplying and shifting.
func spread(n uint32) uint64 {
	fours := uint64(n/1e4) | uint64(n%1e4)<<32
	hundreds := fours * 10486 >> 20 & 0x0000007F0000007F
	twos := (fours-hundreds*100)<<16 | hundreds
	tens := twos * 103 >> 10 & 0x000F000F000F000F
	return (twos-tens*10)<<8 | tens
}

// AppendPadded appends n with zeros in front, up to width digits. Zero has none of its own.
func AppendPadded(dst []byte, n uint64, width int) []byte {
	if n >= 1e8 || width > 8 {
		dst, n, width = AppendPadded(dst, n/1e8, width-8), n%1e8, 8
	}
	word := spread(uint32(n))
	dropped := min(bits.TrailingZeros64(word)/8, 8-max(width, 0))
	dst = binary.LittleEndian.AppendUint64(dst, (word|zeros)>>(8*dropped&63))
	return dst[:len(dst)-dropped]
}

// AppendUint appends a number.
func AppendUint(dst []byte, n uint64) []byte {
	if n < 10 {
		return append(dst, '0'+byte(n))
	}
	return AppendPadded(dst, n, 1)
}

// AppendInt appends a number.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendPadded(append(dst, '-'), -uint64(n), 1)
	}
	return AppendUint(dst, uint64(n))
}

// AppendFixed appends n with a point before its last scale digits, and at least one digit before that.
func AppendFixed(dst []byte, n uint64, scale int) []byte {
	if dst = AppendPadded(dst, n, scale+1); scale == 0 {
		return dst
	}
	dst = append(dst, 0)
	fraction := dst[len(dst)-scale-1:]
	for i := len(fraction) - 1; i > 0; i-- {
		fraction[i] = fraction[i-1]
	}
	fraction[0] = '.'
	return dst
}
