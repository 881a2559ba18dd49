package window_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// MySQL's own answers for small tables are among the recorded queries. These tests hold
// long frames and odd blocks to the definitions, worked out row by row.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func column(name string, t sqltype.Type) *expr.Expr {
	return (&expr.Column{Name: name, Type: t, Nullable: true}).Read()
}

var (
	part  = column("part", sqltype.Text)
	key   = column("key", sqltype.Int64)
	money = column("money", sqltype.DecimalType(30, 2))
	word  = column("word", sqltype.Word)
	ratio = column("ratio", sqltype.Float64)
	all   = []*expr.Expr{part, key, money, word, ratio}
	byKey = []expr.SortKey{{Expr: key}}
)

// sample is rows that are sorted by part and key, with a value for each of all.
type sample [][]sqltype.Value

func randomSample(random *rand.Rand, partitions ...int) (s sample) {
	for p, size := range partitions {
		at := sqltype.NullValue
		for range size {
			if random.IntN(3) > 0 {
				at = sqltype.WordValue(at.Word + random.Int64N(3))
			}
			row := []sqltype.Value{
				sqltype.TextValue(fmt.Sprint(strings.Repeat("long", p%3), p)), at,
				money.Type.DecimalValue(apd.New(random.Int64N(2000)-1000, []int32{-2, -2, -2, -2, -2, -2, 20}[random.IntN(7)])),
				sqltype.TextValue(fmt.Sprint(string("aAbB"[random.IntN(4)]), random.IntN(30))), sqltype.DoubleValue(float64(random.IntN(100)) / 8),
			}
			row[2+random.IntN(3)] = sqltype.NullValue
			s = append(s, row)
		}
	}
	return s
}

func (s sample) evaluate(exprs ...*expr.Expr) (columns []*vector.Vector) {
	places, types := map[*expr.Column]int{}, []sqltype.Type{}
	for i, e := range all {
		places[e.Column], types = i, append(types, e.Type)
	}
	buffer := vector.NewBuffer(types)
	for _, row := range s {
		buffer.AppendRow(row)
	}
	for _, e := range exprs {
		columns = append(columns, must(e.Compile(places).Eval(buffer.Batch(), vector.All(len(s)))))
	}
	return columns
}

// store writes the keys and a call's inputs to a table, in blocks of the sizes that blockRows gives.
func (s sample) store(t testing.TB, call *window.Call, blockRows func() int) (*spill.Table, window.Layout) {
	var columns []*vector.Vector
	for _, e := range all[:2] {
		columns = append(columns, must(vector.NewKeyEncoder([]vector.KeyColumn{{Type: e.Type}}).Encode(s.evaluate(e), len(s), vector.All(len(s)))))
	}
	layout := window.Layout{Partition: 0, Order: 1, Inputs: make([][]int, 1)}
	for _, input := range s.evaluate(call.Inputs...) {
		layout.Inputs[0], columns = append(layout.Inputs[0], len(columns)), append(columns, input)
	}
	table, writer := new(spill.Table), spill.Writer{Store: spill.NewStore(t.Context())}
	t.Cleanup(writer.Store.Close)
	for rows := vector.All(len(s)); len(rows) > 0; {
		count := min(blockRows(), len(rows))
		table.Append(must(writer.Write(nil, columns, rows[:count]))...)
		rows = rows[count:]
	}
	return table, layout
}

func printed(t sqltype.Type, v sqltype.Value) string {
	switch {
	case v.IsNull():
		return "NULL"
	case t.Class() == sqltype.Double:
		return fmt.Sprintf("%.7g", v.Double())
	}
	return strings.Clone(t.Format(v, nil))
}

// check compares a call's result for each row with what is wanted.
func (s sample) check(t *testing.T, random *rand.Rand, call *window.Call, about any, want func(row int) sqltype.Value) {
	t.Helper()
	most := []int{1, 7, 60, 500}[random.IntN(4)]
	table, layout := s.store(t, call, func() int { return 1 + random.IntN(most) })
	computer := window.NewComputer(t.Context(), []*window.Call{call}, layout)
	defer computer.Close()
	var wanted []string
	for row := range s {
		wanted = append(wanted, printed(call.Type, want(row)))
	}
	for range 2 { // The second time shows that Reset leaves nothing behind.
		computer.Reset(table)
		row := 0
		for _, block := range table.Blocks {
			results := must(computer.Next(block.Rows))[0]
			for _, at := range vector.All(block.Rows) {
				if got := printed(call.Type, results.Value(at)); got != wanted[row] {
					t.Fatalf("%s over %+v, row %d in blocks of up to %d: got %.200s, want %.200s", call, about, row, most, got, wanted[row])
				}
				row++
			}
		}
	}
}

// run gives the rows that have a row's first so many values.
func (s sample) run(row, values int) (start, end int) {
	for start = row; start > 0 && slices.Equal(s[start-1][:values], s[row][:values]); {
		start--
	}
	for end = row; end < len(s) && slices.Equal(s[end][:values], s[row][:values]); {
		end++
	}
	return start, end
}

// side tells on which side of a row's bound another row of its partition lies.
func (s sample) side(row, other int, f window.Frame, b window.Bound) int {
	var distance int64
	switch b.Kind {
	case window.UnboundedPreceding:
		return 1
	case window.UnboundedFollowing:
		return -1
	case window.Preceding:
		distance = -b.Distance.Value.Word
	case window.Following:
		distance = b.Distance.Value.Word
	}
	if !f.Range {
		return cmp.Compare(int64(other), int64(row)+distance)
	}
	if a, b := s[other][1], s[row][1]; a.IsNull() || b.IsNull() {
		return cmp.Compare(b.Tag, a.Tag)
	}
	return cmp.Compare(s[other][1].Word, s[row][1].Word+distance)
}

func (s sample) frame(row int, f window.Frame) (rows []int32) {
	for other, end := s.run(row, 1); other < end; other++ {
		if s.side(row, other, f, f.Start) >= 0 && s.side(row, other, f, f.End) <= 0 {
			rows = append(rows, int32(other))
		}
	}
	return rows
}

func randomFrame(random *rand.Rand) window.Frame {
	for {
		bound := func() window.Bound {
			return window.Bound{Kind: window.BoundKind(random.IntN(5)), Distance: expr.Integer([]int64{0, 1, 3, 20, 90}[random.IntN(5)])}
		}
		if f := (window.Frame{Range: random.IntN(2) == 0, Start: bound(), End: bound()}); window.CheckFrame(&f) == nil {
			return f
		}
	}
}

func TestFramesHaveTheRowsOfTheirDefinitions(t *testing.T) {
	env := expr.NewEnv(t.Context())
	aggregates := []struct {
		name   string
		values []*expr.Expr
	}{
		{"count", nil}, {"sum", []*expr.Expr{money}}, {"avg", []*expr.Expr{money}}, {"sum", []*expr.Expr{ratio}}, {"min", []*expr.Expr{word}},
		{"max", []*expr.Expr{money}}, {"min", []*expr.Expr{ratio}}, {"bit_xor", []*expr.Expr{key}}, {"var_pop", []*expr.Expr{ratio}},
		{"json_arrayagg", []*expr.Expr{key}}, {"json_objectagg", []*expr.Expr{part, word}},
	}
	for seed := range 220 {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		s, f, a := randomSample(random, 1, 2, 150, 1, 1, 30, 3), randomFrame(random), aggregates[seed%len(aggregates)]
		plain := must(aggregate.Bind(env, a.name, aggregate.Arguments{Values: a.values, Use: aggregate.InWindow}))
		inputs := s.evaluate(plain.Inputs...)
		s.check(t, random, must(window.Bind(env, a.name, window.Arguments{Values: a.values, Order: byKey, Frame: &f})), f, func(row int) sqltype.Value {
			rows, states := s.frame(row, f), plain.NewStates()
			states.Resize(1)
			must(0, states.Add(aggregate.Rows{Rows: rows, Groups: make([]int32, len(rows)), Inputs: inputs}))
			return must(states.Results(vector.All(1))).Value(0)
		})

		place, name := 2+seed%2, []string{"first_value", "last_value", "nth_value"}[seed%3]
		values := []*expr.Expr{all[place], expr.Integer(3)}[:1+seed%3/2]
		s.check(t, random, must(window.Bind(env, name, window.Arguments{Values: values, Order: byKey, Frame: &f})), f, func(row int) sqltype.Value {
			rows := s.frame(row, f)
			if at := []int{0, len(rows) - 1, 2}[seed%3]; at >= 0 && at < len(rows) {
				return s[rows[at]][place]
			}
			return sqltype.NullValue
		})
	}
}

func TestRanksAndNeighboursFollowTheirDefinitions(t *testing.T) {
	env := expr.NewEnv(t.Context())
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 2))
		s := randomSample(random, 3, 1, 1, 200, 2, 40)
		check := func(name string, want func(row, start, end int) sqltype.Value, values ...*expr.Expr) {
			s.check(t, random, must(window.Bind(env, name, window.Arguments{Values: values, Order: byKey})), seed, func(row int) sqltype.Value {
				start, end := s.run(row, 1)
				return want(row, start, end)
			})
		}
		number := func(n int) sqltype.Value { return sqltype.WordValue(int64(n)) }
		before := func(row, start int) int { first, _ := s.run(row, 2); return first - start }
		check("row_number", func(row, start, _ int) sqltype.Value { return number(row - start + 1) })
		check("rank", func(row, start, _ int) sqltype.Value { return number(before(row, start) + 1) })
		check("dense_rank", func(row, start, _ int) sqltype.Value {
			return number(len(slices.CompactFunc(slices.Clone(s[start:row+1]), func(a, b []sqltype.Value) bool { return a[1] == b[1] })))
		})
		check("percent_rank", func(row, start, end int) sqltype.Value {
			return sqltype.DoubleValue(float64(before(row, start)) / float64(max(end-start-1, 1)))
		})
		check("cume_dist", func(row, start, end int) sqltype.Value {
			_, last := s.run(row, 2)
			return sqltype.DoubleValue(float64(last-start) / float64(end-start))
		})
		check("ntile", func(row, start, end int) sqltype.Value {
			var dealt []int
			for i := range end - start {
				dealt = append(dealt, i%7+1)
			}
			slices.Sort(dealt)
			return number(dealt[row-start])
		}, expr.Integer(7))
		distance := []int{0, 1, 2, 70}[seed%4]
		check("lag", func(row, start, _ int) sqltype.Value {
			if row-distance < start {
				return sqltype.NullValue
			}
			return s[row-distance][3]
		}, word, expr.Integer(int64(distance)))
		check("lead", func(row, _, end int) sqltype.Value {
			if row+distance >= end {
				return s[row][2]
			}
			return s[row+distance][2]
		}, money, expr.Integer(int64(distance)), money)
	}
}

func TestLongFrameStopsWithItsQuery(t *testing.T) {
	call := must(window.Bind(expr.NewEnv(t.Context()), "sum", window.Arguments{Values: []*expr.Expr{key}}))
	table, layout := randomSample(rand.New(rand.NewPCG(1, 3)), 5000).store(t, call, func() int { return 100 })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	computer := window.NewComputer(ctx, []*window.Call{call}, layout)
	defer computer.Close()
	computer.Reset(table)
	if _, err := computer.Next(100); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkComputer(b *testing.B) {
	const rows = 1 << 18
	env, random := expr.NewEnv(b.Context()), rand.New(rand.NewPCG(1, 4))
	var tiny, one sample
	for i, p := 0, 0; i < rows; i, p = i+1, p+random.IntN(2) {
		row := []sqltype.Value{{Text: strconv.FormatInt(int64(p), 36)}, {Word: int64(i)}, {Word: random.Int64N(1000)}, {}, {}}
		tiny, one = append(tiny, row), append(one, append([]sqltype.Value{{}}, row[1:]...))
	}
	back := func(isRange bool) *window.Frame {
		return &window.Frame{Range: isRange, Start: window.Bound{Kind: window.Preceding, Distance: expr.Integer(5000)}, End: window.Bound{Kind: window.CurrentRow}}
	}
	for _, c := range []struct {
		title, name string
		rows        sample
		arguments   window.Arguments
	}{
		{"row_number", "row_number", tiny, window.Arguments{}},
		{"rank", "rank", tiny, window.Arguments{}},
		{"lag", "lag", tiny, window.Arguments{Values: all[2:3]}},
		{"running_sum", "sum", tiny, window.Arguments{Values: all[2:3]}},
		{"sliding_max", "max", one, window.Arguments{Values: all[2:3], Frame: back(false)}},
		{"range_sum", "sum", one, window.Arguments{Values: all[2:3], Order: byKey, Frame: back(true)}},
	} {
		b.Run(c.title, func(b *testing.B) {
			call := must(window.Bind(env, c.name, c.arguments))
			table, layout := c.rows.store(b, call, func() int { return vector.BatchRows })
			computer := window.NewComputer(b.Context(), []*window.Call{call}, layout)
			defer computer.Close()
			for b.Loop() {
				computer.Reset(table)
				for _, block := range table.Blocks {
					must(computer.Next(block.Rows))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
