package window

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
)

// Signatures lists the functions that only windows have.
func Signatures() []*aggregate.Signature {
	ranking := func(name string, t sql.Type, args int) *aggregate.Signature {
		return &aggregate.Signature{Name: name, MinArgs: args, MaxArgs: args, NotNull: true, Type: aggregate.Always(t)}
	}
	picking := func(name string, minArgs, maxArgs int) *aggregate.Signature {
		return &aggregate.Signature{Name: name, MinArgs: minArgs, MaxArgs: maxArgs, Type: func(ctx *sql.Context, args []sql.Expression) sql.Type {
			value, _ := valueAndDefault(ctx, args)
			return value.Type(ctx)
		}}
	}
	return []*aggregate.Signature{
		ranking("row_number", types.Uint64, 0), ranking("rank", types.Uint64, 0), ranking("dense_rank", types.Uint64, 0),
		ranking("percent_rank", types.Float64, 0), ranking("cume_dist", types.Float64, 0), ranking("ntile", types.Uint64, 1),
		picking("lag", 1, 3), picking("lead", 1, 3),
		picking("first_value", 1, 1), picking("last_value", 1, 1), picking("nth_value", 2, 2),
	}
}

// valueAndDefault gives the first and the third argument, if there is one, in one type.
func valueAndDefault(ctx *sql.Context, args []sql.Expression) (value, fallback sql.Expression) {
	if len(args) < 3 {
		return args[0], nil
	}
	unified := exact.Unify(ctx, args[0], args[2])
	return unified[0], unified[1]
}

// rowCount evaluates an argument that counts rows.
func rowCount(ctx *sql.Context, e sql.Expression, least int64, of string) (int, error) {
	v, err := e.Eval(ctx, nil)
	n, ok := tuple.Int(v)
	if err != nil || !ok || n < least {
		return 0, fmt.Errorf("%s needs a constant integer of at least %d, not %s", of, least, e)
	}
	return int(min(n, 1<<30)), nil // No partition in memory has more rows.
}

func byPosition(value func(p *partition, row int) any) filler {
	return func(ctx *sql.Context, p *partition) error {
		return p.each(ctx, func(row int) (any, error) { return value(p, row), nil })
	}
}

func newFiller(ctx *sql.Context, call *aggregate.Call) (filler, error) {
	switch call.FunctionName() {
	case "row_number":
		return byPosition(func(_ *partition, row int) any { return uint64(row + 1) }), nil
	case "rank":
		return byPosition(func(p *partition, row int) any { return uint64(p.peers[row].start + 1) }), nil
	case "dense_rank":
		var rank uint64
		return byPosition(func(p *partition, row int) any {
			if row == 0 {
				rank = 1
			} else if p.peers[row].start == row {
				rank++
			}
			return rank
		}), nil
	case "percent_rank":
		return byPosition(func(p *partition, row int) any {
			return float64(p.peers[row].start) / float64(max(len(p.entries)-1, 1))
		}), nil
	case "cume_dist":
		return byPosition(func(p *partition, row int) any { return float64(p.peers[row].end) / float64(len(p.entries)) }), nil
	case "ntile":
		tiles, err := rowCount(ctx, call.Args[0], 1, "NTILE")
		return byPosition(func(p *partition, row int) any { return uint64(tile(row, len(p.entries), tiles) + 1) }), err
	case "lag":
		return shifted(ctx, call, -1)
	case "lead":
		return shifted(ctx, call, 1)
	case "first_value", "last_value", "nth_value":
		return fromFrame(ctx, call)
	}
	return aggregated(ctx, call)
}

// tile shares rows among tiles, the first of which take one row more.
func tile(row, rows, tiles int) int {
	size, larger := rows/tiles, rows%tiles
	if inLarger := larger * (size + 1); row >= inLarger {
		return larger + (row-inLarger)/size
	}
	return row / (size + 1)
}

func shifted(ctx *sql.Context, call *aggregate.Call, direction int) (_ filler, err error) {
	distance := 1
	if len(call.Args) > 1 {
		distance, err = rowCount(ctx, call.Args[1], 0, call.FunctionName())
	}
	value, fallback := valueAndDefault(ctx, call.Args)
	return func(ctx *sql.Context, p *partition) error {
		return p.each(ctx, func(row int) (any, error) {
			if other := row + direction*distance; other >= 0 && other < len(p.entries) {
				return value.Eval(ctx, p.entries[other].in)
			}
			if fallback == nil {
				return nil, nil
			}
			return fallback.Eval(ctx, p.entries[row].in)
		})
	}, err
}

func fromFrame(ctx *sql.Context, call *aggregate.Call) (filler, error) {
	frameOf, err := newFrame(ctx, call.Window())
	nth := 1
	if err == nil && len(call.Args) > 1 {
		nth, err = rowCount(ctx, call.Args[1], 1, "NTH_VALUE")
	}
	last := call.FunctionName() == "last_value"
	return func(ctx *sql.Context, p *partition) error {
		return p.each(ctx, func(row int) (any, error) {
			frame, err := frameOf(p, row)
			if err != nil || frame.end-frame.start < nth {
				return nil, err
			}
			if last {
				return call.Args[0].Eval(ctx, p.entries[frame.end-1].in)
			}
			return call.Args[0].Eval(ctx, p.entries[frame.start+nth-1].in)
		})
	}, err
}
