package attach

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// loadWorkbook names a table after each sheet. The workbook's own name goes to
// its one sheet of data, if there is no doubt which that is: beside it, a sheet
// with a single column is notes, and is left out if it makes no table.
func (l *loader) loadWorkbook(name, path string) ([]scan.Table, error) {
	file, err := openContent(l.ctx, l.Store, path, nil)
	if err != nil {
		return nil, err
	}
	sheets, err := readWorkbook(l.meter, file, l.opts.sheet)
	if err != nil {
		return nil, err
	}
	for _, block := range file.blocks {
		block.Free()
	}
	if l.opts.sheet != "" {
		table, err := l.store(name, sheets[0])
		return []scan.Table{table}, err
	}
	data := slices.DeleteFunc(slices.Clone(sheets), func(s *worksheet) bool { return singleColumn(s.rows) })
	if len(data) == 0 {
		data = sheets
	}
	var tables []scan.Table
	for _, s := range sheets {
		isData, own := slices.Contains(data, s), *l
		if !isData {
			own.opts = options{}
		}
		switch table, err := own.store(name+"_"+identifier(s.name), s); {
		case err == nil && isData && len(data) == 1:
			whole := *table
			whole.TableName = name
			tables = append(slices.Insert(tables, 0, scan.Table(&whole)), table)
		case err == nil:
			tables = append(tables, table)
		case isData && len(data) > 1:
			return nil, fmt.Errorf("sheet %q: %w (with sheet=NAME, options apply to that sheet alone)", s.name, err)
		case isData:
			return nil, fmt.Errorf("sheet %q: %w", s.name, err)
		}
	}
	return tables, nil
}

// store turns a sheet's cells into values, in blocks that the budget can spill.
func (l *loader) store(name string, s *worksheet) (*scan.Stored, error) {
	read := func(int) (*grid, error) { return &grid{rows: s.rows, memory: scratch{meter: l.meter}}, nil }
	n, err := (&report{loader: l, pieces: 1, read: read, sheet: s.name, native: true, formulas: s.formulas}).inspect()
	if err != nil {
		return nil, err
	}
	columns, err := n.inferColumns()
	if err != nil {
		return nil, err
	}
	t := &scan.Stored{TableName: name, TableColumns: describe(columns)}
	types := make([]sqltype.Type, len(columns))
	for i, c := range t.TableColumns {
		types[i] = c.Type
	}
	buffer, values, writer := vector.NewBuffer(types), make([]sqltype.Value, len(types)), spill.Writer{Store: l.Store}
	// A batch is in the buffer, and twice more while it is encoded.
	copies := scratch{meter: l.meter}
	defer copies.release()
	for place := range s.rows {
		if n.kept[0].has(int32(place)) {
			for i := range columns {
				values[i] = columns[i].value(&s.rows[place])
			}
			buffer.AppendRow(values)
		}
		if !buffer.Full() && place < len(s.rows)-1 {
			continue
		}
		if err := cmp.Or(l.ctx.Err(), copies.resize(3*int(buffer.Size()))); err != nil {
			return nil, err
		}
		blocks, err := writer.Write(nil, buffer.Columns, vector.All(buffer.Len()))
		if err != nil {
			return nil, err
		}
		t.Rows.Append(blocks...)
		buffer.Reset()
	}
	return t, nil
}
