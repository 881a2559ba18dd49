package columnar

import (
	"encoding/binary"
	"encoding/json"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Magic starts a file. The Data of its row groups follows, and then the Footer.
const Magic = "PAR1"

const (
	// createdBy has the form that readers expect. Its number is that of the export's format.
	createdBy         = "binlogsql version 2.0.0"
	createdByVersion1 = "binlogsql version 1.0.0"
)

// File remembers what a file's footer has to say.
type File struct {
	Fields []Field
	// Hidden has the indexes of the fields that the footer leaves out, so that no reader sees them.
	Hidden map[int]bool
	groups []Encoded
}

// Add notes the file's next row group. It does not keep the Data.
func (f *File) Add(group Encoded) {
	group.Data = nil
	f.groups = append(f.groups, group)
}

// Footer returns the bytes that end the file.
func (f *File) Footer() ([]byte, error) {
	var shown []Field
	for i, field := range f.Fields {
		if !f.Hidden[i] {
			shown = append(shown, field)
		}
	}
	groups, offset := make([]format.RowGroup, len(f.groups)), int64(len(Magic))
	for number, g := range f.groups {
		groups[number] = format.RowGroup{NumRows: g.rows, Columns: make([]format.ColumnChunk, 0, len(shown))}
		for i := range g.chunks {
			if !f.Hidden[i] {
				addColumn(&groups[number], g.chunks[i].metadata(&f.Fields[i], g.rows), offset)
			}
			offset += g.chunks[i].size
		}
	}
	return footer(shown, groups)
}

// metadata has offsets that count from the start of the chunk.
func (c *chunk) metadata(field *Field, rows int64) format.ColumnMetaData {
	column := format.ColumnMetaData{
		Type: field.physicalType(), PathInSchema: []string{field.Name}, Codec: format.Snappy, NumValues: rows,
		Encoding:              []format.Encoding{format.Plain, format.RLE},
		TotalUncompressedSize: c.inflated, TotalCompressedSize: c.size,
		DataPageOffset: c.dictionarySize, Statistics: c.statistics(field.Type),
	}
	if c.dictionarySize > 0 {
		column.Encoding = append(column.Encoding, format.RLEDictionary)
	} else if c.min <= c.max {
		column.Encoding = append(column.Encoding, format.DeltaBinaryPacked)
	}
	return column
}

// addColumn takes a chunk whose offsets count from its start, and where in the file that is.
func addColumn(group *format.RowGroup, column format.ColumnMetaData, offset int64) {
	if len(group.Columns) == 0 {
		group.FileOffset = offset
	}
	if column.DataPageOffset > 0 {
		column.DictionaryPageOffset = offset
	}
	column.DataPageOffset += offset
	group.Columns = append(group.Columns, format.ColumnChunk{MetaData: column})
	group.TotalByteSize += column.TotalUncompressedSize
	group.TotalCompressedSize += column.TotalCompressedSize
}

func footer(fields []Field, groups []format.RowGroup) ([]byte, error) {
	forPandas, err := pandasMetadata(fields)
	if err != nil {
		return nil, err
	}
	meta := format.FileMetaData{
		Version: 2, CreatedBy: createdBy, RowGroups: groups, KeyValueMetadata: []format.KeyValue{{Key: "pandas", Value: string(forPandas)}},
		Schema: []format.SchemaElement{{Name: "changes", NumChildren: thrift.New(int32(len(fields)))}},
	}
	for i := range fields {
		meta.Schema = append(meta.Schema, fields[i].element())
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	for i := range groups {
		groups[i].Ordinal = int16(i)
		meta.NumRows += groups[i].NumRows
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	return append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), Magic...), err
}

// pandasMetadata asks pandas for its integer types that can hold a NULL. Without it, pandas reads
// a column that has one as floating point, and so rounds the numbers past 2^53.
func pandasMetadata(fields []Field) ([]byte, error) {
	type column struct {
		Name       string    `json:"name"`
		FieldName  string    `json:"field_name"`
		PandasType string    `json:"pandas_type"`
		NumpyType  string    `json:"numpy_type"`
		Metadata   *struct{} `json:"metadata"`
	}
	columns := []column{}
	for _, f := range fields {
		switch f.Type {
		case Int:
			columns = append(columns, column{f.Name, f.Name, "int64", "Int64", nil})
		case Uint:
			columns = append(columns, column{f.Name, f.Name, "uint64", "UInt64", nil})
		}
	}
	return json.Marshal(map[string][]column{"columns": columns, "index_columns": {}, "column_indexes": {}})
}
