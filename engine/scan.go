package engine

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Scan copies the row's columns into targets, by the rules of database/sql. A
// target is a pointer to a string, []byte, json.RawMessage, int, int32, int64,
// uint32, uint64, float64, bool, time.Time or any, or a sql.Scanner; for a column
// that can be NULL, use a sql.Null.
func (r Row) Scan(targets ...any) error {
	if len(r.cells) == 0 || r.cells[0].vector == nil {
		return errors.New("there is no row to scan: call Next first")
	}
	if len(targets) != len(r.cells) {
		return fmt.Errorf("the result has %d columns, but Scan got %d targets", len(r.cells), len(targets))
	}
	for i, target := range targets {
		if r.scanDirectly(i, target) {
			continue
		}
		if err := r.scan(i, target); err != nil {
			return fmt.Errorf("column %s: %w", r.cells[i].name, err)
		}
	}
	return nil
}

// scanDirectly stores a value that needs no conversion, without boxing it.
func (r Row) scanDirectly(i int, target any) (stored bool) {
	c := &r.cells[i]
	if c.vector.IsNull(r.place) {
		return false
	}
	switch t := target.(type) {
	case *string:
		*t, stored = c.text(r.place), true
	case *int64:
		*t, stored = c.integer(r.place)
	case *int:
		n, fits := c.integer(r.place)
		*t, stored = int(n), fits && int64(int(n)) == n
	case *float64:
		*t, stored = c.vector.Value(r.place).Double(), c.class == sqltype.Double
	case *time.Time:
		*t, stored = c.time(r.place)
	}
	return stored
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
	}
	value := r.Value(i)
	switch v := value.(type) {
	case json.Number:
		value = string(v)
	case json.RawMessage:
		value = []byte(v)
	}
	switch t := target.(type) {
	case sql.Scanner:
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
	var converted sql.Null[T]
	err := converted.Scan(value)
	*target = converted.V
	return err
}
