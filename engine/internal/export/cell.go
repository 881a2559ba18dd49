package export

import (
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// fieldOf picks the Parquet type for a SQL type. It uses few, so that a column which
// DDL widens between two runs mostly keeps its type. What Parquet's readers cannot
// hold is text: a DECIMAL of over 38 digits, and TIME, which is no time of day. So is JSON, which
// polars would read as bytes.
func fieldOf(name string, t sqltype.Type) columnar.Field {
	f := columnar.Field{Name: name, Type: columnar.Text}
	switch class := t.Class(); {
	case class == sqltype.Unsigned && t.Digits() > 18:
		f.Type = columnar.Uint
	case class.Integral():
		f.Type = columnar.Int
	case class == sqltype.Decimal && t.Precision <= columnar.DecimalDigits:
		f.Type, f.Precision, f.Scale = columnar.Decimal, columnar.DecimalDigits, t.Fraction()
	case class == sqltype.Decimal && t.Precision <= columnar.WideDigits:
		f.Type, f.Precision, f.Scale = columnar.WideDecimal, columnar.WideDigits, t.Fraction()
	case t.Kind == sqltype.KindFloat:
		f.Type = columnar.Float
	case t.Kind == sqltype.KindDouble:
		f.Type = columnar.Double
	case t.Kind == sqltype.KindDate:
		f.Type = columnar.Date
	case t.Kind == sqltype.KindDatetime:
		f.Type = columnar.DateTime
	case t.Kind == sqltype.KindTimestamp:
		f.Type = columnar.Instant
	case class == sqltype.Bytes:
		f.Type = columnar.Bytes
	}
	return f
}

// cellWriter adds cells to columns whose types are theirs, or were widened from theirs.
type cellWriter struct{ scratch []byte }

// write adds nothing, and returns false, for a date that is not in the calendar.
func (w *cellWriter) write(to *columnar.Column, field *columnar.Field, c *value.Column, cell []byte) (fits bool, err error) {
	switch field.Type {
	case columnar.Int, columnar.Uint:
		to.Int(c.Int(cell))
	case columnar.Decimal, columnar.WideDecimal:
		err = w.decimal(to, field, c, cell)
	case columnar.Float, columnar.Double:
		err = w.float(to, c, cell)
	case columnar.Date, columnar.DateTime, columnar.Instant:
		if c.Type == value.Timestamp {
			return addDate(to, sqltype.KindTimestamp, c.Micros(cell)), nil
		}
		return addDate(to, sqltype.KindDatetime, sqltype.DateOfParts(c.Parts(cell, nil)).Word()), nil
	default:
		if field.Type == columnar.Bytes && c.Type.IsString() {
			w.scratch, err = c.AppendBytes(w.scratch[:0], cell)
		} else {
			w.scratch, err = sqltype.AppendLossless(w.scratch[:0], c, cell, nil)
		}
		to.Bytes(w.scratch)
	}
	return true, err
}

func (w *cellWriter) float(to *columnar.Column, c *value.Column, cell []byte) (err error) {
	var f float64
	if c.Type == value.Float || c.Type == value.Double {
		f = c.Float(cell)
	} else if w.scratch, err = c.AppendJSON(w.scratch[:0], cell, nil); err == nil {
		f, err = strconv.ParseFloat(string(w.scratch), 64)
	}
	to.Float(f)
	return err
}

// decimal takes an integer too.
func (w *cellWriter) decimal(to *columnar.Column, field *columnar.Field, c *value.Column, cell []byte) (err error) {
	if c.Type == value.Decimal && int(c.Scale) == field.Scale {
		if unscaled, fits := c.Fixed(cell); fits {
			to.Decimal(0, sqltype.SignedInteger(unscaled).Magnitude, unscaled < 0)
			return nil
		}
	}
	if w.scratch, err = c.AppendJSON(w.scratch[:0], cell, nil); err != nil {
		return err
	}
	d, _, err := apd.NewFromString(string(w.scratch))
	if err == nil {
		addDecimal(to, sqltype.Round(d, field.Scale, apd.RoundHalfUp))
	}
	return err
}
