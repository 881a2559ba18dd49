package attach

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

var errPageSize = errors.New("a page does not hold what its header says")

// checkValues holds the counts within a page's values to the count from its header.
func checkValues(data []byte, count int, encoding format.Encoding, kind parquet.Kind) (err error) {
	if len(data) == 0 && count == 0 {
		return nil
	}
	switch encoding {
	case format.Plain: // For strings: length(4), bytes, and so on.
		for ; kind == parquet.ByteArray && count > 0 && err == nil; count-- {
			_, data, err = cutCounted(data)
		}
		if kind == parquet.ByteArray && len(bytes.Trim(data, "\x00")) > 0 { // Some writers pad their pages.
			return errPageSize
		}
	case format.PlainDictionary, format.RLEDictionary: //nolint:staticcheck // Writers still use the old name.
		// bit width(1), runs
		if len(data) == 0 {
			return errPageSize
		}
		return checkRuns(data[1:], int(data[0]), count)
	case format.RLE: // length(4), runs
		if data, _, err = cutCounted(data); err == nil {
			return checkRuns(data, 1, count)
		}
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray: // Varints: block size, miniblocks, count.
		var total uint64
		header := bytes.NewReader(data)
		for i := 0; i < 3 && err == nil; i++ {
			total, err = binary.ReadUvarint(header)
		}
		if total != uint64(count) {
			return errPageSize
		}
	}
	return err
}

func cutCounted(data []byte) (counted, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errPageSize
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// checkRuns refuses runs that stand for many more than count values. Each is
//
//	varint(n<<1), one value in whole bytes    the value n times
//	varint(n<<1 | 1), n*width bytes           n groups of eight values
func checkRuns(runs []byte, width, count int) error {
	const padding = 1 << 12 // Writers fill up their last groups.
	for left := uint64(max(count, 0)) + padding; len(runs) > 0; {
		header, n := binary.Uvarint(runs)
		values, size := header>>1, uint64(width+7)/8
		if n <= 0 || values > left {
			return errPageSize
		}
		if header&1 == 1 {
			values, size = 8*values, values*uint64(width)
		}
		left -= min(values, left)
		runs = runs[min(uint64(n)+size, uint64(len(runs))):]
	}
	return nil
}

// decodeLevels checks and decodes a page's levels. There are none if the highest is 0.
func decodeLevels(runs []byte, count, highest int) ([]byte, error) {
	if highest == 0 {
		return nil, nil
	}
	encoding := parquet.RLE
	encoding.BitWidth = bits.Len(uint(highest))
	if err := checkRuns(runs, encoding.BitWidth, count); err != nil {
		return nil, err
	}
	levels, err := encoding.DecodeLevels(nil, runs)
	if err != nil || count < 0 || len(levels) < count {
		return nil, errPageSize
	}
	return levels[:count], nil
}

// sharedPrefixes is how many bytes the strings of a DELTA_BYTE_ARRAY page take from the ones before
// them, and so do not store. The page starts with those lengths.
func sharedPrefixes(data []byte) (total int, err error) {
	if len(data) == 0 {
		return 0, nil
	}
	lengths, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, data)
	for _, length := range lengths {
		total = min(total+int(max(length, 0)), maxBytes+1)
	}
	return total, err
}
