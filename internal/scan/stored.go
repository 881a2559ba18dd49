package scan

import (
	"context"

	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Stored is a table whose rows are in blocks: an attached sheet or a temporary table.
type Stored struct {
	TableName    string
	TableColumns []Column
	// Rows have all the columns. Whoever made their store closes it.
	Rows spill.Table
}

func (t *Stored) Name() string      { return t.TableName }
func (t *Stored) Columns() []Column { return t.TableColumns }
func (t *Stored) RowCount() int64   { return t.Rows.Len() }

func (t *Stored) Outline(context.Context, Request) (Outline, error) {
	return Outline{Rows: t.Rows.Len(), Repeatable: true}, nil
}

func (t *Stored) Open(_ context.Context, request Request) (Scan, error) {
	return &storedScan{blocks: t.Rows.Blocks, fields: request.Fields}, nil
}

// blocksInPart makes a part large enough to be worth handing to a worker.
const blocksInPart = 8

type storedScan struct {
	Plain
	blocks []*spill.Block
	fields []Field
}

func (s *storedScan) Parts() int { return (len(s.blocks) + blocksInPart - 1) / blocksInPart }

func (s *storedScan) NewReader() Reader { return &storedReader{scan: s} }

type storedReader struct {
	scan   *storedScan
	blocks spill.Reader
}

func (r *storedReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	var stored *vector.Batch
	batch := vector.Batch{Load: func(field int, _ []int32) (*vector.Vector, error) { return stored.Column(r.scan.fields[field].Column) }}
	blocks := r.scan.blocks[part*blocksInPart:]
	for _, block := range blocks[:min(len(blocks), blocksInPart)] {
		var err error
		if stored, err = r.blocks.Read(block); err != nil {
			return err
		}
		batch.Reset(stored.Size)
		if err := yield(&batch); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *storedReader) Close() {}
