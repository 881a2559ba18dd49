package planner

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

const (
	// streamedRow is the weight of one row of a log. It makes any log outweigh any report.
	streamedRow = 1e18
	// heavy is more than a report weighs, and less than a log under several filters.
	heavy = 1e10

	unknownRows  = 1000
	filterFactor = 10
	groupRows    = 10_000
	limitRows    = 100
)

// weight is a rough count of a node's rows: enough to tell which of two nodes to hold in memory.
func weight(ctx *sql.Context, node sql.Node) float64 {
	var input float64
	for _, child := range node.Children() {
		input = max(input, weight(ctx, child))
	}
	switch n := node.(type) {
	case *plan.RecursiveTable: // It changes at every round, so the other side is the one to keep.
		return math.Inf(1)
	case *plan.RecursiveCte:
		return unknownRows
	case *plan.Filter:
		return input / filterFactor
	case *plan.GroupBy, *plan.Distinct:
		return min(input, groupRows)
	case *plan.Limit, *plan.TopN:
		return min(input, limitRows)
	case sql.TableNode:
		return tableWeight(ctx, n.UnderlyingTable())
	}
	if len(node.Children()) == 0 {
		return tableWeight(ctx, node)
	}
	return input
}

// tableWeight takes a table, or a node that is its own source of rows.
func tableWeight(ctx *sql.Context, table any) float64 {
	rows := float64(unknownRows)
	if counted, ok := table.(sql.StatisticsTable); ok {
		// A table that cannot be counted will fail the query when it is read.
		if count, _, err := counted.RowCount(ctx); err == nil {
			rows = float64(max(count, 1))
		}
	}
	if log, ok := table.(interface{ Streamed() bool }); ok && log.Streamed() {
		return rows * streamedRow
	}
	if wrapper, ok := table.(sql.TableWrapper); ok {
		return tableWeight(ctx, wrapper.Underlying())
	}
	return rows
}
