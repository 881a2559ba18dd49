package tables

import (
	"encoding/binary"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// integer completes a BIGINT column from its Number.
func integer(c Column) *Column {
	c.Type = types.Int64
	return numbered(c, func(_ *Reader, n int64) any { return n })
}

// smallInteger completes an INT column from its Number.
func smallInteger(c Column) *Column {
	c.Type = types.Int32
	return numbered(c, func(_ *Reader, n int64) any { return int32(n) })
}

// instant completes a TIMESTAMP column from its Number.
func instant(precision int, c Column) *Column {
	c.Type = sqltype.TimestampType(precision)
	return numbered(c, func(r *Reader, micros int64) any { return sqltype.Timestamp(micros, r.scan.zone) })
}

func numbered(c Column, box func(*Reader, int64) any) *Column {
	number := c.Number
	c.Value = func(r *Reader) any {
		if n, presence := number(r); presence == Present {
			return box(r, n)
		}
		return nil
	}
	c.Identity = func(r *Reader, dst []byte) []byte {
		n, presence := number(r)
		return binary.LittleEndian.AppendUint64(append(dst, byte(presence)), uint64(n))
	}
	return &c
}

func present[N int | int32 | int64 | uint32](n N) (int64, Presence) { return int64(n), Present }

func presentIf[N int | int32 | int64 | uint32](known bool, n N) (int64, Presence) {
	if !known {
		return 0, Null
	}
	return int64(n), Present
}

// appendCounted appends bytes so that they are no prefix of others so appended.
func appendCounted[B []byte | string](dst []byte, b B) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}
