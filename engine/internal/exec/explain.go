package exec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// Explain describes a plan from planner.Plan, a line for each node. It reads the summaries, but no rows.
func Explain(options Options, planned plan.Node) ([]string, error) {
	e := &explainer{env: options.Env, spools: map[*plan.Spool]int{}}
	e.node(planned, "", "")
	return e.lines, e.err
}

type explainer struct {
	env    *expr.Env
	spools map[*plan.Spool]int
	lines  []string
	err    error
}

// node adds a node's line after a branch of the tree, and those of its inputs after a trunk.
func (e *explainer) node(node plan.Node, branch, trunk string) {
	inputs := plan.Inputs(node)
	switch n := node.(type) {
	case *plan.Join:
		held, streamed := n.Sides()
		inputs = []plan.Node{streamed, held}
	case *plan.Shared:
		if e.spools[n.Spool] == 0 {
			e.spools[n.Spool], inputs = len(e.spools)+1, []plan.Node{n.Spool.Input}
		}
	}
	for _, own := range plan.Exprs(node) {
		own.Contains(func(part *expr.Expr) bool {
			if part.Op == expr.OpSubquery {
				inputs = append(inputs, part.Query.(*plan.Subquery).Plan)
			}
			return false
		})
	}
	e.lines = append(e.lines, branch+e.title(node))
	for i, input := range inputs {
		if i < len(inputs)-1 {
			e.node(input, trunk+" ├─ ", trunk+" │  ")
		} else {
			e.node(input, trunk+" └─ ", trunk+"    ")
		}
	}
}

func (e *explainer) title(node plan.Node) string {
	switch n := node.(type) {
	case *plan.Scan:
		return e.scanTitle(n)
	case *plan.Values:
		return fmt.Sprintf("Values: %d rows", len(n.Rows))
	case *plan.Filter:
		return "Filter: " + conjunction(n.Conditions)
	case *plan.Project:
		return "Project: " + list(plan.ExprsOf(n.Items))
	case *plan.Join:
		return joinTitle(n)
	case *plan.Group:
		var calls []fmt.Stringer
		for _, a := range n.Aggregates {
			calls = append(calls, a.Call)
		}
		return "Group" + clauses(labelled("by", list(n.Keys)), list(calls), labelled("the first row by", order(n.Order)), wanted(n.Wanted))
	case *plan.Sort:
		return "Sort" + clauses(order(n.Keys), wanted(n.Wanted))
	case *plan.Limit:
		return fmt.Sprintf("Limit: %d rows after %d", n.Count, n.Offset)
	case *plan.Window:
		var names []string
		for _, c := range n.Calls {
			names = append(names, c.Call.Name)
		}
		return "Window" + clauses(strings.Join(names, ", "), labelled("partition by", list(n.Partition)), labelled("order by", order(n.Order)))
	case *plan.Recursive:
		return "Recursive " + n.Of.Name
	case *plan.PreviousRound:
		return "Previous round of " + n.Of.Name
	case *plan.Expand:
		return n.Name + ": " + n.Argument.String()
	case *plan.Shared:
		return fmt.Sprint("Shared rows ", e.spools[n.Spool])
	}
	return "Union"
}

func (e *explainer) scanTitle(n *plan.Scan) string {
	opened, err := n.Table.Open(e.env.Context, n.WithoutSubqueries().Request(e.env))
	if err != nil {
		e.err = err
		return ""
	}
	defer opened.Close()
	direction := ""
	if n.Backwards {
		direction = "backwards"
	}
	return "Scan " + n.Table.Name() + clauses(list(plan.Read(n.Output)), labelled("where", conjunction(n.Conditions)), direction, opened.Describe())
}

func joinTitle(n *plan.Join) string {
	m := n.Match()
	pairs := func(pairs []plan.Pair) string {
		var texts []string
		for _, p := range pairs {
			texts = append(texts, fmt.Sprint(p.Held, " ", p.Op, " ", p.Streamed))
		}
		return strings.Join(texts, " AND ")
	}
	var alternatives []string
	for _, keys := range m.Alternatives {
		alternatives = append(alternatives, pairs(keys))
	}
	held := ""
	if n.HoldsLeft && n.Kind != plan.Inner {
		held = "holds its left side"
	}
	return [...]string{"Inner", "Left", "Full", "Semi", "Anti", "Mark"}[n.Kind] + " join" + clauses(
		labelled("hashes", pairs(m.Keys)), labelled("hashes each of", strings.Join(alternatives, " OR ")),
		labelled("searches", pairs(m.Bounds)), labelled("tests", conjunction(m.Residual)), held)
}

// clauses joins those that are not empty, to follow a title.
func clauses(texts ...string) string {
	if texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" }); len(texts) == 0 {
		return ""
	}
	return ": " + strings.Join(texts, "; ")
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + " " + text
}

func wanted(rows int64) string {
	if rows == 0 {
		return ""
	}
	return fmt.Sprint("only the first ", rows)
}

func list[T fmt.Stringer](members []T) string { return joined(members, ", ") }

func conjunction(conditions []*expr.Expr) string { return joined(conditions, " AND ") }

func joined[T fmt.Stringer](members []T, separator string) string {
	texts := make([]string, len(members))
	for i, member := range members {
		texts[i] = member.String()
	}
	return strings.Join(texts, separator)
}

func order(keys []expr.SortKey) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		if texts[i] = key.Expr.String(); key.Descending {
			texts[i] += " DESC"
		}
	}
	return strings.Join(texts, ", ")
}
