package logtable

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// The tests here hold each shortcut that a scan offers against a plain scan of the same table.

// subject is a table and all its rows.
type subject struct {
	*testing.T
	ctx     context.Context
	table   *Table
	request scan.Request
	rows    [][]sqltype.Value
	// parts has the part of each row.
	parts []int
}

func eachSubject(t *testing.T, test func(s subject)) {
	const data = "../../tables/testdata/"
	usual := vector.BatchRows
	t.Cleanup(func() { vector.BatchRows = usual })
	for i, sources := range [][]string{
		{"../../examples/shop"}, {"../../examples/employees"}, {data + "outcomes-8.4"}, {data + "outcomes-mariadb"},
		{data + "rolling"}, {data + "commit-times"}, {data + "small", "../../examples/employees"},
	} {
		vector.BatchRows = []int{usual, 1, 3}[i%3]
		logs, err := decoder.Open(t.Context(), decoder.Options{Sources: sources, Source: decoder.SourceOptions{CacheDir: t.TempDir()}})
		check(t, err)
		ctx, statement := NewCatalog(logs, Options{}).Begin(t.Context())
		for _, declared := range builtIn() {
			if !declared.Streamed() || declared.name == changesSQLTable.name {
				continue
			}
			t.Run(fmt.Sprint(i, declared.name), func(t *testing.T) {
				s := subject{T: t, ctx: ctx, table: BuiltIn(statement, declared.name)}
				for column := range s.table.columns {
					s.request.Fields = append(s.request.Fields, scan.Field{Column: column})
				}
				_, s.rows, s.parts = s.read(s.request)
				test(s)
			})
		}
		check(t, logs.Close())
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s subject) read(request scan.Request) (opened scan.Scan, rows [][]sqltype.Value, parts []int) {
	opened, err := s.table.Open(s.ctx, request)
	check(s.T, err)
	reader, width := opened.NewReader(), len(request.Fields)
	defer reader.Close()
	if request.Counted {
		width++
	}
	for part := range opened.Parts() {
		check(s.T, reader.Read(s.ctx, part, func(batch *vector.Batch) error {
			if batch.Size == 0 || batch.Size > vector.BatchRows {
				s.Errorf("a batch of %d rows", batch.Size)
			}
			columns, err := batch.Columns(width)
			for _, at := range batch.Rows {
				var row []sqltype.Value
				for _, v := range columns {
					row = append(row, v.Value(at).Clone())
				}
				rows, parts = append(rows, row), append(parts, part)
			}
			return err
		}))
	}
	return opened, rows, parts
}

func compareValues(a, b sqltype.Value) int {
	return cmp.Or(cmp.Compare(a.Word, b.Word), cmp.Compare(a.Text, b.Text))
}

func TestRowsKeepToTheOrdersAndSpans(t *testing.T) {
	orders, spans := 0, 0
	eachSubject(t, func(s subject) {
		outline, err := s.table.Outline(s.ctx, s.request)
		check(s.T, err)
		for _, order := range outline.Orders {
			orders++
			byOrder := func(a, b []sqltype.Value) (sign int) {
				for _, column := range order {
					sign = cmp.Or(sign, compareValues(a[column], b[column]))
				}
				return sign
			}
			if !slices.IsSortedFunc(s.rows, byOrder) {
				s.Errorf("the rows are not in the order of columns %v", order)
			}
		}
		opened, err := s.table.Open(s.ctx, s.request)
		check(s.T, err)
		for i, row := range s.rows {
			for field, value := range row {
				least, most, known := opened.Span(s.parts[i], field)
				if known {
					spans++
				}
				if known && (value.IsNull() || value.Word < least || value.Word > most) {
					s.Fatalf("%s is %v, outside %d to %d", s.table.columns[field].Name, value, least, most)
				}
			}
		}
	})
	if orders == 0 || spans == 0 {
		t.Errorf("%d orders and %d spans were offered", orders, spans)
	}
}

// someValues makes a condition that a field has one of the values of a few rows or, for a word, lies above one.
func (s subject) someValues(random *rand.Rand, field int) scan.Condition {
	r := scan.Restriction{Field: field}
	var listed []sqltype.Value
	above := sqltype.NullValue
	for range 1 + random.IntN(3) {
		switch value := s.rows[random.IntN(len(s.rows))][field]; {
		case value.IsNull():
			r.Null, listed = true, append(listed, value)
		case !s.table.columns[field].Type.Textual() && above.IsNull() && random.IntN(3) == 0:
			above, r.Ranges = value, append(r.Ranges, scan.Range{Low: value, ExcludesLow: true, High: sqltype.NullValue})
		default:
			listed, r.Ranges = append(listed, value), append(r.Ranges, scan.Range{Low: value, High: value})
		}
	}
	return scan.Condition{Fields: []int{field}, Implies: []scan.Restriction{r}, Holds: func(values []sqltype.Value) (bool, error) {
		return slices.Contains(listed, values[0]) || !above.IsNull() && !values[0].IsNull() && values[0].Word > above.Word, nil
	}}
}

func TestConditionsDropOnlyRowsThatFailThem(t *testing.T) {
	if testing.Short() {
		t.Skip("it scans each table for each column")
	}
	random, dropped := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	eachSubject(t, func(s subject) {
		for field, c := range s.table.columns {
			for i := 0; i < 3 && len(s.rows) > 0 && c.Scope != PerRow; i++ {
				request, condition := s.request, s.someValues(random, field)
				request.Conditions = []scan.Condition{condition}
				fails := func(row []sqltype.Value) bool {
					holds, _ := condition.Holds(row[field:])
					return !holds
				}
				opened, got, _ := s.read(request)
				dropped[c.Name] = dropped[c.Name] || len(got) < len(s.rows)
				if !opened.Applies(0) {
					got = slices.DeleteFunc(got, fails)
				}
				if want := slices.DeleteFunc(slices.Clone(s.rows), fails); !slices.EqualFunc(got, want, slices.Equal) {
					s.Fatalf("%s in %v: %d rows, want %d", c.Name, condition.Implies, len(got), len(want))
				}
			}
		}
	})
	for _, name := range []string{"file", "position", "timestamp", "commit_time", "transaction_id", "gtid", "thread_id", "type", "partition_name"} {
		if !dropped[name] {
			t.Errorf("no condition on %s left out any row", name)
		}
	}
}

func TestCountedScansAddUpToPlainOnes(t *testing.T) {
	eachSubject(t, func(s subject) {
		for _, scope := range []Scope{PerStream, PerEvent} {
			if !s.table.kind.ofChanges() || s.table.kind == columnRows { // Their outlines are never Countable.
				return
			}
			var request scan.Request
			for column, c := range s.table.columns {
				if c.Scope <= scope {
					request.Fields = append(request.Fields, scan.Field{Column: column})
				}
			}
			got, want := map[string]int64{}, map[string]int64{}
			_, plain, _ := s.read(request)
			for _, row := range plain {
				want[fmt.Sprint(row)]++
			}
			request.Counted = true
			_, counted, _ := s.read(request)
			for _, row := range counted {
				got[fmt.Sprint(row[:len(row)-1])] += row[len(row)-1].Word
			}
			if !maps.Equal(got, want) || len(plain) != len(s.rows) {
				s.Errorf("at scope %d: got %v, want %v", scope, got, want)
			}
		}
	})
}

func TestAColumnLoadsAlikeForRowsInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	eachSubject(t, func(s subject) {
		opened, err := s.table.Open(s.ctx, s.request)
		check(s.T, err)
		reader, want := opened.NewReader(), s.rows
		defer reader.Close()
		for part := range opened.Parts() {
			check(s.T, reader.Read(s.ctx, part, func(batch *vector.Batch) error {
				for field, c := range s.table.columns {
					var rows []int32
					for _, at := range random.Perm(batch.Size)[:(batch.Size+1)/2] {
						rows = append(rows, int32(at))
					}
					v, err := batch.Load(field, rows)
					check(s.T, err)
					for _, at := range rows {
						if got := v.Value(at); got.Tag != want[at][field].Tag || compareValues(got, want[at][field]) != 0 {
							s.Fatalf("%s is %v, want %v", c.Name, got, want[at][field])
						}
					}
				}
				want = want[batch.Size:]
				return nil
			}))
		}
	})
}
