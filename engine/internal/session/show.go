package session

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/go-mysql-server/sql/variables"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/resolve"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// listing is a result that is already in memory.
func listing(schema sql.Schema, rows ...sql.Row) (result, error) {
	return result{schema: schema, iter: sql.RowsToRowIter(rows...)}, nil
}

func textColumns(names ...string) sql.Schema {
	schema := make(sql.Schema, len(names))
	for i, name := range names {
		schema[i] = &sql.Column{Name: name, Type: types.Text}
	}
	return schema
}

func (st *statement) showWarnings(n *ast.Show, kind string) (result, error) {
	st.keepsWarnings = true
	var rows []sql.Row
	for _, warning := range st.session.state.shownWarnings {
		if kind == "warnings" || warning.Level == "Error" {
			rows = append(rows, sql.Row{warning.Level, uint32(warning.Code), warning.Message})
		}
	}
	if n.CountStar {
		name := "@@session." + strings.TrimSuffix(kind, "s") + "_count"
		return listing(sql.Schema{{Name: name, Type: types.Uint64}}, sql.Row{uint64(len(rows))})
	}
	if n.Limit != nil {
		rows = rows[min(len(rows), wholeNumber(n.Limit.Offset)):]
		rows = rows[:min(len(rows), wholeNumber(n.Limit.Rowcount))]
	}
	schema := textColumns("Level", "Code", "Message")
	schema[1].Type = types.Uint32
	return listing(schema, rows...)
}

// wholeNumber is the value of a LIMIT or OFFSET; 0 if there is none.
func wholeNumber(e ast.Expr) int {
	if literal, ok := e.(*ast.SQLVal); ok {
		number, _ := strconv.Atoi(string(literal.Val))
		return max(number, 0)
	}
	return 0
}

func (st *statement) showGrants() (result, error) {
	user := st.session.client.User
	grant := fmt.Sprintf("GRANT SELECT, CREATE TEMPORARY TABLES, CREATE VIEW, SHOW VIEW ON *.* TO %s@`%%`", sql.DefaultMySQLSchemaFormatter.QuoteIdentifier(user))
	return listing(textColumns("Grants for "+user+"@%"), sql.Row{grant})
}

// explain prints the plan as a tree, a line to a row.
func (st *statement) explain(p parsed, n *ast.Explain) (result, error) {
	node, err := st.plan(p, n.Statement.(ast.SelectStatement), math.MaxInt64)
	if err != nil {
		return result{}, err
	}
	if n.Analyze {
		if err := st.each(node, func(sql.Row) error { return nil }); err != nil {
			return result{}, err
		}
	}
	if explain := st.session.host.config.Explain; explain != nil {
		if node, err = explain(st.ctx, node); err != nil {
			return result{}, err
		}
	}
	var rows []sql.Row
	for line := range strings.Lines(sql.Describe(st.ctx, node, sql.DescribeOptions{Plan: true, Analyze: n.Analyze})) {
		rows = append(rows, sql.Row{strings.TrimRight(line, "\r\n")})
	}
	return listing(textColumns("plan"), rows...)
}

// show answers SHOW and DESCRIBE. go-mysql-server makes the whole list, and LIKE or WHERE is then a query over it.
func (st *statement) show(p parsed, n *ast.Show) (result, error) {
	kind, full := strings.ToLower(n.Type), n.Full
	switch kind {
	case "warnings", "errors":
		return st.showWarnings(n, kind)
	case "status":
		// Clients divide by it, and go-mysql-server leaves it at zero.
		_ = sql.StatusVariables.SetGlobal("Uptime", 1+int64(time.Since(variables.ServerStartUpTime).Seconds()))
	case "create view", "create table":
		name := nameOf(cmp.Or(n.Table.DbQualifier.String(), st.ctx.GetCurrentDatabase()), n.Table.Name.String())
		if o := st.session.state.objects[name]; o != nil && o.view != nil {
			return showCreateView(o)
		}
	case "columns", "fields":
		n.Full = true
	}
	filter := takeFilter(n)
	node, err := st.stockPlan(p, n)
	if err != nil {
		return result{}, err
	}
	list := &memoryTable{name: "shown", schema: node.Schema(st.ctx).Copy()}
	if err := st.each(node, func(row sql.Row) error { list.rows = append(list.rows, row); return nil }); err != nil {
		return result{}, err
	}
	switch kind {
	case "columns", "fields":
		cutColumnList(list, p.keyword != "show", full)
	case "table status":
		for _, row := range list.rows {
			mendSizes(st.ctx, st.session.host.config.Analyzer.Catalog, cmp.Or(n.Database, st.ctx.GetCurrentDatabase()), list.schema, row)
		}
	}
	if filter == nil {
		return listing(list.schema, list.rows...)
	}
	return st.filtered(p, list, filter, slices.Contains([]string{"tables", "table status", "databases", "schemas"}, kind))
}

// takeFilter removes a SHOW's LIKE or WHERE, from whichever place the parser has put it in.
func takeFilter(n *ast.Show) *ast.ShowFilter {
	filter := n.Filter
	if options := n.ShowTablesOpt; options != nil {
		filter, options.Filter = cmp.Or(options.Filter, filter), nil
	}
	if condition := cmp.Or(n.ShowIndexFilterOpt, n.ShowCollationFilterOpt); condition != nil {
		filter = &ast.ShowFilter{Filter: condition}
	}
	n.Filter, n.ShowIndexFilterOpt, n.ShowCollationFilterOpt = nil, nil, nil
	return filter
}

// filtered applies LIKE to a list's first column, or else WHERE. As in MySQL, case counts only in the names of tables and databases.
func (st *statement) filtered(p parsed, list *memoryTable, filter *ast.ShowFilter, listsNames bool) (_ result, err error) {
	for i, c := range list.schema {
		if sqltype.ClassOf(c.Type) != sqltype.Chars {
			continue
		}
		for _, row := range list.rows {
			if row[i] != nil {
				row[i] = sqltype.String(c.Type, row[i])
			}
		}
		if c.Type = sqltype.LongText; listsNames && i == 0 {
			c.Type = sqltype.Text
		}
	}
	if list.zone, err = sqltype.Zone(st.ctx); err != nil {
		return result{}, err
	}
	where := &ast.Where{Expr: filter.Filter}
	if where.Expr == nil {
		where.Expr = &ast.ComparisonExpr{Left: ast.NewColName(list.schema[0].Name), Operator: ast.LikeStr, Right: ast.NewStrVal([]byte(filter.Like))}
	}
	if err := exact.Mark(&ast.Select{Where: where}); err != nil {
		return result{}, err
	}
	node, err := resolve.Filter(st.ctx, st.names(p), list, where.Expr)
	if err == nil {
		node, err = st.planner().Plan(st.ctx, node)
	}
	if err != nil {
		return result{}, err
	}
	return st.build(node)
}

// cutColumnList turns the list of SHOW FULL COLUMNS into that of DESCRIBE or SHOW COLUMNS, and
// moves each collation from its type to its own column.
func cutColumnList(list *memoryTable, describe, full bool) {
	const typ, collation, privileges, comment = 1, 2, 7, 8
	for _, row := range list.rows {
		plain, named, _ := strings.Cut(row[typ].(string), " COLLATE ")
		if named != "" && !strings.Contains(named, "'") {
			row[typ], _, _ = strings.Cut(plain, " CHARACTER SET ")
			row[collation] = named
		}
		row[privileges] = "select"
	}
	var dropped []int
	switch {
	case describe:
		dropped = []int{privileges, collation}
	case !full:
		dropped = []int{comment, privileges, collation}
	}
	for _, column := range dropped {
		list.schema = slices.Delete(list.schema, column, column+1)
		for i := range list.rows {
			list.rows[i] = slices.Delete(list.rows[i], column, column+1)
		}
	}
}
