package planner

import (
	"math"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// estimate is a rough count of a node's rows: enough to tell which side of a join to hold.
type estimate struct {
	rows float64
	// share is the fraction of its tables' rows that the node's conditions keep.
	share float64
	// remote tells that the rows come from a live table, to which a join can send its keys.
	remote bool
}

// fewRows is a number of rows that costs little to hold, or to test against each row of a log.
const fewRows = 1000

// cost estimates the work of holding a node's rows in a join.
func (p *planner) cost(node plan.Node) float64 {
	const remoteRow = 20
	e := p.estimate(node)
	if e.remote {
		return remoteRow * e.rows
	}
	return e.rows
}

func (p *planner) estimate(node plan.Node) estimate {
	e, known := p.estimates[node]
	if !known {
		e = p.count(node)
		e.rows = max(e.rows, 1)
		p.estimates[node] = e
	}
	return e
}

func (p *planner) count(node plan.Node) estimate {
	switch n := node.(type) {
	case *plan.Scan:
		return p.countScan(n)
	case *plan.Values:
		return estimate{rows: float64(len(n.Rows)), share: 1}
	case *plan.Filter:
		return p.estimate(n.Input).filtered(n.Conditions)
	case *plan.Join:
		return p.countJoin(n)
	case *plan.Group:
		if len(n.Keys) == 0 {
			return estimate{rows: 1, share: 1}
		}
		// The number of groups is unknown. A quarter is a guess, whose main effect is that a grouping is
		// held when it is joined with its own table.
		input := p.estimate(n.Input)
		return estimate{rows: input.rows / 4, share: input.share}
	case *plan.Limit:
		if n.Count <= fewRows && p.isCountedByReading(n.Input) {
			return estimate{rows: float64(n.Count), share: 1. / 50}
		}
		input := p.estimate(n.Input)
		rows := min(input.rows, float64(n.Count))
		return estimate{rows: rows, share: input.share * rows / input.rows}
	case *plan.Union:
		all := estimate{share: 1}
		for _, input := range n.Inputs {
			all.rows += p.estimate(input).rows
		}
		return all
	case *plan.Recursive:
		return estimate{rows: fewRows, share: 1}
	case *plan.PreviousRound: // It changes with each round, so the other side of a join is the one to hold.
		return estimate{rows: math.MaxInt64, share: 1}
	case *plan.Shared:
		input := p.estimate(n.Spool.Input)
		return estimate{rows: input.rows, share: input.share}
	}
	return p.estimate(plan.Inputs(node)[0])
}

// isCountedByReading tells whether a node gives the rows of one table, which would read more to count them than a LIMIT needs.
func (p *planner) isCountedByReading(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Scan:
		return p.briefOutline(n).Rows == 0
	case *plan.Project, *plan.Filter, *plan.Sort:
		return p.isCountedByReading(plan.Inputs(n)[0])
	}
	return false
}

// briefOutline is that of the scan if it may stop early, which costs nothing.
func (p *planner) briefOutline(n *plan.Scan) scan.Outline {
	brief := new(*n)
	brief.MayStop = true
	outline, _ := p.outline(brief)
	return outline
}

// outline asks a scan's table what it knows before reading. It also returns the conditions that it
// passed to the table, which are those without a subquery.
func (p *planner) outline(n *plan.Scan) (scan.Outline, []*expr.Expr) {
	known := n.WithoutSubqueries()
	outline, found := p.outlines[n]
	if !found && p.err == nil {
		var err error
		outline, err = n.Table.Outline(p.env.Context, known.Request(p.env))
		p.outlines[n] = outline
		p.fail(err)
	}
	return outline, known.Conditions
}

func (p *planner) countScan(n *plan.Scan) estimate {
	outline, asked := p.outline(n)
	unjudged := slices.Clone(n.Conditions)
	for i, judged := range outline.Judged {
		if judged {
			unjudged = slices.DeleteFunc(unjudged, func(e *expr.Expr) bool { return e == asked[i] })
		}
	}
	return estimate{rows: float64(outline.Rows), share: 1, remote: outline.Remote}.filtered(unjudged)
}

func (e estimate) filtered(conditions []*expr.Expr) estimate {
	for _, condition := range conditions {
		kept := 1. / 3
		if c, ok := condition.Comparison(); ok && c.Op == "=" || condition.Name == "in" {
			kept = 1. / 50
		}
		e.rows, e.share = e.rows*kept, e.share*kept
	}
	return e
}

// countJoin assumes a foreign key: the smaller side's keys are unique, and the larger side's keys are among them.
func (p *planner) countJoin(n *plan.Join) estimate {
	left, right := p.estimate(n.Left), p.estimate(n.Right)
	if n.Kind > plan.Full {
		return left
	}
	smaller, larger := left, right
	if smaller.rows > larger.rows {
		smaller, larger = larger, smaller
	}
	e := estimate{rows: max(larger.rows*smaller.share, smaller.rows), share: left.share * right.share}
	if match := n.Match(); match.Keys == nil && match.Alternatives == nil {
		e = estimate{rows: min(left.rows*right.rows, math.MaxFloat32), share: e.share}.filtered(n.Conditions)
	}
	if n.Kind != plan.Inner {
		e.rows = max(e.rows, left.rows)
	}
	if larger.rows == math.MaxInt64 {
		e.rows = larger.rows
	}
	return e
}
