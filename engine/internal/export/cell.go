package export

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// fieldOf picks the Parquet type for a SQL type. It uses few, so that a column which
// DDL widens between two runs mostly keeps its type. What Parquet's readers cannot
// hold is text: a DECIMAL of over 38 digits, and TIME, which is no time of day.
func fieldOf(name string, t sqltype.Type) columnar.Field {
	f := columnar.Field{Name: name, Type: columnar.Text}
	switch class := t.Class(); {
	case class == sqltype.Unsigned && t.Digits() > 18:
		f.Type = columnar.Uint
	case class.Integral():
		f.Type = columnar.Int
	case class == sqltype.Decimal && t.Precision <= columnar.DecimalDigits:
		f.Type, f.Scale = columnar.Decimal, t.Fraction()
	case class == sqltype.Decimal && t.Precision <= columnar.WideDigits:
		f.Type, f.Scale = columnar.WideDecimal, t.Fraction()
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
	case class == sqltype.Document:
		f.Type = columnar.JSON
	case class == sqltype.Bytes:
		f.Type = columnar.Bytes
	}
	return f
}

// cellWriter adds cells to columns whose types are theirs, or were widened from theirs.
type cellWriter struct {
	scratch  []byte
	unscaled big.Int
}

// write adds nothing, and returns false, for a date that is not in the calendar.
func (w *cellWriter) write(to *columnar.Column, field *columnar.Field, c *value.Column, cell []byte) (fits bool, err error) {
	switch field.Type {
	case columnar.Int, columnar.Uint:
		to.Int(c.Int(cell))
	case columnar.Decimal, columnar.WideDecimal:
		err = w.decimal(to, field, c, cell)
	case columnar.Float:
		w.scratch = binary.LittleEndian.AppendUint32(w.scratch[:0], math.Float32bits(float32(c.Float(cell))))
		to.Fixed(w.scratch)
	case columnar.Double:
		err = w.double(to, c, cell)
	case columnar.Date, columnar.DateTime, columnar.Instant:
		micros, fits := microsOf(c, cell)
		if !fits {
			return false, nil
		}
		if field.Type == columnar.Date {
			micros /= 86400e6
		}
		to.Int(micros)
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

func microsOf(c *value.Column, cell []byte) (micros int64, fits bool) {
	if c.Type == value.Timestamp {
		micros = c.Micros(cell)
		return micros, micros != 0
	}
	date := sqltype.DateOfParts(c.Parts(cell, nil))
	return date.In(time.UTC).UnixMicro(), date.Real()
}

func (w *cellWriter) double(to *columnar.Column, c *value.Column, cell []byte) (err error) {
	var f float64
	if c.Type == value.Float || c.Type == value.Double {
		f = c.Float(cell)
	} else if w.scratch, err = c.AppendJSON(w.scratch[:0], cell, nil); err == nil {
		f, err = strconv.ParseFloat(string(w.scratch), 64)
	}
	w.scratch = binary.LittleEndian.AppendUint64(w.scratch[:0], math.Float64bits(f))
	to.Fixed(w.scratch)
	return err
}

func (w *cellWriter) decimal(to *columnar.Column, field *columnar.Field, c *value.Column, cell []byte) error {
	if err := w.unscale(field.Scale, c, cell); err != nil {
		return err
	}
	if field.Type == columnar.Decimal {
		to.Int(w.unscaled.Int64())
		return nil
	}
	// In two's complement, -n is n-1 with its bits inverted.
	negative := w.unscaled.Sign() < 0
	if negative {
		w.unscaled.Not(&w.unscaled)
	}
	w.scratch = w.unscaled.FillBytes(append(w.scratch[:0], make([]byte, 16)...))
	for i := 0; negative && i < len(w.scratch); i++ {
		w.scratch[i] = ^w.scratch[i]
	}
	to.Fixed(w.scratch)
	return nil
}

// unscale sets w.unscaled to an integer or DECIMAL times 10^scale.
func (w *cellWriter) unscale(scale int, c *value.Column, cell []byte) (err error) {
	if c.Type == value.Decimal && int(c.Scale) == scale {
		if n, fits := c.Fixed(cell); fits {
			w.unscaled.SetInt64(n)
			return nil
		}
	}
	if w.scratch, err = c.AppendJSON(w.scratch[:0], cell, nil); err != nil {
		return err
	}
	whole, fraction, _ := bytes.Cut(w.scratch, []byte("."))
	digits := append(append(whole, fraction...), bytes.Repeat([]byte("0"), scale-len(fraction))...)
	if _, ok := w.unscaled.SetString(string(digits), 10); !ok {
		return fmt.Errorf("%s is not a number", digits)
	}
	return nil
}
