package schema

import (
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

var errOlderRows = errors.New("the place that the dump records is outside these logs, and their rows all lie well below its first bound, " +
	"as if older partitions have been dropped since")

// witness holds the first row of each partition id and epoch against the layouts that come from dumps.
func (t *Timeline) witness(f *family) {
	// Rows far below the first bound are what an archive partition holds, too. They tell
	// against a dump only if logs are known to be missing before it.
	logsMissing := t.input.After != nil && t.input.After.File != "" && !t.afterShown
	for way := range 2 {
		type question struct {
			layout *partitions.Layout
			id     int32
		}
		asked := map[question]bool{}
		confirmed, doubted := map[*origin]bool{}, map[*origin]bool{}
		for _, v := range f.versions {
			b := v.layouts[way]
			if way == backward && v.layouts[forward].get() != nil {
				continue
			}
			for _, use := range v.uses {
				l := b.get()
				// A definition that is known to belong needs rows only to place dropped partitions.
				if l == nil || b.origin.shown && l.Unplaced() == 0 || !l.Checkable() || use.Partition < 0 || asked[question{l, use.Partition}] {
					continue
				}
				verdict, err := v.weigh(l, use)
				asked[question{l, use.Partition}] = true
				confirmed[b.origin] = confirmed[b.origin] || verdict == partitions.Confirms
				doubted[b.origin] = doubted[b.origin] || verdict == partitions.Doubts && way == backward && logsMissing
				if err != nil {
					b.origin.refuted = b.origin.refute(err)
				}
			}
		}
		for o, doubt := range doubted {
			if doubt && !confirmed[o] {
				o.refuted = o.refute(errOlderRows)
			}
		}
	}
	for _, v := range f.versions {
		for _, b := range v.layouts {
			if l := b.get(); l != nil {
				l.Settle()
			}
		}
	}
}

func (v *version) weigh(l *partitions.Layout, use Use) (partitions.Verdict, error) {
	d := v.describe(use.Table)
	if d.from == "" || use.FirstRow == nil {
		return partitions.Silent, nil
	}
	image, err := use.FirstRow()
	if err != nil {
		return partitions.Silent, fmt.Errorf("a row to check it with cannot be read: %w", err)
	}
	verdict := l.Witness(int(use.Partition), func(column string) partitions.Cell { return cell(d.table, image, column) })
	if verdict == partitions.Refutes {
		return verdict, fmt.Errorf("by its bounds, a row logged with partition id %d belongs elsewhere", use.Partition)
	}
	return verdict, nil
}

func cell(table *row.Table, image *row.Image, name string) partitions.Cell {
	i := table.Index(name)
	if i < 0 || image == nil {
		return partitions.Cell{}
	}
	bytes, state := image.Cell(i)
	column := &table.Columns[i]
	if state == row.Null {
		return partitions.Cell{Type: partitions.NullCell}
	}
	if state != row.Present || column.Uncertain(bytes) {
		return partitions.Cell{}
	}
	text, err := column.AppendText(nil, bytes, nil)
	c := partitions.Cell{Text: string(text)}
	switch {
	case err != nil:
	case column.Type.IsInteger(), column.Type == value.Year:
		c.Type = partitions.IntegerCell
	case column.Type == value.Date, column.Type == value.DateTime, column.Type == value.Timestamp:
		c.Type = partitions.TimeCell
	case column.Type.IsString():
		c.Type = partitions.TextCell
	}
	return c
}
