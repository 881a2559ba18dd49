package past

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// hasher digests some of a row's values. Its seeds are random, so no data can be prepared to collide.
type hasher struct {
	slots []int
	// printers has one for each slot that is compared as it is printed, and is nil if there is none.
	printers []sqltype.Printer
	seed     maphash.Seed
	start    uint64
}

func (h *history) newHasher(slots []int) *hasher {
	s := &hasher{slots: slots, seed: maphash.MakeSeed(), start: rand.Uint64()} //nolint:gosec // It is no secret.
	for i, n := range slots {
		if printer := h.printerOf(h.slots[n].typ); printer != nil {
			s.printers = append(s.printers, make([]sqltype.Printer, len(slots)-len(s.printers))...)
			s.printers[i] = printer
		}
	}
	return s
}

var zeroFraction = regexp.MustCompile(`\.0\b`)

// printerOf is nil unless the base has less of a type's values than the logs do. It then prints what both have.
func (h *history) printerOf(t sqltype.Type) sqltype.Printer {
	switch {
	case isDump(h.base) && (t.Kind == sqltype.KindFloat || t.FixedScale):
		return t.Printer(nil)
	case t.Kind == sqltype.KindJSON && h.base != nil && slices.ContainsFunc(h.chunks, func(c *decoder.Chunk) bool { return c.Format.Number < 80000 }):
		// MySQL 5.7 prints the double 1.0 as 1.
		return func(dst []byte, v sqltype.Value) []byte {
			return append(dst, zeroFraction.ReplaceAllLiteralString(v.Text, "")...)
		}
	}
	return nil
}

func (s *hasher) digest(row []sqltype.Value, extra int64) int64 {
	sum := mix(s.start, uint64(extra))
	for i, n := range s.slots {
		word := uint64(row[n].Word)
		switch v := &row[n]; {
		case v.Tag == sqltype.Missing:
			word = s.start
		case s.printers != nil && s.printers[i] != nil:
			word = maphash.Bytes(s.seed, s.printers[i](nil, *v))
		case v.Text != "":
			word = maphash.String(s.seed, v.Text)
		}
		sum = mix(sum, word)
	}
	return int64(sum)
}

func mix(sum, word uint64) uint64 {
	high, low := bits.Mul64(sum^word, 0x9E3779B97F4A7C15)
	return high ^ low + sum
}
