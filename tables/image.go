package tables

import (
	"bytes"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

type imageFunc func(r *Reader) *row.Image

func imageBefore(r *Reader) *row.Image { return &r.change.Before }
func imageAfter(r *Reader) *row.Image  { return &r.change.After }

var (
	rowBefore = imageColumn("row_before", imageBefore, "The row before an update or delete, by column name; a column that was not logged is absent")
	rowAfter  = imageColumn("row_after", imageAfter, "The row after an insert or update, by column name; a column that was not logged is absent")
)

func imageColumn(name string, image imageFunc, comment string) *Column {
	appendJSON := func(r *Reader, dst []byte) []byte {
		m := image(r)
		if !m.Exists() {
			return dst
		}
		r.checkImage(r.columns(), m)
		text, err := m.AppendJSON(dst, r.scan.zone)
		if err != nil {
			r.fail(err)
			return dst
		}
		return text
	}
	return &Column{
		Name: name, Type: types.JSON, Nullable: true, Comment: comment, Scope: PerRow, Named: true, image: image,
		Value: func(r *Reader) any { return r.json(appendJSON(r, r.scratch[:0]), nil) }, AppendJSON: appendJSON,
	}
}

// json makes an engine value of text that was appended to r.scratch. No text is NULL.
func (r *Reader) json(text []byte, err error) any {
	if r.scratch = text; err != nil || len(text) == 0 {
		r.fail(err)
		return nil
	}
	return sqltype.JSON(bytes.Clone(text))
}
