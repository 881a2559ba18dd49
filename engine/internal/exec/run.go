// Package exec runs a plan, as one parallel pipeline of batches.
//
// Opening a node gives a stream: its rows, cut into numbered parts that workers read independently.
// A table's parts are its chunks. Filters, projections and the probing side of a join wrap the reader
// of their input, so one worker takes a batch through all of them. An operator that needs all its input,
// such as a group or a sort, reads it when it is opened, and its result is a new stream with parts of its own.
//
// No operator has a second way of working for large inputs. Each worker has a workspace of bounded
// size, and when that is full its rows go into blocks, which the budget moves to disk if it must.
package exec

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/spill"
)

// Options say how a plan is run.
type Options struct {
	// Env is the statement's. Its context carries the budget.
	Env *expr.Env
	// Threads is the most workers that read one stream.
	Threads int
}

// run is one execution of a plan, or one round of a recursion in it.
type run struct {
	Options
	ctx   context.Context
	store *spill.Store
	// workspaceBytes is the most that one worker's hash table or sort buffer should take.
	workspaceBytes int64

	// whole is the run of the whole plan. In a round of a recursion, previous has the rows of the round before.
	whole     *run
	recursion *plan.Recursion
	previous  *spill.Table

	spools     memo[*plan.Spool, *spill.Table]
	subqueries memo[*plan.Subquery, *expr.Expr]
	heldSides  memo[*plan.Join, *heldSide]

	mu      sync.Mutex
	closers []func()
}

const (
	// The workspaces of one operator together take at most this share of the budget.
	workspaceShare = 8
	// A larger workspace would only fall out of the processor's cache.
	largestWorkspace  = 24 << 20
	smallestWorkspace = 1 << 10
)

func newRun(options Options) *run {
	options.Threads = max(options.Threads, 1)
	ctx := options.Env.Context
	r := &run{Options: options, ctx: ctx, store: spill.NewStore(ctx)}
	r.whole = r
	r.workspaceBytes = min(max(budget.Limit(ctx)/workspaceShare/int64(options.Threads), smallestWorkspace), largestWorkspace)
	r.onClose(r.store.Close)
	return r
}

func (r *run) onClose(release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closers = append(r.closers, release)
}

// close frees all that the run holds. The caller must first wait until every worker has ended.
func (r *run) close() {
	for _, release := range slices.Backward(r.closers) {
		release()
	}
	r.closers = nil
}

// open returns a node's rows. Sent lists the keys that the joins above the node will look for, so the
// node may leave out rows that have other keys.
func (r *run) open(original plan.Node, sent ...sentKeys) (*stream, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	node, err := r.withSubqueryValues(original)
	if err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case *plan.Scan:
		return r.scan(n, sent)
	case *plan.Values:
		return values(n), nil
	case *plan.Filter:
		return r.over(n.Input, sent, func(s *stream) *stream { return filter(s, n.Conditions) })
	case *plan.Project:
		return r.over(n.Input, sentThrough(sent, n.Items), func(s *stream) *stream { return project(s, n.Items) })
	case *plan.Expand:
		return r.over(n.Input, nil, func(s *stream) *stream { return r.expand(s, n) })
	case *plan.Join:
		return r.join(n, original.(*plan.Join), sent)
	case *plan.Group:
		return r.group(n)
	case *plan.Sort:
		return r.sort(n)
	case *plan.Window:
		return r.window(n)
	case *plan.Limit:
		return r.limit(n)
	case *plan.Union:
		return r.union(n)
	case *plan.Recursive:
		return r.recursive(n), nil
	case *plan.PreviousRound:
		return stored(r.previous, n.Output), nil
	case *plan.Shared:
		return r.shared(n)
	}
	panic(fmt.Sprintf("the planner has left a %T", node))
}

// over opens an input, and wraps its stream in a step that works batch by batch.
func (r *run) over(input plan.Node, sent []sentKeys, wrap func(*stream) *stream) (*stream, error) {
	s, err := r.open(input, sent...)
	if err != nil {
		return nil, err
	}
	return wrap(s), nil
}

// ownerOf returns the run that should keep a node's rows for reuse. That is the run of the whole plan,
// unless the rows change with each round of the current recursion.
func (r *run) ownerOf(node plan.Node) *run {
	if plan.ReadsPreviousRound(node, r.recursion) {
		return r
	}
	return r.whole
}

// memo computes a value once for each key. It is safe for concurrent use.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.results == nil {
		m.results = map[K]func() (V, error){}
	}
	if m.results[key] == nil {
		m.results[key] = sync.OnceValues(compute)
	}
	result := m.results[key]
	m.mu.Unlock()
	return result()
}
