package attach

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

var errPageSize = errors.New("a page does not hold what its header says")

// values are those of a page or a dictionary, without the NULLs.
type values struct {
	// A word is an integer, the bits of a float, or a reference to bytes of data, as in a vector.
	words []int64
	data  []byte
	// ascii tells that data needs no check to be text.
	ascii bool

	// The rest is room that is used again.
	packed, unpacked, decoded []byte
	narrow                    []int32
	offsets                   []uint32
	memory                    scratch
}

func (v *values) at(place int, s storage) sqltype.Value {
	if s.isBytes() {
		return sqltype.BytesValue((&vector.Vector{Data: v.data}).Bytes(v.words[place]))
	}
	return sqltype.WordValue(v.words[place])
}

// decode reads count values.
func (v *values) decode(from []byte, count int, id format.Encoding, s storage) (err error) {
	if v.words, v.data = v.words[:0], nil; count == 0 {
		return nil
	}
	if err := v.checkCounts(from, count, id); err != nil {
		return err
	}
	switch codec := parquet.LookupEncoding(id); s.kind {
	case parquet.Int64:
		v.words, err = codec.DecodeInt64(v.words, from)
	case parquet.Double:
		var doubles []float64
		doubles, err = codec.DecodeDouble(reinterpret[float64](v.words), from)
		v.words = reinterpret[int64](doubles)
	case parquet.Int32:
		// DuckDB writes the deltas of unsigned integers in more than 32 bits, which parquet-go's DecodeInt32 refuses.
		if id == format.DeltaBinaryPacked {
			v.words, err = codec.DecodeInt64(v.words, from)
			for i, word := range v.words {
				v.words[i] = int64(int32(word))
			}
			break
		}
		v.narrow, err = codec.DecodeInt32(v.narrow[:0], from)
		v.widen()
	case parquet.Float:
		var floats []float32
		floats, err = codec.DecodeFloat(reinterpret[float32](v.narrow[:0]), from)
		v.narrow = reinterpret[int32](floats)
		v.widen()
	case parquet.Boolean:
		err = v.decodeBooleans(codec, from, count)
	case parquet.ByteArray:
		err = v.decodeStrings(codec, from, count)
	default:
		err = v.decodeFixed(codec, from, count, s)
	}
	if v.ascii = isASCII(v.data); err == nil && len(v.words) < count {
		return errPageSize
	}
	return err
}

// reinterpret views a slice as one of another type of the same size.
func reinterpret[To, From int32 | int64 | float32 | float64](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), cap(s))[:len(s)]
}

func (v *values) widen() {
	v.words = resized(v.words, len(v.narrow))
	for i, n := range v.narrow {
		v.words[i] = int64(n)
	}
}

func (v *values) decodeBooleans(codec encoding.Encoding, from []byte, count int) (err error) {
	if codec.Encoding() == format.RLE { // length(4), runs
		runs, _, err := cutCounted(from)
		if err == nil {
			v.decoded, err = decodeLevels(v.decoded, runs, count, 1)
		}
		for _, b := range v.decoded {
			v.words = append(v.words, int64(b&1))
		}
		return err
	}
	v.decoded, err = codec.DecodeBoolean(v.decoded[:0], from)
	for i := range min(count, 8*len(v.decoded)) {
		v.words = append(v.words, int64(v.decoded[i/8]>>(i%8)&1))
	}
	return err
}

func (v *values) decodeStrings(codec encoding.Encoding, from []byte, count int) (err error) {
	if codec.Encoding() != format.Plain {
		v.decoded, v.offsets, err = codec.DecodeByteArray(v.decoded[:0], from, v.offsets[:0])
		for i := 1; i < len(v.offsets) && err == nil; i++ {
			v.words = append(v.words, vector.Reference(int(v.offsets[i-1]), int(v.offsets[i])))
		}
		v.data = v.decoded
		return err
	}
	// length(4), bytes, and so on. They are left where they are.
	v.words, v.data = resized(v.words, count), from
	rest := from
	for i := range v.words {
		var text []byte
		if text, rest, err = cutCounted(rest); err != nil {
			return err
		}
		end := len(from) - len(rest)
		v.words[i] = vector.Reference(end-len(text), end)
	}
	if len(bytes.Trim(rest, "\x00")) > 0 { // Some writers pad their pages.
		return errPageSize
	}
	return nil
}

func (v *values) decodeFixed(codec encoding.Encoding, from []byte, count int, s storage) (err error) {
	if s.kind == parquet.Int96 {
		s.length = 12
	}
	v.decoded, err = codec.DecodeFixedLenByteArray(v.decoded[:0], from, s.length)
	for i := 0; i < count && (i+1)*s.length <= len(v.decoded); i++ {
		v.words = append(v.words, vector.Reference(i*s.length, (i+1)*s.length))
	}
	v.data = v.decoded
	return err
}

func isASCII(text []byte) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64(text)
	}
	for _, b := range text {
		all |= uint64(b)
	}
	return all&0x8080808080808080 == 0
}

// checkCounts holds the count within delta-encoded values to that from their header, and reserves what shared prefixes take.
func (v *values) checkCounts(from []byte, count int, id format.Encoding) (err error) {
	if id != format.DeltaBinaryPacked && id != format.DeltaLengthByteArray && id != format.DeltaByteArray {
		return nil
	}
	// Varints: block size, miniblocks, count.
	var total uint64
	header := bytes.NewReader(from)
	for i := 0; i < 3 && err == nil; i++ {
		total, err = binary.ReadUvarint(header)
	}
	if err != nil || total != uint64(count) {
		return errPageSize
	}
	if id != format.DeltaByteArray {
		return nil
	}
	// The page starts with how many bytes each string takes from the one before it, and so does not store.
	v.narrow, err = parquet.DeltaBinaryPacked.DecodeInt32(v.narrow[:0], from)
	shared := 0
	for _, length := range v.narrow {
		shared += int(max(length, 0))
	}
	if err == nil && shared > math.MaxInt32 { // A reference reaches no further.
		err = errPageSize
	}
	return errors.Join(err, v.memory.grow(shared))
}

// decodeIndexes reads count places in a dictionary: bit width(1), runs.
func decodeIndexes(dst []int32, from []byte, count, entries int) (_ []int32, err error) {
	if count == 0 {
		return dst[:0], nil
	}
	if len(from) == 0 || checkRuns(from[1:], int(from[0]), count) != nil {
		return nil, errPageSize
	}
	if from[0] == 0 { // All are 0.
		dst = resized(dst, count)
		clear(dst)
	} else if dst, err = parquet.RLEDictionary.DecodeInt32(dst[:0], from); err != nil || len(dst) < count {
		return nil, errPageSize
	}
	var greatest uint32
	for _, index := range dst[:count] {
		greatest = max(greatest, uint32(index))
	}
	if int(greatest) >= entries {
		return nil, errPageSize
	}
	return dst[:count], nil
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
func decodeLevels(dst, runs []byte, count, highest int) ([]byte, error) {
	if highest == 0 {
		return nil, nil
	}
	codec := parquet.RLE
	codec.BitWidth = bits.Len(uint(highest))
	if err := checkRuns(runs, codec.BitWidth, count); err != nil {
		return nil, err
	}
	levels, err := codec.DecodeLevels(dst[:0], runs)
	if err != nil || count < 0 || len(levels) < count {
		return nil, errPageSize
	}
	return levels[:count], nil
}
