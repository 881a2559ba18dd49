package attach

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// What the parts of Parquet's metadata take once parquet-go has decoded them.
const (
	// thriftItemCost is for a struct in a list, of which a column's is the largest.
	thriftItemCost   = 640
	thriftNestedCost = 256
	thriftScalarCost = 16
)

// thriftReader reads from bytes. Without Discard, the decoder would lose its place in them.
type thriftReader interface {
	thrift.Reader
	Discard(bytes int) (int, error)
}

// weighedThrift reserves memory for each list and struct before the decoder allocates it.
type weighedThrift struct {
	thriftReader
	memory *scratch
	length int
}

func (w weighedThrift) ReadList() (thrift.List, error) {
	list, err := w.thriftReader.ReadList()
	if err != nil {
		return list, err
	}
	cost := thriftScalarCost
	if list.Type == thrift.STRUCT || list.Type == thrift.LIST {
		cost = thriftItemCost
	}
	// The walk fails on a list that is longer than its bytes, and that is damage and no want of memory.
	return list, w.memory.grow(cost * min(max(int(list.Size), 0), w.length))
}

func (w weighedThrift) ReadField() (thrift.Field, error) {
	field, err := w.thriftReader.ReadField()
	if err == nil && field.Type == thrift.STRUCT {
		err = w.memory.grow(thriftNestedCost)
	}
	return field, err
}

// walkThrift goes through the struct at the start of data, and fails unless it is whole and fits in memory.
func walkThrift(data []byte, memory *scratch) (length int, err error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err = thrift.NewDecoder(weighedThrift{reader.(thriftReader), memory, len(data)}).Decode(new(struct{}))
	return reader.BytesRead(), err
}

var errNoFooter = errors.New("it does not end as one")

// checkFooter walks the metadata. A file ends with
//
//	footer  length(4)  "PAR1"
func checkFooter(file *contentReader, memory *scratch) error {
	end := file.content.size - 8
	if end < 0 {
		return errNoFooter
	}
	tail, err := file.read(nil, end, 8)
	if err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	if string(tail[4:]) != "PAR1" || length > end {
		return errNoFooter
	}
	// parquet-go copies the footer twice.
	if err := memory.grow(3 * int(length)); err != nil {
		return err
	}
	footer, err := file.read(nil, end-length, int(length))
	if err == nil {
		_, err = walkThrift(footer, memory)
	}
	return err
}
