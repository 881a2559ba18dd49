package engine_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

func firstRow(t *testing.T, s *engine.Engine, text string, args ...any) *engine.Rows {
	t.Helper()
	rows, err := s.Query(t.Context(), text, args...)
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	t.Cleanup(func() { rows.Close() })
	return rows
}

func TestArgumentsComeBackAsTheyWentIn(t *testing.T) {
	s := enginetest.Open(t, engine.Options{Sources: []string{"../examples/employees"}, TimeZone: "Europe/Paris"})
	paris, _ := time.LoadLocation("Europe/Paris")
	// Clocks in Paris showed 02:30 twice that night; this is the second time.
	repeated := time.Date(2024, 10, 27, 1, 30, 0, 123456000, time.UTC).In(paris)
	args := []any{nil, int64(-5), uint64(math.MaxUint64), 0.1, json.Number("-12345678901234567890.10"), "it's ? é", []byte{0, 0xff}, repeated}
	got := firstRow(t, s, "SELECT ?"+strings.Repeat(", ?", len(args)-1), args...).Values()
	last := len(args) - 1
	if moment, _ := got[last].(time.Time); !reflect.DeepEqual(got[:last], args[:last]) || !moment.Equal(repeated) {
		t.Errorf("got  %#v\nwant %#v", got, args)
	}
}

func TestScanConvertsOrSaysWhyNot(t *testing.T) {
	rows := firstRow(t, enginetest.Logs(t, "../examples/employees"), `SELECT 7 a, 1.50 b, CAST('[true]' AS JSON) c, NULL d, DATE('2024-02-29') e`)
	var (
		a int
		b string
		c json.RawMessage
		d sql.Null[int]
		e time.Time
	)
	if err := rows.Scan(&a, &b, &c, &d, &e); err != nil || a != 7 || b != "1.50" || string(c) != "[true]" || d.Valid || e.YearDay() != 60 {
		t.Errorf("got %v %v %s %v %v, %v", a, b, c, d, e, err)
	}
	for want, targets := range map[string][]any{
		"5 columns":           {&a},
		"column b: convert":   {&a, &a, &c, &d, &e},
		"column d: the value": {&a, &b, &c, &b, &e},
		"cannot scan":         {a, &b, &c, &d, &e},
	} {
		if err := rows.Scan(targets...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	var kinds []engine.Kind
	for _, column := range rows.Columns() {
		kinds = append(kinds, column.Kind)
	}
	if want := []engine.Kind{engine.Number, engine.Number, engine.JSON, engine.Text, engine.Time}; !reflect.DeepEqual(kinds, want) {
		t.Errorf("got kinds %v, want %v", kinds, want)
	}
}

// repeating has runs of equal values and of NULLs, and columns that never change, over several batches.
const repeating = `WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 59)
	SELECT n, 'fixed', NULL, n DIV 700, IF(n % 7 < 3, NULL, n DIV 2 / 4), ELT(1 + n DIV 3 % 3, '', 'a', 'bb'),
		TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n DIV 5 SECOND
	FROM (SELECT a.n * 60 + b.n AS n FROM s a, s b) numbers ORDER BY n`

func repeatingRow(n int) string {
	quarter := "NULL"
	if n%7 >= 3 {
		quarter = fmt.Sprintf("%.4f", float64(n/2)/4)
	}
	moment := time.Date(2024, 1, 1, 0, 0, n/5, 0, time.UTC).Format(time.DateTime)
	return fmt.Sprintf("|%d|fixed|NULL|%d|%s|%s|%s\n", n, n/700, quarter, []string{"", "a", "bb"}[n/3%3], moment)
}

func appendLine(dst []byte, row engine.Row) ([]byte, error) {
	for i := range 7 {
		var null bool
		if dst, null = row.AppendText(append(dst, '|'), i); null {
			dst = append(dst, "NULL"...)
		}
	}
	return append(dst, '\n'), nil
}

func TestEveryWayToReadGivesTheSameRows(t *testing.T) {
	var want, got []byte
	for n := range 3600 {
		want = append(want, repeatingRow(n)...)
	}
	emit := func(block []byte) error { //nolint:unparam // Encode sets the signature.
		got = append(got, block...)
		return nil
	}
	line := func(values []any) {
		for _, value := range values {
			switch v := value.(type) {
			case nil:
				value = "NULL"
			case time.Time:
				value = v.Format(time.DateTime)
			}
			got = fmt.Append(append(got, '|'), value)
		}
		got = append(got, '\n')
	}
	e := enginetest.Logs(t, "../examples/employees")
	for name, read := range map[string]func(*engine.Rows) (int64, error){
		"Encode": func(rows *engine.Rows) (int64, error) { return rows.Encode(appendLine, emit) },
		"EncodeFields": func(rows *engine.Rows) (int64, error) {
			fields := slices.Repeat([]engine.Field{{Before: "|", Null: "NULL"}}, 7)
			fields[3].Escape = func(dst, text []byte) []byte { return append(dst, text...) }
			fields[5].Escape = fields[3].Escape
			return rows.EncodeFields(fields, "\n", emit)
		},
		"AppendText": func(rows *engine.Rows) (count int64, _ error) {
			for ; rows.Next(); count++ {
				got, _ = appendLine(got, rows.Row)
			}
			return count, rows.Err()
		},
		"Values": func(rows *engine.Rows) (count int64, _ error) {
			for ; rows.Next(); count++ {
				line(rows.Values())
			}
			return count, rows.Err()
		},
		"Scan": func(rows *engine.Rows) (count int64, err error) {
			for ; err == nil && rows.Next(); count++ {
				var n int
				var run int64
				var fixed, word string
				var null, quarter any
				var moment time.Time
				err = rows.Scan(&n, &fixed, &null, &run, &quarter, &word, &moment)
				line([]any{n, fixed, null, run, quarter, word, moment})
			}
			return count, errors.Join(err, rows.Close())
		},
	} {
		rows, err := e.Query(t.Context(), repeating)
		if err != nil {
			t.Fatal(err)
		}
		got = nil
		if count, err := read(rows); count != 3600 || err != nil || string(got) != string(want) {
			t.Errorf("%s: got %d rows, %v:\n%.300s", name, count, err, got)
		}
	}
}

func TestAFailureIsAnErrorWithMySQLsNumber(t *testing.T) {
	e := enginetest.Logs(t, "../examples/employees")
	s := e.Session()
	defer s.Close()
	_, early := e.Query(t.Context(), "SELECT * FROM nothing")
	_, late := enginetest.Try(t.Context(), s, "SELECT (SELECT position FROM changes)")
	for code, err := range map[uint16]error{1146: early, 1242: late, 1290: s.Exec(t.Context(), "DROP TABLE changes")} {
		if failure, ok := errors.AsType[*engine.Error](err); !ok || failure.Code != code {
			t.Errorf("got %#v, want error %d", err, code)
		}
	}
}

func TestAFormatDoesNotOutliveAStoppedEncode(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := enginetest.Open(t, engine.Options{Sources: []string{"../examples/employees"}}).Query(ctx, "SELECT 1")
	if err != nil {
		t.Fatal(err)
	}
	var formatted atomic.Bool
	_, err = rows.Encode(func(dst []byte, _ engine.Row) ([]byte, error) {
		cancel()
		time.Sleep(20 * time.Millisecond) // Encode gets as far as it can.
		formatted.Store(true)
		return dst, nil
	}, func([]byte) error { return nil })
	if !errors.Is(err, context.Canceled) || !formatted.Load() {
		t.Errorf("got %v, and the format had returned: %v", err, formatted.Load())
	}
}
