package sqltext

import (
	"strconv"
	"time"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// ValueWriter appends a literal that stores a value in a column. It expects the time zone UTC.
type ValueWriter func(dst []byte, v sqltype.Value) []byte

// NewValueWriter takes values of the type sqltype.Of(c).
func NewValueWriter(c *value.Column) ValueWriter {
	write := presentWriter(c)
	return func(dst []byte, v sqltype.Value) []byte {
		if v.IsNull() {
			return append(dst, "NULL"...)
		}
		return write(dst, v)
	}
}

func presentWriter(c *value.Column) ValueWriter {
	t := sqltype.Of(c)
	show := t.Printer(time.UTC)
	quoted := func(dst []byte, v sqltype.Value) []byte { return append(show(append(dst, '\''), v), '\'') }
	switch class := t.Class(); {
	case class == sqltype.Bytes:
		return func(dst []byte, v sqltype.Value) []byte { return appendHex(dst, []byte(v.Text)) }
	case class == sqltype.Document:
		return func(dst []byte, v sqltype.Value) []byte { return appendPrintedDocument(dst, v.Text) }
	case t.Textual():
		return func(dst []byte, v sqltype.Value) []byte {
			if irregular, is := v.Irregular(); is {
				return appendHex(dst, []byte(irregular.Bytes))
			}
			return AppendString(dst, []byte(v.Text))
		}
	case class == sqltype.Double:
		return func(dst []byte, v sqltype.Value) []byte { return appendDouble(dst, v.Double()) }
	case class == sqltype.Datetime, class == sqltype.Time, class.Labelled() && hasPlainLabels(c):
		return quoted
	case class.Labelled(), t.Kind == sqltype.KindBit:
		return func(dst []byte, v sqltype.Value) []byte { return strconv.AppendUint(dst, uint64(v.Word), 10) }
	}
	return ValueWriter(show)
}
