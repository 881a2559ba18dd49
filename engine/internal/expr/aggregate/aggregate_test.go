package aggregate_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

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
	word   = column("word", sqltype.Word)
	number = column("number", sqltype.Int64)
	big    = column("big", sqltype.Uint64)
	money  = column("money", sqltype.DecimalType(30, 2))
	ratio  = column("ratio", sqltype.Float64)
	all    = []*expr.Expr{word, number, big, money, ratio}
)

// inputsOf evaluates a call's inputs over rows that have a value for each of all.
func inputsOf(call *aggregate.Call, rows ...[]sqltype.Value) (inputs []*vector.Vector) {
	places, types := map[*expr.Column]int{}, []sqltype.Type{}
	for i, e := range all {
		places[e.Column], types = i, append(types, e.Type)
	}
	buffer := vector.NewBuffer(types)
	for _, row := range rows {
		buffer.AppendRow(row)
	}
	for _, input := range call.Inputs {
		inputs = append(inputs, must(input.Compile(places).Eval(buffer.Batch(), vector.All(len(rows)))))
	}
	return inputs
}

func randomRow(random *rand.Rand) []sqltype.Value {
	amount := apd.New(random.Int64N(1e18)-5e17, []int32{-2, -2, -2, 8}[random.IntN(4)])
	extreme := []int64{math.MaxInt64, math.MinInt64, -5, 7}
	row := []sqltype.Value{
		sqltype.TextValue([]string{"a", "A", "á", "b", "B", "", strings.Repeat("é", 20)}[random.IntN(7)]),
		{Word: extreme[random.IntN(4)]}, {Word: extreme[random.IntN(4)]}, money.Type.DecimalValue(amount),
		sqltype.DoubleValue(float64(random.IntN(64)-32) / 4),
	}
	row[random.IntN(len(row))] = sqltype.NullValue
	return row
}

func newStates(call *aggregate.Call, groups int) aggregate.States {
	states := call.NewStates()
	states.Resize(groups)
	return states
}

// merged takes up the workers' states, by way of their encoding.
func merged(call *aggregate.Call, groups int, workers []aggregate.States) aggregate.States {
	states, rows := newStates(call, groups), vector.All(groups)
	for _, worker := range workers {
		partials := worker.Export()
		for i, partial := range partials {
			if len(partials) != len(call.Partials) || partial.Textual != call.Partials[i].Textual() {
				panic(fmt.Sprintf("%s exports other columns than its Partials", call))
			}
		}
		batch := new(vector.Decoder).Decode(new(vector.Encoder).Append(nil, partials, rows))
		must(0, states.Merge(aggregate.Rows{Rows: rows, Groups: rows, Inputs: must(batch.Columns(len(partials)))}))
	}
	return states
}

func printed(call *aggregate.Call, states aggregate.States, groups int) (texts []string) {
	results := must(states.Results(vector.All(groups)))
	for _, group := range vector.All(groups) {
		switch value := results.Value(group); {
		case value.IsNull():
			texts = append(texts, "NULL")
		case call.Rounds:
			texts = append(texts, fmt.Sprintf("%.9g", value.Double()))
		case call.Type.Kind == sqltype.KindDecimal:
			texts = append(texts, call.Type.Decimal(value).Text('f'))
		default:
			texts = append(texts, strings.Clone(call.Type.Format(value, nil)))
		}
	}
	return texts
}

// The answers of the one-by-one path are checked against MySQL by the recorded queries.
func TestWorkersWithWeightsAgreeWithRowsOneByOne(t *testing.T) {
	env := expr.NewEnv(t.Context())
	env.GroupConcatMaxLen = 41
	bind := func(name string, values ...*expr.Expr) *aggregate.Call {
		return must(aggregate.Bind(env, name, aggregate.Arguments{Values: values, Separator: ","}))
	}
	calls := []*aggregate.Call{
		aggregate.CountRows(), bind("bit_xor", number), bind("bit_and", big), bind("bit_or", number), bind("var_samp", ratio), bind("std", ratio),
		bind("min", word), bind("max", word), bind("group_concat", word, ratio), bind("json_arrayagg", word),
		bind("json_objectagg", must(env.Call("ifnull", word, env.TextLiteral("none"))), money),
		must(aggregate.Bind(env, "group_concat", aggregate.Arguments{Values: all[:1], Order: []expr.SortKey{{Expr: money, Descending: true}}})),
		must(aggregate.Bind(env, "group_concat", aggregate.Arguments{Values: all[:1], Order: []expr.SortKey{{Expr: word}, {Expr: big}}, Separator: "--"})),
	}
	for _, name := range []string{"count", "sum", "avg", "min", "max"} {
		calls = append(calls, bind(name, number), bind(name, big), bind(name, money), bind(name, ratio))
	}
	const groups = 4 // The last gets no rows.
	for seed, call := range calls {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		whole, workers := newStates(call, groups), []aggregate.States{newStates(call, groups), newStates(call, groups), newStates(call, groups)}
		var weighed []aggregate.Rows
		for rank := range int64(900) {
			one := aggregate.Rows{Rows: vector.All(1), Groups: []int32{random.Int32N(groups - 1)}, Inputs: inputsOf(call, randomRow(random))}
			weight := int64(1)
			if call.Weighs {
				weight += random.Int64N(4)
			}
			for range weight {
				must(0, whole.Add(one))
			}
			if one.Ranks = []int64{rank}; weight > 1 {
				one.Weights = []int64{weight}
			}
			weighed = append(weighed, one)
		}
		for _, i := range random.Perm(len(weighed)) {
			must(0, workers[random.IntN(len(workers))].Add(weighed[i]))
		}
		got, want := printed(call, merged(call, groups, workers), groups), printed(call, whole, groups)
		if !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %.200q\nwant %.200q", call, got, want)
		}
		if empty := call.Empty(); want[groups-1] != "NULL" && want[groups-1] != call.Type.Format(empty, nil) || empty.IsNull() != (want[groups-1] == "NULL") {
			t.Errorf("%s of no rows is %s, but Empty is %v", call, want[groups-1], empty)
		}
	}
}

// addMany adds one row so many times to group 0.
func addMany(call *aggregate.Call, states aggregate.States, times int, row ...sqltype.Value) error {
	row = append(row, make([]sqltype.Value, len(all)-len(row))...)
	return states.Add(aggregate.Rows{Rows: make([]int32, times), Groups: make([]int32, times), Inputs: inputsOf(call, row)})
}

func TestFloatSumDoesNotDependOnHowWorkersShareTheRows(t *testing.T) {
	call := must(aggregate.Bind(expr.NewEnv(t.Context()), "sum", aggregate.Arguments{Values: []*expr.Expr{ratio}}))
	for share := 1; share < 1000; share += 37 {
		workers := []aggregate.States{newStates(call, 1), newStates(call, 1)}
		for i, times := range []int{share, 1000 - share} {
			must(0, addMany(call, workers[i], times, sqltype.Value{}, sqltype.Value{}, sqltype.Value{}, sqltype.Value{}, sqltype.DoubleValue(0.1)))
		}
		if got := must(merged(call, 1, workers).Results(vector.All(1))).Value(0).Double(); got != 100 {
			t.Fatalf("with %d rows in one worker: %v", share, got)
		}
	}
}

func TestStatesKeepOnlyWhatTheResultCanShow(t *testing.T) {
	env := expr.NewEnv(t.Context())
	for _, call := range []*aggregate.Call{
		must(aggregate.Bind(env, "group_concat", aggregate.Arguments{Values: all[:1], Order: []expr.SortKey{{Expr: word, Descending: true}}, Separator: ","})),
		must(aggregate.Bind(env, "group_concat", aggregate.Arguments{Values: []*expr.Expr{env.TextLiteral("")}})),
		must(aggregate.Bind(env, "json_objectagg", aggregate.Arguments{Values: []*expr.Expr{number, word}})),
		aggregate.Max(word),
	} {
		states := newStates(call, 1)
		for i := range 5000 {
			must(0, addMany(call, states, 3, sqltype.TextValue(fmt.Sprintf("%040d", i))))
		}
		if size := states.Size(); size > 16<<10 || size < 40 {
			t.Errorf("%s holds %d bytes", call, size)
		}
	}
}

func TestJSONPastTheLongestResultIsAnError(t *testing.T) {
	call := must(aggregate.Bind(expr.NewEnv(t.Context()), "json_arrayagg", aggregate.Arguments{Values: all[:1]}))
	err := addMany(call, newStates(call, 1), 65, sqltype.TextValue(strings.Repeat("x", 1<<20)))
	if err == nil || !strings.Contains(err.Error(), "max_allowed_packet") {
		t.Errorf("got %v", err)
	}
}

func TestSortingAListStopsWithItsQuery(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	call := must(aggregate.Bind(expr.NewEnv(ctx), "json_arrayagg", aggregate.Arguments{Values: all[:1]}))
	states := newStates(call, 1)
	must(0, addMany(call, states, 100_000))
	cancel()
	if _, err := states.Results(vector.All(1)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCallsThatDifferAreNotEqual(t *testing.T) {
	env := expr.NewEnv(t.Context())
	arguments := []aggregate.Arguments{
		{Values: all[:1], Separator: "x"}, {Values: all[:1], Separator: "X"}, {Values: all[:2], Separator: "x"}, {Values: all[:1], Separator: "x", Distinct: true},
		{Values: all[:1], Separator: "x", Order: []expr.SortKey{{Expr: word}}}, {Values: []*expr.Expr{word, word}, Separator: "x"},
		{Values: all[:1], Separator: "x", Order: []expr.SortKey{{Expr: word, Descending: true}}},
	}
	for i := range arguments {
		for j := range arguments {
			a, b := must(aggregate.Bind(env, "group_concat", arguments[i])), must(aggregate.Bind(env, "group_concat", arguments[j]))
			if aggregate.Equal(a, b) != (i == j) || (a.String() == b.String()) != (i == j) {
				t.Errorf("%s and %s", a, b)
			}
		}
	}
}
