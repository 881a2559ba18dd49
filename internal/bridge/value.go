package bridge

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// SQLValue is a value as go-mysql-server holds one of SQLType(t). It shares no memory with v.
//
// A TIMESTAMP is what the zone's clocks show. A day that is not in the calendar, such as 2020-00-15,
// stays a sqltype.Date, so that a function fails on it instead of moving the day.
func SQLValue(t sqltype.Type, v sqltype.Value, zone *time.Location) any {
	if v.IsNull() {
		return nil
	}
	switch t.Class() {
	case sqltype.Signed, sqltype.Unsigned:
		return sqlInteger(t, v.Word)
	case sqltype.Decimal:
		return sqltype.Round(t.Decimal(v), int(t.Scale), apd.RoundHalfUp)
	case sqltype.Double:
		if t.Kind == sqltype.KindFloat {
			return float32(v.Double())
		}
		return v.Double()
	case sqltype.Enum:
		return uint16(v.Word)
	case sqltype.Set:
		return uint64(v.Word)
	case sqltype.Datetime:
		return sqlDate(t.Date(v, zone))
	case sqltype.Time:
		return types.Timespan(v.Word)
	case sqltype.Document:
		return document(strings.Clone(v.Text))
	case sqltype.Bytes:
		return []byte(v.Text)
	}
	return strings.Clone(v.Shown())
}

func sqlInteger(t sqltype.Type, n int64) any {
	switch t.Kind {
	case sqltype.KindYear:
		return int16(n)
	case sqltype.KindBit:
		return uint64(n)
	case sqltype.KindTinyInt:
		return narrowed[int8, uint8](n, t.Unsigned)
	case sqltype.KindSmallInt:
		return narrowed[int16, uint16](n, t.Unsigned)
	case sqltype.KindMediumInt, sqltype.KindInt:
		return narrowed[int32, uint32](n, t.Unsigned)
	}
	return narrowed[int64, uint64](n, t.Unsigned)
}

func narrowed[S int8 | int16 | int32 | int64, U uint8 | uint16 | uint32 | uint64](n int64, unsigned bool) any {
	if unsigned {
		return U(n)
	}
	return S(n)
}

func sqlDate(d sqltype.Date) any {
	switch {
	case d.Real():
		return d.In(time.UTC)
	case d == sqltype.Date{}:
		return types.ZeroTime
	}
	return d
}

// Value is the reverse of SQLValue, and may share v's memory. go-mysql-server often gives another
// Go type than it declares, such as a label for an ENUM; that is converted by its own rules.
func Value(t sqltype.Type, v any, zone *time.Location) (sqltype.Value, error) {
	ctx := context.Background()
	v, err := sql.UnwrapAny(ctx, v)
	if v == nil || err != nil || t.Kind == sqltype.KindNull {
		return sqltype.NullValue, err
	}
	if value, ok := direct(t, v, zone); ok {
		return value, nil
	}
	to := t
	if t.IsString() {
		to = sqltype.LongText // Its own tables hold text that is longer than they declare.
	}
	converted, _, err := SQLType(to).Convert(ctx, v)
	if err != nil {
		return sqltype.NullValue, err
	}
	if wrapper, ok := converted.(sql.JSONWrapper); ok {
		return jsonValue(ctx, wrapper)
	}
	if value, ok := direct(t, converted, zone); ok {
		return value, nil
	}
	return sqltype.NullValue, fmt.Errorf("%v cannot be read as %s", v, t)
}

// direct reads a value that has one of the Go types of its class.
func direct(t sqltype.Type, v any, zone *time.Location) (sqltype.Value, bool) {
	class := t.Class()
	switch v := v.(type) {
	case string:
		return sqltype.TextValue(v), class == sqltype.Chars || class == sqltype.Bytes
	case []byte:
		return sqltype.BytesValue(v), class == sqltype.Chars || class == sqltype.Bytes
	case document:
		return sqltype.TextValue(string(v)), t.Textual()
	case types.GeometryValue:
		return sqltype.BytesValue(v.Serialize()), class == sqltype.Bytes
	case float64:
		return sqltype.DoubleValue(v), class == sqltype.Double
	case float32:
		return sqltype.DoubleValue(float64(v)), class == sqltype.Double
	case *apd.Decimal:
		return t.DecimalValue(v), class == sqltype.Decimal
	case types.Timespan:
		return sqltype.WordValue(int64(v)), class == sqltype.Time
	case sqltype.Date:
		return v.Value(), class == sqltype.Datetime && t.Kind != sqltype.KindTimestamp
	case time.Time:
		return dateValue(t, v, zone), class == sqltype.Datetime
	}
	word, ok := integer(v)
	return sqltype.WordValue(word), ok && (class.Integral() || class.Labelled())
}

func integer(v any) (word int64, ok bool) {
	switch n := v.(type) {
	case int8:
		return int64(n), true
	case int16:
		return int64(n), true
	case int32:
		return int64(n), true
	case int64:
		return n, true
	case int:
		return int64(n), true
	case uint8:
		return int64(n), true
	case uint16:
		return int64(n), true
	case uint32:
		return int64(n), true
	case uint64:
		return int64(n), true
	case bool:
		return sqltype.BoolValue(n).Word, true
	}
	return 0, false
}

func dateValue(t sqltype.Type, wall time.Time, zone *time.Location) sqltype.Value {
	if wall.Equal(types.ZeroTime) || wall.IsZero() && t.Kind == sqltype.KindTimestamp {
		return sqltype.Value{}
	}
	date := sqltype.DateOfTime(wall)
	date.Micro -= date.Micro % int(sqltype.PowerOfTen(6-min(t.Fraction(), 6)).Int64())
	switch t.Kind {
	case sqltype.KindTimestamp:
		return sqltype.WordValue(date.Instant(zone))
	case sqltype.KindDate:
		return sqltype.Date{Year: date.Year, Month: date.Month, Day: date.Day}.Value()
	}
	return date.Value()
}

func jsonValue(ctx context.Context, wrapper sql.JSONWrapper) (sqltype.Value, error) {
	text, err := types.MarshallJson(ctx, wrapper)
	if err != nil {
		return sqltype.NullValue, err
	}
	parsed, err := jsontext.Parse(string(text))
	return sqltype.TextValue(string(parsed)), err
}

// document is JSON as MySQL prints it. It becomes a tree only for a function that asks for one.
type document string

func (d document) Clone(context.Context) sql.JSONWrapper    { return d }
func (d document) GetBytes(context.Context) ([]byte, error) { return []byte(d), nil }
func (d document) Value() (driver.Value, error)             { return string(d), nil }
func (d document) String() string                           { return string(d) }

func (d document) ToInterface(ctx context.Context) (any, error) {
	tree, _, err := types.JSON.Convert(ctx, string(d))
	if err != nil {
		return nil, err
	}
	return tree.(sql.JSONWrapper).ToInterface(ctx)
}
