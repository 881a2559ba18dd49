package attach

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// parquetFile is what is kept of a file's footer.
type parquetFile struct {
	listed
	// fields are its columns. Files with the same schema share them.
	fields []*field
	groups []rowGroup
	// sources has, for each column of the table, its field in this file, or else nil and its one value there.
	sources []columnSource
}

type rowGroup struct {
	file *parquetFile
	// first is the number of rows before it in the file.
	first, rows int64
	// chunks has one for each leaf of the schema.
	chunks []chunk
	// from, to and dropped tell which of its rows ?rows and ?totals leave.
	from, to int64
	dropped  []int32
}

// chunk is the pages of one leaf in one row group.
type chunk struct {
	offset, size int64
	// values is how many its pages hold.
	values int64
	// least and most bound its values as they are stored, if it is bounded.
	least, most int64
	codec       format.CompressionCodec
	bounded     bool
}

// field is a node of the schema.
type field struct {
	name     string
	children []*field
	// Its leaves are the count from firstLeaf on.
	firstLeaf, leaves int
	levels
	repeated bool
	logical  format.LogicalTypeValue
	// storage and scalar are those of a leaf.
	storage
	scalar scalar
}

// levels are the highest that a field's values can have.
type levels struct{ repetition, definition int }

// storage is a physical type, and its length if that is fixed.
type storage struct {
	kind   parquet.Kind
	length int
}

func (s storage) isBytes() bool {
	return s.kind == parquet.ByteArray || s.kind == parquet.FixedLenByteArray || s.kind == parquet.Int96
}

func (f *field) flat() bool { return f.children == nil && !f.repeated }

// newField also writes to signature all that tells the field from another.
func newField(c *parquet.Column, firstLeaf int, signature *strings.Builder) *field {
	f := &field{
		name: strings.Clone(c.Name()), firstLeaf: firstLeaf, levels: levels{c.MaxRepetitionLevel(), c.MaxDefinitionLevel()},
		repeated: c.Repeated(), logical: logicalType(c.Type()),
	}
	if c.Leaf() {
		f.leaves, f.storage, f.scalar = 1, storage{c.Type().Kind(), c.Type().Length()}, scalarOf(c.Type())
	}
	fmt.Fprintf(signature, "%q %v %v %v %d;", f.name, f.levels, f.storage, c.Type(), len(c.Columns()))
	for _, child := range c.Columns() {
		f.children = append(f.children, newField(child, firstLeaf+f.leaves, signature))
		f.leaves += f.children[len(f.children)-1].leaves
	}
	return f
}

func (f *field) allLeaves() (leaves []*field) {
	if f.children == nil {
		return []*field{f}
	}
	for _, child := range f.children {
		leaves = append(leaves, child.allLeaves()...)
	}
	return leaves
}

// schemas lets files share their fields. It is safe for concurrent use.
type schemas struct {
	mu    sync.Mutex
	known map[string]*field
}

func (s *schemas) rootOf(m *meter, file *parquet.File) (*field, error) {
	const fieldCost = 512
	var signature strings.Builder
	root := newField(file.Root(), 0, &signature)
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.known[signature.String()]; known != nil {
		return known, nil
	}
	s.known[signature.String()] = root
	return root, m.take(root.leaves * fieldCost)
}

// readFooter keeps the memory for what it returns.
func readFooter(m *meter, from listed, known *schemas) (_ *parquetFile, err error) {
	defer fault.CatchBadInput(&err, damagedAs("Parquet"))
	var reader contentReader
	defer reader.use(from.content).close()
	memory := scratch{meter: m}
	defer memory.release()
	if err := checkFooter(&reader, &memory); err != nil {
		return nil, damaged("Parquet", err)
	}
	opened, err := parquet.OpenFile(&reader, from.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged("Parquet", err)
	}
	root, err := known.rootOf(m, opened)
	if err != nil {
		return nil, err
	}
	file, leaves, rows, stored := &parquetFile{listed: from, fields: root.children}, root.allLeaves(), int64(0), int64(0)
	for _, group := range opened.Metadata().RowGroups {
		if group.NumRows == 0 { // Its columns may have no place in the file.
			continue
		}
		if group.NumRows < 0 || group.NumRows > math.MaxInt32 || len(group.Columns) != len(leaves) {
			return nil, damaged("Parquet", errors.New("a row group does not fit its schema"))
		}
		g := rowGroup{file: file, first: rows, rows: group.NumRows, to: group.NumRows, chunks: make([]chunk, len(leaves))}
		for i, leaf := range leaves {
			c := chunkOf(&group.Columns[i].MetaData, leaf.kind)
			// Columns that overlap could make a small file endless.
			if stored += c.size; c.offset < 0 || c.size < 0 || c.size > from.size-c.offset || stored > from.size {
				return nil, damaged("Parquet", errors.New("a column lies outside the file, or over another"))
			}
			if leaf.repetition == 0 && c.values != g.rows {
				return nil, damaged("Parquet", errRowCount)
			}
			g.chunks[i] = c
		}
		file.groups, rows = append(file.groups, g), rows+g.rows
	}
	if rows != opened.NumRows() {
		return nil, damaged("Parquet", fmt.Errorf("it has %d of its %d rows", rows, opened.NumRows()))
	}
	const chunkCost = 64
	return file, m.take(len(file.groups) * (len(leaves) + 2) * chunkCost)
}

var errRowCount = errors.New("a column does not have a value for each row")

func chunkOf(column *format.ColumnMetaData, kind parquet.Kind) chunk {
	c := chunk{offset: column.DataPageOffset, size: column.TotalCompressedSize, values: column.NumValues, codec: column.Codec}
	if column.DictionaryPageOffset != 0 {
		c.offset = column.DictionaryPageOffset
	}
	least, most := column.Statistics.MinValue, column.Statistics.MaxValue
	switch {
	case len(least) == 4 && len(most) == 4 && (kind == parquet.Int32 || kind == parquet.Float):
		c.least, c.most, c.bounded = int64(int32(binary.LittleEndian.Uint32(least))), int64(int32(binary.LittleEndian.Uint32(most))), true
	case len(least) == 8 && len(most) == 8 && (kind == parquet.Int64 || kind == parquet.Double):
		c.least, c.most, c.bounded = int64(binary.LittleEndian.Uint64(least)), int64(binary.LittleEndian.Uint64(most)), true
	}
	return c
}
