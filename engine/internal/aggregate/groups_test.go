package aggregate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
)

var (
	word   = expression.NewGetField(0, types.CreateLongText(sql.Collation_utf8mb4_0900_ai_ci), "word", true)
	number = expression.NewGetField(1, types.Int64, "number", true)
	money  = expression.NewGetField(2, types.MustCreateColumnDecimalType(18, 2), "money", true)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// callOf takes a name such as "sum" or "sum distinct".
func callOf(ctx *sql.Context, name string, arg sql.Expression) sql.Expression {
	name, distinct := strings.CutSuffix(name, " distinct")
	all := Signatures()
	signature := all[slices.IndexFunc(all, func(s *Signature) bool { return s.Name == name })]
	return must(signature.Call(ctx, Arguments{Values: []sql.Expression{arg}, Distinct: distinct}))
}

func printed(ctx *sql.Context, g *Groups) string {
	return fmt.Sprint(must(sql.RowIterToRows(ctx, must(g.Rows(ctx)))))
}

// The answers of the one-by-one path are checked against MySQL in package operator.
func TestWorkersWithWeightsAndUnboxedNumbersAgreeWithRowsOneByOne(t *testing.T) {
	ctx := sql.NewEmptyContext()
	outputs := []sql.Expression{word, callOf(ctx, "bit_xor", number), callOf(ctx, "sum distinct", money)}
	for _, name := range []string{"count", "sum", "avg", "min", "max"} {
		outputs = append(outputs, callOf(ctx, name, number), callOf(ctx, name, money))
	}
	p := must(NewPlan(ctx, plan.NewGroupBy(outputs, []sql.Expression{word}, nil)))
	if !p.Mergeable() {
		t.Fatal("not mergeable")
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		whole, workers := p.NewGroups(), []*Groups{p.NewGroups(), p.NewGroups(), p.NewGroups()}
		for i := range int64(60) {
			values := []int64{[]int64{math.MaxInt64, math.MinInt64, -5, 7}[random.IntN(4)], random.Int64N(1e18) - 5e17}
			row, n := sql.Row{string("aAbBcCdD"[random.IntN(8)]), values[0], apd.New(values[1], -2)}, 1+random.Int64N(4)
			for range n {
				must(0, whole.Fold(ctx, row, 1, Rank{}))
			}
			g := workers[random.IntN(len(workers))]
			group, isNew, err := g.Find(ctx, row[:1], Rank{Chunk: i / 8, Sequence: i % 8})
			if must(isNew, err) {
				must(0, g.Describe(ctx, group, row))
			}
			for j, f := range p.Aggregates {
				if f.Fixed && random.IntN(2) == 0 {
					group.States[j].(FixedState).AddFixed(values[f.Args[0].(*expression.GetField).Index()-1], n)
				} else {
					must(0, f.Fold(ctx, &g.Workspace, group.States[j], row, n))
				}
			}
		}
		for _, other := range workers[1:] {
			must(0, workers[0].Merge(ctx, other))
		}
		if got, want := printed(ctx, workers[0]), printed(ctx, whole); got != want {
			t.Fatalf("seed %d:\ngot  %s\nwant %s", seed, got, want)
		}
	}
}

func TestFloatSumDoesNotDependOnHowWorkersShareTheRows(t *testing.T) {
	ctx := sql.NewEmptyContext()
	p := must(NewPlan(ctx, plan.NewGroupBy([]sql.Expression{callOf(ctx, "sum", expression.NewGetField(0, types.Float64, "x", true))}, nil, nil)))
	for seed := range uint64(20) {
		random, workers := rand.New(rand.NewPCG(seed, 1)), []*Groups{p.NewGroups(), p.NewGroups()}
		for range 1000 {
			must(0, workers[random.IntN(2)].Fold(ctx, sql.Row{0.1}, 1, Rank{}))
		}
		must(0, workers[0].Merge(ctx, workers[1]))
		if got := printed(ctx, workers[0]); got != "[[100]]" {
			t.Fatalf("seed %d: %s", seed, got)
		}
	}
}

func TestAggregateThatKeepsOrderIsNotMergeable(t *testing.T) {
	ctx := sql.NewEmptyContext()
	if must(NewPlan(ctx, plan.NewGroupBy([]sql.Expression{callOf(ctx, "json_arrayagg", number)}, nil, nil))).Mergeable() {
		t.Fatal("JSON_ARRAYAGG is mergeable")
	}
}
