package budget

import (
	"context"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"
)

const (
	sliceHeader    = 24
	interfaceValue = 16
	// MapEntry is the cost of an entry in a map keyed by string, beyond the
	// key's bytes, with the slack of a table that has just grown.
	MapEntry = 80
)

// RowSize estimates the bytes that keeping a row keeps alive.
func RowSize(ctx context.Context, row []any) int64 {
	size := int64(sliceHeader)
	for _, v := range row {
		size += ValueSize(ctx, v)
	}
	return size
}

// ValueSize estimates the bytes that keeping an engine value keeps alive.
func ValueSize(ctx context.Context, v any) int64 {
	switch v := v.(type) {
	case nil, bool, int8, uint8:
		return interfaceValue
	case int16, uint16, int32, uint32, int64, uint64, int, float32, float64, types.Timespan:
		return interfaceValue + 8
	case string:
		return 2*interfaceValue + int64(len(v))
	case []byte:
		return interfaceValue + sliceHeader + int64(len(v))
	case *apd.Decimal:
		return interfaceValue + int64(v.Size())
	case types.JSONDocument:
		return interfaceValue + ValueSize(ctx, v.Val)
	case types.JSONBytes:
		text, _ := v.GetBytes(ctx) // A broken value fails the query where it is read.
		return 4*interfaceValue + sliceHeader + int64(len(text))
	case []any:
		return interfaceValue + RowSize(ctx, v)
	case map[string]any:
		size := int64(MapEntry)
		for name, member := range v {
			size += MapEntry + int64(len(name)) + ValueSize(ctx, member)
		}
		return size
	}
	return interfaceValue + sliceHeader
}
