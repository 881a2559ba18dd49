package logtable

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// kernel reads the cells of some rows as sqltype.Type.Reader does, in one loop. It turns each row's word from a
// reference into data into the value. At an unusual cell it gives false, and the caller must find the cells again and read them one by one.
type kernel func(words []int64, data []byte, rows []int32) (done bool)

// kernelFor returns nil for the columns that are too rare to have one.
func kernelFor(c *value.Column, to sqltype.Type) kernel {
	size, _ := c.Storage()
	switch class := to.Class(); {
	case class.Integral() && (c.Type.IsInteger() || c.Type.IsLabelled()):
		return integerKernel(size, c.Type.IsInteger() && c.Sign != value.Unsigned)
	case class == sqltype.Decimal && c.Type == value.Decimal && int(c.Scale) == to.HeldScale():
		return decimalKernel(c)
	case class == sqltype.Double && c.Type == value.Double:
		return integerKernel(size, false)
	case class == sqltype.Double && c.Type == value.Float:
		return floatKernel
	case class.Labelled() && c.Type.IsLabelled() && slices.Equal(c.Labels, to.Labels()):
		return labelKernel(c, size)
	case class == sqltype.Datetime && c.Type == value.Date:
		return dateKernel
	case class == sqltype.Datetime && c.Type == value.DateTime && !c.Legacy:
		return datetimeKernel(size)
	case to.Kind == sqltype.KindTimestamp && !c.Legacy:
		return timestampKernel(size)
	case (class == sqltype.Chars || class == sqltype.Bytes) && c.Type.IsString() && !c.Compressed:
		return stringKernel(c, class)
	}
	return nil
}

// littleAt and bigAt load the first eight bytes of a cell.
func littleAt(data []byte, reference int64) uint64 {
	at := uint64(reference) >> 32
	return binary.LittleEndian.Uint64(data[at : at+8 : at+8])
}

func bigAt(data []byte, reference int64) uint64 {
	at := uint64(reference) >> 32
	return binary.BigEndian.Uint64(data[at : at+8 : at+8])
}

func integerKernel(size int, signed bool) kernel {
	unused := uint(64-8*size) & 63
	if signed {
		return func(words []int64, data []byte, rows []int32) bool {
			for _, row := range rows {
				words[row] = int64(littleAt(data, words[row])<<(unused&63)) >> (unused & 63)
			}
			return true
		}
	}
	mask := ^uint64(0) >> unused
	return func(words []int64, data []byte, rows []int32) bool {
		for _, row := range rows {
			words[row] = int64(littleAt(data, words[row]) & mask)
		}
		return true
	}
}

func floatKernel(words []int64, data []byte, rows []int32) bool {
	for _, row := range rows {
		words[row] = int64(math.Float64bits(float64(math.Float32frombits(uint32(littleAt(data, words[row]))))))
	}
	return true
}

func decimalKernel(c *value.Column) kernel {
	if short, fits := c.ShortDecimal(); fits {
		return short.ReadAll
	}
	return func(words []int64, data []byte, rows []int32) (fits bool) {
		for _, row := range rows {
			start := words[row] >> 32
			if words[row], fits = c.Fixed(data[start : start+int64(uint32(words[row]))]); !fits {
				return false
			}
		}
		return true
	}
}

// labelKernel is for a column whose labels keep their numbers.
func labelKernel(c *value.Column, size int) kernel {
	// Labels that a character set cannot show can come out equal. The cell reader gives those one number, and this loop would not.
	if len(slices.Compact(slices.Sorted(slices.Values(c.Labels)))) < len(c.Labels) {
		return nil
	}
	largest, mask := uint64(len(c.Labels)), ^uint64(0)>>(64-8*size)
	if c.Type == value.Set {
		largest = 1<<largest - 1
	}
	return func(words []int64, data []byte, rows []int32) bool {
		for _, row := range rows {
			n := littleAt(data, words[row]) & mask
			if n > largest {
				return false
			}
			words[row] = int64(n)
		}
		return true
	}
}

// The log packs the fields of a date as a word does, so they need only a shift. The exception is a DATETIME's
// year and month, which it logs as year*13 + month.

func dateKernel(words []int64, data []byte, rows []int32) bool {
	for _, row := range rows {
		words[row] = int64(littleAt(data, words[row])&(1<<24-1)) << sqltype.DayShift
	}
	return true
}

// fractionOf tells how to get microseconds from the bytes of a fraction, loaded as the top of a word.
func fractionOf(size int) (shift uint, unit uint64) {
	return uint(64-8*size) & 63, [...]uint64{0, 1e4, 1e2, 1}[size]
}

func datetimeKernel(size int) kernel {
	shift, unit := fractionOf(size - 5)
	return func(words []int64, data []byte, rows []int32) bool {
		for _, row := range rows {
			cell := bigAt(data, words[row])
			months, dayAndClock, micros := uint32(cell>>46)&(1<<17-1), cell>>24&(1<<22-1), cell<<40>>(shift&63)*unit
			if micros >= 1e6 {
				return false
			}
			words[row] = int64(months/13)<<sqltype.YearShift | int64(months%13)<<sqltype.MonthShift | int64(dayAndClock<<sqltype.SecondShift|micros)
		}
		return true
	}
}

func timestampKernel(size int) kernel {
	shift, unit := fractionOf(size - 4)
	return func(words []int64, data []byte, rows []int32) bool {
		for _, row := range rows {
			cell := bigAt(data, words[row])
			words[row] = int64(cell>>32*1e6 + cell<<32>>(shift&63)*unit)
		}
		return true
	}
}

// stringKernel leaves the references as they are, having checked that the bytes need no conversion.
func stringKernel(c *value.Column, to sqltype.Class) kernel {
	var ready func([]byte) bool
	switch set := charset.Of(c.Collation); {
	case to == sqltype.Bytes && (c.Type != value.Char || c.Collation != charset.Binary): // A BINARY is logged without its padding.
		return func([]int64, []byte, []int32) bool { return true }
	case to == sqltype.Bytes:
		return nil
	case set.IsUTF8():
		ready = charset.ValidUTF8
	case set.Name == "latin1" || set.Name == "ascii":
		ready = charset.IsASCII
	default:
		return nil
	}
	return func(words []int64, data []byte, rows []int32) bool {
		for _, row := range rows {
			if start := words[row] >> 32; !ready(data[start : start+int64(uint32(words[row]))]) {
				return false
			}
		}
		return true
	}
}
