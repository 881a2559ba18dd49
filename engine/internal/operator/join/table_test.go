package join

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/budget"
)

func pair(built, streamed int) *Pair {
	field := func(i int) sql.Expression { return expression.NewGetField(i, types.Int64, "n", true) }
	return &Pair{Built: field(built), Streamed: field(streamed)}
}

// periods returns a table of rows (key, low, high), for streamed rows (key, point).
func periods(t *testing.T, count int) *Table {
	random := rand.New(rand.NewPCG(uint64(count), 1))
	rows := make([]sql.Row, count)
	for i := range rows {
		low := random.Int64N(100)
		rows[i] = sql.Row{random.Int64N(3), low, low + random.Int64N(1+random.Int64N(60)) - 2}
	}
	table, err := NewTable(sql.NewEmptyContext(), rows, Match{Keys: []Pair{*pair(0, 0)}, Low: pair(1, 1), High: pair(2, 1)}, new(budget.Account))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func matches(ctx *sql.Context, t *testing.T, c *Cursor, found []int, streamed sql.Row) []int {
	err := c.Seek(ctx, streamed)
	for err == nil {
		var i int
		if i, err = c.Next(); i < 0 {
			break
		}
		found = append(found, i)
	}
	if err != nil {
		t.Error(err)
	}
	return found
}

func TestConcurrentCursorsFindExactlyThePeriodsAroundAPoint(t *testing.T) {
	for _, count := range []int{0, 1, 2, 7, 64, 500} {
		table := periods(t, count)
		var workers sync.WaitGroup
		for key := range int64(4) {
			workers.Go(func() {
				ctx, cursor := sql.NewEmptyContext(), table.NewCursor()
				for point := int64(-1); point < 170; point++ {
					var want []int
					for i, row := range table.Rows {
						if row[0] == key && row[1].(int64) <= point && point <= row[2].(int64) {
							want = append(want, i)
						}
					}
					if got := matches(ctx, t, cursor, nil, sql.Row{key, point}); !slices.Equal(got, want) {
						t.Errorf("%d rows, key %d, point %d: got %v, want %v", count, key, point, got, want)
					}
				}
			})
		}
		workers.Wait()
	}
}

func TestProbingDoesNotAllocate(t *testing.T) {
	table := periods(t, 500)
	ctx, cursor := sql.NewEmptyContext(), table.NewCursor()
	row, found := sql.Row{int64(1), int64(50)}, make([]int, 0, 500)
	allocations := testing.AllocsPerRun(10, func() {
		found = matches(ctx, t, cursor, found[:0], row)
		if span := table.FindInt(1); len(found) == 0 || int(span.End-span.Start) < len(found) {
			t.Errorf("%d matches in %v", len(found), span)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestIntegerKeysAreFoundHoweverTheyAreSpread(t *testing.T) {
	for _, keys := range [][]int64{{}, {-1, 0, 2, 2}, {math.MaxInt64, math.MaxInt64 - 2}, {math.MinInt64, math.MaxInt64}, {5, 1 << 40, 5}} {
		var rows []sql.Row
		counts := map[int64]int32{}
		for _, key := range keys {
			rows = append(rows, sql.Row{key})
			counts[key]++
		}
		table, err := NewTable(sql.NewEmptyContext(), rows, Match{Keys: []Pair{*pair(0, 0)}}, new(budget.Account))
		if err != nil {
			t.Fatal(err)
		}
		for _, key := range append(keys, -2, 1, 3, math.MinInt64, math.MaxInt64-1) {
			span := table.FindInt(key)
			if span.End-span.Start != counts[key] || counts[key] > 0 && table.Rows[span.Start][0] != key {
				t.Errorf("%d among %v: %v", key, keys, span)
			}
		}
	}
}
