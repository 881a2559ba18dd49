package expr

import (
	"compress/zlib"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func addEncodingFunctions(add adder) {
	add("hex", 1, 1, hexadecimal)
	add("unhex", 1, 1, unhex)
	add("bin", 1, 1, inBase(2))
	add("oct", 1, 1, inBase(8))
	add("conv", 3, 3, convertBase)
	add("bit_count", 1, 1, bitCount)
	add("to_base64", 1, 1, toBase64)
	add("from_base64", 1, 1, fromBase64)
	add("crc32", 1, 1, checksum)
	add("md5", 1, 1, digest(map[int]func() hash.Hash{0: md5.New}))
	add("sha1 sha", 1, 1, digest(map[int]func() hash.Hash{0: sha1.New}))
	add("sha2", 2, 2, digest(map[int]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}))
	add("uncompress", 1, 1, uncompress)
	add("uncompressed_length", 1, 1, uncompressedLength)
	addIdentifierFunctions(add)
	add("gtid_subset", 2, 2, gtidSubset)
	add("gtid_subtract", 2, 2, gtidSubtract)
}

// ofBytes binds a function of the first argument's bytes in its own character set.
func (s callSite) ofBytes(t sqltype.Type, compute func(v *rowArgs, bytes []byte) sqltype.Value) *Expr {
	encoding := s.encoding()
	return s.perRow(t, func(v *rowArgs) sqltype.Value { return compute(v, v.bytes(0, encoding)) })
}

// incorrect warns that a function cannot read its first argument, and returns NULL.
func (s callSite) incorrect(v *rowArgs) sqltype.Value {
	v.warn(mysql.ER_WRONG_VALUE_FOR_TYPE, "Incorrect string value: %.60q for function %s", v.text(0), s.name)
	return sqltype.NullValue
}

// digest returns the builder of MD5, SHA1 or SHA2. The second argument, or 0 if there is none, chooses among the
// hashes.
func digest(hashes map[int]func() hash.Hash) builder {
	return func(s callSite) *Expr {
		encoding := s.encoding()
		return s.perRowWithState(s.connectionText(), func() rowFunc {
			var h hash.Hash
			var chosen int
			var sum []byte
			return func(v *rowArgs) (sqltype.Value, error) {
				if length := v.clampedIntOr(1, 0); h == nil || length != chosen {
					if hashes[length] == nil {
						v.warn(mysql.ER_WRONG_PARAMETERS_TO_NATIVE_FCT, "Incorrect parameters in the call to native function 'sha2': the length is 224, 256, 384 or 512")
						return sqltype.NullValue, nil
					}
					h, chosen = hashes[length](), length
				}
				h.Reset()
				for rest := v.bytes(0, encoding); len(rest) > 0 && !v.check.Stopped(min(len(rest), 1<<16)); {
					written, _ := h.Write(rest[:min(len(rest), 1<<16)])
					rest = rest[written:]
				}
				sum = h.Sum(sum[:0])
				return v.built(hex.AppendEncode(v.buffer(), sum)), nil
			}
		})
	}
}

func checksum(s callSite) *Expr {
	return s.ofBytes(sqltype.Uint64, func(_ *rowArgs, bytes []byte) sqltype.Value {
		return sqltype.WordValue(int64(crc32.ChecksumIEEE(bytes)))
	})
}

func bitCount(s callSite) *Expr {
	if s.class(0) != sqltype.Bytes || s.args[0].isHexLiteral() {
		return s.subcall(s.name, s.bits(s.args[0])).perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value {
			return countValue(bits.OnesCount64(v.integer(0).Bits()))
		})
	}
	return s.ofBytes(sqltype.Int64, func(_ *rowArgs, bytes []byte) sqltype.Value {
		count := 0
		for _, b := range bytes {
			count += bits.OnesCount8(b)
		}
		return countValue(count)
	})
}

func toBase64(s callSite) *Expr {
	const bytesPerLine = 57
	return s.ofBytes(s.connectionText(), func(v *rowArgs, bytes []byte) sqltype.Value {
		text := v.buffer()
		for line := range slices.Chunk(bytes, bytesPerLine) {
			if v.check.Stopped(len(line)) {
				break
			}
			text = append(base64.StdEncoding.AppendEncode(text, line), '\n')
		}
		return v.built(text[:max(len(text)-1, 0)])
	})
}

func fromBase64(s callSite) *Expr {
	return s.ofBytes(bytesType(), func(v *rowArgs, text []byte) sqltype.Value {
		if isSpace := func(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' || c == 0xA0 }; slices.ContainsFunc(text, isSpace) {
			text = slices.DeleteFunc(slices.Clone(text), isSpace)
		}
		bytes, err := base64.StdEncoding.AppendDecode(v.buffer(), text)
		if err != nil {
			return sqltype.NullValue
		}
		return v.built(bytes)
	})
}

// inCapitals converts the letters among some digits to upper case, in place.
func inCapitals(digits []byte) []byte {
	for i, digit := range digits {
		if digit >= 'a' {
			digits[i] -= 'a' - 'A'
		}
	}
	return digits
}

// hexadecimal binds HEX, which shows a number's value or a string's bytes.
func hexadecimal(s callSite) *Expr {
	if s.class(0).Numeric() {
		return s.withinBigint().perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
			return v.built(inCapitals(strconv.AppendUint(v.buffer(), v.signed(0).Bits(), 16)))
		})
	}
	return s.ofBytes(s.connectionText(), func(v *rowArgs, bytes []byte) sqltype.Value {
		const digits = "0123456789ABCDEF"
		if 2*len(bytes) > MaxResult {
			return tooLong
		}
		text := slices.Grow(v.buffer(), 2*len(bytes))
		for _, b := range bytes {
			text = append(text, digits[b>>4], digits[b&15])
		}
		return v.built(text)
	})
}

func unhex(s callSite) *Expr {
	return s.ofBytes(bytesType(), func(v *rowArgs, digits []byte) sqltype.Value {
		if len(digits)%2 == 1 {
			digits = append([]byte{'0'}, digits...)
		}
		bytes, err := hex.AppendDecode(v.buffer(), digits)
		if err != nil {
			return s.incorrect(v)
		}
		return v.built(bytes)
	})
}

// declaredLength reads the length that COMPRESS puts first, in 30 bits.
func declaredLength(packed []byte) int { return int(binary.LittleEndian.Uint32(packed) & (1<<30 - 1)) }

func uncompressedLength(s callSite) *Expr {
	return s.ofBytes(sqltype.Int64, func(_ *rowArgs, packed []byte) sqltype.Value {
		if len(packed) <= 4 {
			return countValue(0)
		}
		return countValue(declaredLength(packed))
	})
}

// uncompress binds UNCOMPRESS. The argument is a length of 4 bytes, which the content must not exceed, followed by a
// zlib stream.
func uncompress(s callSite) *Expr {
	return s.amplifying().perRow(bytesType(), func(v *rowArgs) sqltype.Value {
		packed := v.text(0)
		if packed == "" {
			return sqltype.TextValue("")
		}
		stream, err := zlib.NewReader(strings.NewReader(packed[min(4, len(packed)):]))
		if err != nil {
			return sqltype.NullValue
		}
		content, longest := v.buffer(), declaredLength([]byte(packed[:4]))
		for n := 0; err == nil && len(content) <= min(longest, MaxResult) && !v.check.Stopped(n); {
			content = slices.Grow(content, 1<<12)
			n, err = stream.Read(content[len(content):cap(content)])
			content = content[:len(content)+n]
		}
		if err != nil && !errors.Is(err, io.EOF) || len(content) > longest {
			return sqltype.NullValue
		}
		return v.built(content)
	})
}

// inBase returns the builder of BIN or OCT.
func inBase(base int64) builder {
	return func(s callSite) *Expr { return convertBase(s.subcall("conv", s.args[0], Integer(10), Integer(base))) }
}

// convertBase binds CONV. A negative base means that the number is signed.
func convertBase(s callSite) *Expr {
	// A BIT or a literal such as 0x1F is a number already. All else is read from its text.
	isNumber := s.typ(0).Kind == sqltype.KindBit || s.args[0].isHexLiteral()
	return s.perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
		from, to := v.clampedInt(1), v.clampedInt(2)
		fromBase, toBase := max(from, -from), max(to, -to)
		if min(fromBase, toBase) < 2 || max(fromBase, toBase) > 36 || v.text(0) == "" {
			return sqltype.NullValue
		}
		var n uint64
		if isNumber {
			n = v.integer(0).Bits()
		} else {
			n = leadingInteger(v.text(0), fromBase, from < 0)
		}
		if to < 0 {
			return v.built(inCapitals(strconv.AppendInt(v.buffer(), int64(n), toBase)))
		}
		return v.built(inCapitals(strconv.AppendUint(v.buffer(), n, toBase)))
	})
}

// leadingInteger reads the start of a text as C's strtoll or strtoull does.
func leadingInteger(text string, base int, signed bool) uint64 {
	text = strings.ToLower(strings.TrimLeft(text, " \t\n\r\f\v"))
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	digits = digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:base]))]
	n, err := strconv.ParseUint("0"+digits, base, 64) // On overflow it gives the largest.
	switch {
	case signed && negative:
		return -min(n, 1<<63)
	case signed:
		return min(n, math.MaxInt64)
	case negative && err == nil:
		return -n
	}
	return n
}
