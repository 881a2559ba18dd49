package exact

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// ofBytes makes a function of the bytes in which MySQL holds the first argument.
func (s site) ofBytes(t sql.Type, compute func(v values, bytes []byte) any) sql.Expression {
	encoding := s.encoding()
	return s.pure(t, func(v values) any { return compute(v, v.bytes(0, encoding)) })
}

// bytesType is that of a function's binary result, which gives way to a column's collation.
func bytesType() sql.Type { return collatedAs(sql.Collation_binary, coercible).textType() }

// incorrect is the NULL, with its warning, for a first argument that a function cannot read.
func (s site) incorrect(v values) any {
	v.ctx.Warn(mysql.ER_WRONG_VALUE_FOR_TYPE, "Incorrect string value: %.60q for function %s", v.text(0), s.name)
	return nil
}

func hexDigest(h hash.Hash, bytes []byte) string {
	h.Write(bytes)
	return hex.EncodeToString(h.Sum(nil))
}

func md5Digest(s site) sql.Expression {
	return s.ofBytes(s.connectionText(), func(_ values, bytes []byte) any { return hexDigest(md5.New(), bytes) })
}

func sha1Digest(s site) sql.Expression {
	return s.ofBytes(s.connectionText(), func(_ values, bytes []byte) any { return hexDigest(sha1.New(), bytes) })
}

func sha2Digest(s site) sql.Expression {
	hashes := map[int]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}
	return s.ofBytes(s.connectionText(), func(v values, bytes []byte) any {
		start, ok := hashes[v.small(1)]
		if !ok {
			v.ctx.Warn(mysql.ER_WRONG_PARAMETERS_TO_NATIVE_FCT, "Incorrect parameters in the call to native function 'sha2': the length is 224, 256, 384 or 512")
			return nil
		}
		return hexDigest(start(), bytes)
	})
}

func toBase64(s site) sql.Expression {
	const bytesPerLine = 57
	return s.ofBytes(s.connectionText(), func(_ values, bytes []byte) any {
		var text []byte
		for line := range slices.Chunk(bytes, bytesPerLine) {
			text = append(base64.StdEncoding.AppendEncode(text, line), '\n')
		}
		return strings.TrimSuffix(string(text), "\n")
	})
}

func fromBase64(s site) sql.Expression {
	return s.ofBytes(bytesType(), func(_ values, text []byte) any {
		text = slices.DeleteFunc(slices.Clone(text), func(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' || c == 0xA0 })
		bytes, err := base64.StdEncoding.AppendDecode([]byte{}, text)
		if err != nil {
			return nil
		}
		return bytes
	})
}

func unhex(s site) sql.Expression {
	return s.ofBytes(bytesType(), func(v values, digits []byte) any {
		if len(digits)%2 == 1 {
			digits = append([]byte{'0'}, digits...)
		}
		bytes, err := hex.AppendDecode([]byte{}, digits)
		if err != nil {
			return s.incorrect(v)
		}
		return bytes
	})
}

// declaredLength reads the length that COMPRESS puts first, in 30 bits.
func declaredLength(packed []byte) int { return int(binary.LittleEndian.Uint32(packed) & (1<<30 - 1)) }

func uncompressedLength(s site) sql.Expression {
	return s.ofBytes(types.Int64, func(_ values, packed []byte) any {
		if len(packed) <= 4 {
			return int64(0)
		}
		return int64(declaredLength(packed))
	})
}

// inBase makes BIN and OCT.
func inBase(base int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		return convertBase(s.with(s.name, s.args[0], integerLiteral(10), integerLiteral(base)))
	}
}

// convertBase is CONV. A negative base stands for a signed number.
func convertBase(s site) sql.Expression {
	// A BIT or a literal such as 0x1F is a number already. All else is read from its text.
	isNumber := types.IsBit(s.typ(0)) || s.isHexLiteral(0)
	return s.pure(s.connectionText(), func(v values) any {
		from, to := v.small(1), v.small(2)
		fromBase, toBase := max(from, -from), max(to, -to)
		if min(fromBase, toBase) < 2 || max(fromBase, toBase) > 36 || v.text(0) == "" {
			return nil
		}
		var n uint64
		if isNumber {
			n = v.integer(0).Bits()
		} else {
			n = leadingInteger(v.text(0), fromBase, from < 0)
		}
		if to < 0 {
			return strings.ToUpper(strconv.FormatInt(int64(n), toBase))
		}
		return strings.ToUpper(strconv.FormatUint(n, toBase))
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
