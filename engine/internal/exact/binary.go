package exact

import (
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"net/netip"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

func checksum(s site) sql.Expression {
	encoding := s.encoding()
	return s.pure(types.Uint64, func(v values) any { return uint64(crc32.ChecksumIEEE(v.bytes(0, encoding))) })
}

func bitCount(s site) sql.Expression {
	return s.with(s.name, Bits(s.ctx, s.args[0])).pure(types.Int64, func(v values) any {
		bytes, ok := v.at(0).([]byte)
		if !ok {
			return int64(bits.OnesCount64(v.integer(0).Bits()))
		}
		var count int64
		for _, b := range bytes {
			count += int64(bits.OnesCount8(b))
		}
		return count
	})
}

func address(s site) sql.Expression {
	return s.numeric().pure(s.connectionText(), func(v values) any {
		n := v.integer(0).Bits()
		if n > math.MaxUint32 {
			return nil
		}
		return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(n)))).String()
	})
}

// uncompress reads a length of 4 bytes, which the content must not pass, and then zlib's format.
func uncompress(s site) sql.Expression {
	return s.str(collatedAs(sql.Collation_binary, coercible), func(v values) any {
		packed := v.text(0)
		if packed == "" {
			return ""
		}
		stream, err := zlib.NewReader(strings.NewReader(packed[min(4, len(packed)):]))
		if err != nil {
			return nil
		}
		content, err := io.ReadAll(io.LimitReader(stream, maxText+1))
		if err != nil || len(content) > declaredLength([]byte(packed[:4])) {
			return nil
		}
		return string(content)
	})
}

func exportSet(v values, _ units) any {
	separator, count := ",", v.smallOr(4, 64)
	if v.count() > 3 {
		separator = v.text(3)
	}
	if count < 0 || count > 64 {
		count = 64
	}
	parts, size := make([]string, count), 0
	for i := range parts {
		parts[i] = v.text(2 - int(v.integer(0).Bits()>>i&1))
		if size += len(parts[i]) + len(separator); size > maxText {
			return tooLong{}
		}
	}
	return strings.Join(parts, separator)
}

// makeSet is a CONCAT_WS of the chosen members, whose separator is NULL when the bits are.
func makeSet(s site) sql.Expression {
	members := []sql.Expression{s.with("separator", s.args[0]).pure(s.connectionText(), func(values) any { return "," })}
	for i, member := range s.args[1:min(len(s.args), 65)] {
		chosen := s.with(fmt.Sprint("bit_", i), s.args[0]).numeric().pure(types.Boolean, func(v values) any { return v.integer(0).Bits()>>i&1 == 1 })
		members = append(members, searchedCase(s.with("if", chosen, member, null())))
	}
	return concatSeparated(s.with("concat_ws", members...))
}
