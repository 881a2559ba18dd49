package frontend

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// logColumn is a column of one of the logs' tables, as that table declares it.
type logColumn struct {
	*scan.Column
	table scan.Table
}

// origins tells which of a statement's columns have the values of a logColumn, under whatever name, and through any
// views, derived tables and WITH. A column of an attached file or a temporary table has no origin, whatever it is called.
type origins struct {
	of     map[*expr.Column]logColumn
	traced map[plan.Node]bool
}

// trace notes the origins of the columns in and below a node.
func (o *origins) trace(node plan.Node) {
	if o.traced == nil {
		o.of, o.traced = map[*expr.Column]logColumn{}, map[plan.Node]bool{}
	}
	if o.traced[node] {
		return
	}
	o.traced[node] = true
	for _, input := range plan.Inputs(node) {
		o.trace(input)
	}
	switch node := node.(type) {
	case *plan.Scan:
		_, ofLogs := node.Table.(interface{ Typed() bool })
		for i, column := range node.Output {
			// A table function's columns have no database, and those that it adds to a table's own have comments.
			if declared := &node.Table.Columns()[node.Fields[i].Column]; ofLogs || column.Database == "" && declared.Comment != "" {
				o.of[column] = logColumn{declared, node.Table}
			}
		}
	case *plan.Shared:
		o.trace(node.Spool.Input)
	case *plan.Project:
		for _, item := range node.Items {
			if origin, found := o.of[item.Expr.Column]; found {
				o.of[item.Column] = origin
			}
		}
	}
}
