package row_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/row"
)

// checkBatches holds that a Batch reads each row as a Change does, whether it borrows the event's bytes or
// copies them, and wherever it is cut. The events must be sound.
func checkBatches(t testing.TB, events []logged) {
	t.Helper()
	for _, most := range []int{1, 3, 1024} {
		var batch row.Batch
		var want []batchedRow
		flush := func() {
			checkBatch(t, &batch, want)
			batch.Reset()
			want = want[:0]
		}
		var e row.Event
		for _, l := range events {
			// A batch must not take what follows the event for part of it.
			block := append(slices.Clone(l.body), bytes.Repeat([]byte{0xFF}, 16)...)
			check(t, e.Parse(l.eventType, block[:len(l.body)]))
			if most == 3 {
				block = nil
			}
			var rows row.Rows
			var change row.Change
			check(t, rows.Open(&e, l.table))
			for change.Reset(&e, l.table); rows.More(); {
				added, err := batch.Add(&rows, block, most-batch.Len, 1<<20)
				if check(t, err); added == 0 {
					flush()
				}
				for range added {
					if !change.Next() {
						t.Fatalf("the batch has a row that Next has not: %v", change.Err())
					}
					want = append(want, batchedRow{[2]*row.Image{change.Before.Clone(), change.After.Clone()}, change.Size})
				}
			}
		}
		flush()
	}
}

type batchedRow struct {
	images [2]*row.Image
	size   int
}

func checkBatch(t testing.TB, batch *row.Batch, want []batchedRow) {
	t.Helper()
	var change row.Change
	for i := range batch.Runs {
		run := &batch.Runs[i]
		var rows []int32
		for at := run.Start; at < run.End; at++ {
			if rows = append(rows, at); batch.RowSize(run, at) != want[at].size {
				t.Fatalf("a row has %d bytes, want %d", batch.RowSize(run, at), want[at].size)
			}
		}
		for _, side := range []row.Side{row.Before, row.After} {
			table := want[run.Start].images[side].Table()
			printer := table.NewPrinter(nil)
			for _, at := range rows {
				check(t, batch.Seek(&change, run, at))
				wanted := textOrError(want[at].images[side].AppendJSON(nil, nil))
				if got := textOrError(change.Image(side).AppendJSON(nil, nil)); got != wanted || run.Has(side) != want[at].images[side].Exists() {
					t.Fatalf("Seek gives %.200s, want %.200s", got, wanted)
				}
				if !run.Has(side) || !run.AllAsLogged(side) {
					continue
				}
				if got := textOrError(printer.AppendImage(make([]byte, 0, 64*int(at)), batch, run, side, at)); got != wanted {
					t.Fatalf("the printer gives %.200s, want %.200s", got, wanted)
				}
			}
			for column := range table.Columns {
				if run.AsLogged(side, column) {
					// Rows may be asked for in any order: here the later half comes first.
					checkCells(t, batch, run, side, column, rows[len(rows)/2:], want)
					checkCells(t, batch, run, side, column, rows, want)
				}
			}
		}
	}
}

func checkCells(t testing.TB, batch *row.Batch, run *row.Run, side row.Side, column int, rows []int32, want []batchedRow) {
	t.Helper()
	cells := make([]int64, batch.Len)
	overall := batch.Cells(run, side, column, rows, cells)
	for _, at := range rows {
		cell, state := []byte(nil), row.Present
		switch start := cells[at] >> 32; {
		case overall == row.Absent, overall == row.Null && cells[at] == row.NullCell:
			state = overall
		default:
			cell = batch.Data[start : start+int64(uint32(cells[at]))]
		}
		if wantCell, wantState := want[at].images[side].Cell(column); state != wantState || !bytes.Equal(cell, wantCell) {
			t.Fatalf("column %d is %x in state %d, want %x in state %d", column, cell, state, wantCell, wantState)
		}
	}
}

func textOrError(text []byte, err error) string {
	if err != nil {
		return err.Error()
	}
	return string(text)
}
