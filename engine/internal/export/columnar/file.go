package columnar

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Magic starts a file. The Data of its row groups follows, and then the Footer.
const Magic = "PAR1"

// File remembers what a file's footer has to say.
type File struct {
	Fields []Field
	groups []Encoded
}

// Add notes the file's next row group. It does not keep the Data.
func (f *File) Add(group Encoded) {
	group.Data = nil
	f.groups = append(f.groups, group)
}

// Footer returns the bytes that end the file.
func (f *File) Footer() ([]byte, error) {
	meta := format.FileMetaData{
		Version: 2, CreatedBy: "binlogsql version 1.0.0",
		Schema: []format.SchemaElement{{Name: "changes", NumChildren: thrift.New(int32(len(f.Fields)))}},
	}
	for i := range f.Fields {
		meta.Schema = append(meta.Schema, f.Fields[i].element())
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	offset := int64(len(Magic))
	for number, g := range f.groups {
		group := format.RowGroup{NumRows: g.rows, FileOffset: offset, Ordinal: int16(number), Columns: make([]format.ColumnChunk, len(g.chunks))}
		for i := range g.chunks {
			c, field := &g.chunks[i], &f.Fields[i]
			column := format.ColumnMetaData{
				Type: meta.Schema[1+i].Type.V, PathInSchema: []string{field.Name}, Codec: format.Snappy, NumValues: g.rows,
				Encoding:              []format.Encoding{format.Plain, format.RLE},
				TotalUncompressedSize: c.inflated, TotalCompressedSize: c.size,
				DataPageOffset: offset + c.dictionarySize, Statistics: c.statistics(field.Type),
			}
			if c.dictionarySize > 0 {
				column.DictionaryPageOffset, column.Encoding = offset, append(column.Encoding, format.RLEDictionary)
			} else if c.min <= c.max {
				column.Encoding = append(column.Encoding, format.DeltaBinaryPacked)
			}
			group.Columns[i].MetaData = column
			group.TotalByteSize += c.inflated
			group.TotalCompressedSize += c.size
			offset += c.size
		}
		meta.RowGroups, meta.NumRows = append(meta.RowGroups, group), meta.NumRows+g.rows
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	return append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), Magic...), err
}
