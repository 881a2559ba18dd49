package logtable

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

var (
	rowBefore = imageColumn("row_before", row.Before, "The row before an update or delete, by column name; a column that was not logged is absent")
	rowAfter  = imageColumn("row_after", row.After, "The row after an insert or update, by column name; a column that was not logged is absent")
)

func imageColumn(name string, side row.Side, comment string) *Column {
	return Column{
		Name: name, Type: sqltype.JSON, Nullable: true, Comment: comment, wants: decoder.WantColumns | decoder.WantDecimals, hasMembers: true, isImage: true,
	}.perRow(func(r *ChangeReader, field scan.Field) loader {
		switch {
		case startsWithName(field.Path):
			return imageMember(r, side, field)
		case len(field.Path) > 0:
			return within(wholeImage(r, side), field)
		}
		return wholeImage(r, side)
	})
}

func wholeImage(r *ChangeReader, side row.Side) loader {
	appendImage := func(dst []byte, s *stream, change *row.Change) ([]byte, error) {
		r.checkImage(r.columnsOf(s), change.Image(side))
		return change.Image(side).AppendJSON(dst, r.zone)
	}
	return func(v *vector.Vector, rows []int32) (err error) {
		for run, rows := range r.runs(rows) {
			switch {
			case !run.Has(side):
				setNull(v, rows)
			case run.AllAsLogged(side):
				err = r.printImages(v, run, side, rows)
			default:
				err = r.fromChanges(v, run, rows, appendImage)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func (r *ChangeReader) printImages(v *vector.Vector, run *row.Run, side row.Side, rows []int32) error {
	s := r.columnsOf(r.streamOf(rows[0]))
	if s.printers[side] == nil {
		s.printers[side] = s.Table.NewPrinter(r.zone)
	}
	p := s.printers[side]
	for _, at := range rows {
		longer, err := p.AppendImage(v.Data, &r.rows, run, side, at)
		if err != nil {
			return r.Fault(at, err)
		}
		v.SetAppended(at, longer)
	}
	for _, i := range s.doubtful {
		if p.Uncertain(i) {
			r.warnOfDoubt(s, i)
		}
	}
	return nil
}

// within follows a field's path in the text that another loader gives.
func within(load loader, field scan.Field) loader {
	var whole vector.Vector
	var room []byte
	return func(v *vector.Vector, rows []int32) error {
		whole.Reset(len(v.Words), true)
		if err := load(&whole, rows); err != nil {
			return err
		}
		for _, at := range rows {
			setWithin(v, at, append(v.Data, whole.Value(at).Text...), field.Path, field.Unquoted, &room)
		}
		return nil
	}
}
