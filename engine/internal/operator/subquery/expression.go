package subquery

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// A correlated subquery's remembered answers take at most this many bytes, and this share of the budget.
const (
	memoBytes = 32 << 20
	memoShare = 16
)

// Kind is what a subquery's rows are asked for.
type Kind int8

// The kinds.
const (
	Scalar Kind = iota
	Exists
	In
)

// Query is a planned subquery.
type Query struct {
	Kind    Kind
	Plan    sql.Node
	Builder sql.NodeExecBuilder
	Frame   *Frame
	// Outer are the columns of enclosing queries that the plan reads, at any depth.
	Outer []sql.Expression
	// Volatile tells that two runs can differ even if those columns do not.
	Volatile bool

	constant atomic.Pointer[answer] // set if there is only one answer

	mu         sync.Mutex
	memo       map[string]*answer
	held, room int64
	account    budget.Account
	key        []byte
}

type answer struct {
	value any
	set   *set
}

// Expression is a subquery in an expression. It is safe for concurrent use.
// Its children are the operands of IN, then the columns of the enclosing row
// that it reads, so that whoever supplies the row can tell which matter.
type Expression struct {
	query    *Query
	operands []sql.Expression
	reads    []sql.Expression
	// places has where the plan expects each of reads in the frame's row.
	places []int
	key    tuple.Key
}

// New returns the expression. For IN, each operand has the type of the plan's column in its place.
func New(ctx *sql.Context, query *Query, operands, reads []sql.Expression) *Expression {
	e := &Expression{query: query, operands: operands, reads: reads, key: tuple.NewKey(tuple.Types(ctx, operands))}
	for _, field := range reads {
		e.places = append(e.places, field.(*expression.GetField).Index())
	}
	return e
}

// Query is the subquery, which all copies of the expression share.
func (e *Expression) Query() *Query { return e.query }

func (e *Expression) Resolved() bool               { return true }
func (e *Expression) IsNullable(*sql.Context) bool { return e.query.Kind != Exists }

// IsNonDeterministic tells that the value depends on more than the children.
func (e *Expression) IsNonDeterministic() bool {
	return e.query.Volatile || len(e.query.Outer) > len(e.reads)
}

func (e *Expression) Children() []sql.Expression {
	return append(e.operands[:len(e.operands):len(e.operands)], e.reads...)
}

func (e *Expression) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	changed := *e
	changed.operands, changed.reads = children[:len(e.operands)], children[len(e.operands):]
	return &changed, nil
}

func (e *Expression) Type(ctx *sql.Context) sql.Type {
	if e.query.Kind != Scalar {
		return types.Boolean
	}
	return e.query.Plan.Schema(ctx)[0].Type
}

func (e *Expression) String() string {
	title := [...]string{Scalar: "Subquery", Exists: "Exists", In: fmt.Sprintf("%v In", e.operands)}[e.query.Kind]
	return strings.TrimSpace(tuple.Describe(title, e.query.Plan))
}

func (e *Expression) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	result := e.query.constant.Load()
	if result == nil {
		var err error
		if result, err = e.answer(ctx, row); err != nil {
			return nil, err
		}
	}
	if e.query.Kind != In {
		return result.value, nil
	}
	return result.set.contains(ctx, e.operands, row)
}

// answer runs the subquery, unless it has lately run for the same outer values.
func (e *Expression) answer(ctx *sql.Context, row sql.Row) (_ *answer, err error) {
	q := e.query
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.Frame.row, err = e.enclosingRow(ctx, row); err != nil {
		return nil, err
	}
	if q.key, err = appendIdentity(ctx, q.key[:0], q.Outer, nil); err != nil {
		return nil, err
	}
	if known, ok := q.memo[string(q.key)]; ok && !q.Volatile {
		return known, nil
	}
	if q.memo == nil || q.held > q.room {
		q.memo, q.held = map[string]*answer{}, 0
		q.room = min(memoBytes, budget.Limit(ctx)/memoShare)
		q.account.Release(ctx)
	}
	result, err := e.run(ctx)
	if err != nil {
		return nil, err
	}
	if len(q.Outer) == 0 && !q.Volatile {
		q.constant.Store(result)
	}
	q.memo[string(q.key)] = result
	return result, q.hold(ctx, budget.MapEntry+int64(len(q.key))+budget.ValueSize(ctx, result.value))
}

// enclosingRow has the values that the plan reads, at their places. Once a projection has been
// flattened into a scan, they are no longer at those places in the row itself.
func (e *Expression) enclosingRow(ctx *sql.Context, row sql.Row) (enclosing sql.Row, err error) {
	if len(e.places) > 0 {
		enclosing = make(sql.Row, slices.Max(e.places)+1)
	}
	for i := 0; i < len(e.reads) && err == nil; i++ {
		enclosing[e.places[i]], err = e.reads[i].Eval(ctx, row)
	}
	return enclosing, err
}

func (q *Query) hold(ctx *sql.Context, bytes int64) error {
	q.held += bytes
	return q.account.Add(ctx, bytes)
}

func (e *Expression) run(ctx *sql.Context) (*answer, error) {
	q, result, rows := e.query, new(answer), 0
	switch q.Kind {
	case Exists:
		result.value = false
	case In:
		result.set = &set{key: e.key, members: map[string]struct{}{}}
	}
	return result, tuple.Each(ctx, q.Builder, q.Plan, nil, func(row sql.Row) error {
		switch rows++; {
		case q.Kind == In:
			size, err := result.set.add(ctx, row)
			if err != nil {
				return err
			}
			return q.hold(ctx, size)
		case q.Kind == Exists:
			result.value = true
		case rows > 1:
			return sql.ErrExpectedSingleRow.New()
		default:
			result.value = row[0]
		}
		return nil
	})
}
