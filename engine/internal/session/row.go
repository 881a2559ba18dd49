package session

import (
	dbsql "database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Row is one row of a result. It is valid until the next row is read; what its
// methods return is the caller's to keep.
type Row struct {
	layout *layout
	values sql.Row
}

// IsNull tells whether column i is NULL.
func (r Row) IsNull(i int) bool { return r.values[i] == nil }

// AppendText appends column i as MySQL prints it, or nothing if it is NULL.
func (r Row) AppendText(dst []byte, i int) (_ []byte, isNull bool) {
	return sqltype.AppendText(dst, r.layout.columns[i].Definition.Type, r.values[i]), r.values[i] == nil
}

// Values returns the Value of each column.
func (r Row) Values() []any {
	values := make([]any, len(r.values))
	for i := range values {
		values[i] = r.Value(i)
	}
	return values
}

// Value returns column i as a plain Go value:
//
//	NULL                       nil
//	integers                   int64, or uint64 if the type is unsigned
//	FLOAT, DOUBLE              float64
//	DECIMAL                    json.Number, with every digit
//	text, ENUM, SET, TIME      string
//	binary, BIT, geometry      []byte
//	JSON                       json.RawMessage
//	DATE, DATETIME, TIMESTAMP  time.Time in the session's zone; a string for dates such as 0000-00-00
func (r Row) Value(i int) any {
	column := &r.layout.columns[i]
	typ := column.Definition.Type.Type()
	switch v := r.values[i].(type) {
	case nil:
		return nil
	case string:
		if column.Kind == Text {
			return v
		}
	case float32:
		return float64(v) // its text has only six digits
	case float64:
		if sqltypes.IsFloat(typ) {
			return v
		}
	case time.Time:
		if date, _ := sqltype.DateOf(v); column.Kind == Time && date.Real() {
			return time.UnixMicro(sqltype.Instant(v, r.layout.zone)).In(r.layout.zone)
		}
	case int64:
		if sqltypes.IsSigned(typ) {
			return v
		}
	case uint64:
		if sqltypes.IsUnsigned(typ) {
			return v
		}
	}
	text, _ := r.AppendText([]byte{}, i)
	var value any
	var err error
	switch {
	case column.Kind == Binary:
		return text
	case column.Kind == JSON:
		return json.RawMessage(text)
	case typ == sqltypes.Decimal:
		return json.Number(text)
	case sqltypes.IsSigned(typ):
		value, err = strconv.ParseInt(string(text), 10, 64)
	case sqltypes.IsUnsigned(typ):
		value, err = strconv.ParseUint(string(text), 10, 64)
	case sqltypes.IsFloat(typ):
		value, err = strconv.ParseFloat(string(text), 64)
	case typ == sqltypes.Date:
		value, err = time.ParseInLocation(time.DateOnly, string(text), r.layout.zone)
	case typ == sqltypes.Datetime || typ == sqltypes.Timestamp:
		value, err = time.ParseInLocation(time.DateTime, string(text), r.layout.zone)
	}
	if value == nil || err != nil {
		return string(text)
	}
	return value
}

// Scan copies the row's columns into targets, by the rules of database/sql. A
// target is a pointer to a string, []byte, json.RawMessage, int, int32, int64,
// uint32, uint64, float64, bool, time.Time or any, or a sql.Scanner; for a column
// that can be NULL, use a sql.Null.
func (r Row) Scan(targets ...any) error {
	if r.values == nil {
		return errors.New("there is no row to scan: call Next first")
	}
	if len(targets) != len(r.layout.columns) {
		return fmt.Errorf("the result has %d columns, but Scan got %d targets", len(r.layout.columns), len(targets))
	}
	for i, target := range targets {
		if err := r.scan(i, target); err != nil {
			return fmt.Errorf("column %s: %w", r.layout.columns[i].Name, err)
		}
	}
	return nil
}

func (r Row) scan(i int, target any) error {
	switch t := target.(type) {
	case *any:
		*t = r.Value(i)
		return nil
	case *[]byte:
		*t = r.bytes(i)
		return nil
	case *json.RawMessage:
		*t = r.bytes(i)
		return nil
	case *string:
		if !r.IsNull(i) {
			*t = string(r.bytes(i))
			return nil
		}
	}
	value := r.Value(i)
	switch v := value.(type) {
	case json.Number:
		value = string(v)
	case json.RawMessage:
		value = []byte(v)
	}
	switch t := target.(type) {
	case dbsql.Scanner:
		return t.Scan(value)
	case *string:
		return assign(t, value)
	case *int:
		return assign(t, value)
	case *int32:
		return assign(t, value)
	case *int64:
		return assign(t, value)
	case *uint32:
		return assign(t, value)
	case *uint64:
		return assign(t, value)
	case *float64:
		return assign(t, value)
	case *bool:
		return assign(t, value)
	case *time.Time:
		return assign(t, value)
	}
	return fmt.Errorf("cannot scan into a %T", target)
}

// bytes is the column's text; nil for NULL.
func (r Row) bytes(i int) []byte {
	if text, null := r.AppendText([]byte{}, i); !null {
		return text
	}
	return nil
}

func assign[T any](target *T, value any) error {
	if value == nil {
		return fmt.Errorf("the value is NULL: scan it into a sql.Null[%T]", *target)
	}
	if same, ok := value.(T); ok {
		*target = same
		return nil
	}
	var converted dbsql.Null[T]
	err := converted.Scan(value)
	*target = converted.V
	return err
}
