package session

import (
	dbsql "database/sql"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"
)

func firstRow(t *testing.T, s *Session, text string, args ...any) *Rows {
	t.Helper()
	rows, err := s.Query(t.Context(), text, args...)
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	t.Cleanup(func() { rows.Close() })
	return rows
}

func TestArgumentsComeBackAsTheyWentIn(t *testing.T) {
	s := newFixture(t, func(c *Config) { c.TimeZone = "Europe/Paris" }).session(t)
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
	rows := firstRow(t, newFixture(t).session(t), `SELECT 7 a, 1.50 b, CAST('[true]' AS JSON) c, NULL d, DATE('2024-02-29') e`)
	var (
		a int
		b string
		c json.RawMessage
		d dbsql.Null[int]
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
	var kinds []Kind
	for _, column := range rows.Columns() {
		kinds = append(kinds, column.Kind)
	}
	if want := []Kind{Number, Number, JSON, Text, Time}; !reflect.DeepEqual(kinds, want) {
		t.Errorf("got kinds %v, want %v", kinds, want)
	}
}

func encodeLines(t *testing.T, s *Session, text string) (output string, blocks int, count int64, err error) {
	rows, err := s.Query(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	count, err = rows.Encode(func(dst []byte, row Row) ([]byte, error) {
		dst, _ = row.AppendText(dst, 0)
		return append(dst, '\n'), nil
	}, func(block []byte) error {
		output += string(block)
		blocks++
		return nil
	})
	return output, blocks, count, err
}

func TestEncodeEmitsEveryRowInFewBlocks(t *testing.T) {
	output, blocks, count, err := encodeLines(t, newFixture(t).session(t), "SELECT n FROM endless LIMIT 50000")
	if err != nil || count != 50000 || strings.Count(output, "\n") != 50000 || !strings.HasSuffix(output, "\n49999\n50000\n") || blocks != 3 {
		t.Errorf("got %d rows in %d blocks, %v", count, blocks, err)
	}
}

func TestEncodeEmitsTheRowsBeforeAnErrorAndReturnsIt(t *testing.T) {
	output, _, _, err := encodeLines(t, newFixture(t).session(t), "SELECT n FROM broken")
	if output != "1\n" || codeOf(err) != mysql.ER_INTERNAL_ERROR {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestEncodeStopsWhenEmitFails(t *testing.T) {
	f := newFixture(t)
	full := errors.New("the disk is full")
	_, err := firstRow(t, f.session(t), "SELECT n FROM endless").Encode(
		func(dst []byte, _ Row) ([]byte, error) { return append(dst, "a row"...), nil },
		func([]byte) error { return full })
	if !errors.Is(err, full) || f.open.Load() != 0 {
		t.Errorf("got %v with %d open iterators", err, f.open.Load())
	}
}

// selfEncoding has no rows for Next, and one for Encode.
type selfEncoding struct{ sql.RowIter }

func (selfEncoding) Encode(_ *sql.Context, newEncoder func() func([]byte, sql.Row) ([]byte, error), emit func([]byte, int) error) error {
	block, err := newEncoder()(nil, sql.Row{int64(42)})
	return errors.Join(err, emit(block, 1))
}

func TestEncodeLeavesTheWorkToARootIteratorThatCanDoIt(t *testing.T) {
	f := newFixture(t, func(c *Config) {
		c.Analyzer.ExecBuilder.PriorityBuilder = rootBuilder{selfEncoding{sql.RowsToRowIter()}}
	})
	if output, _, count, err := encodeLines(t, f.session(t), "SELECT * FROM three"); output != "42\n" || count != 1 || err != nil {
		t.Errorf("got %q, %d rows, %v", output, count, err)
	}
}
