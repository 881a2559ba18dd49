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

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// shownTable is the name of the table that a listing is read as.
const shownTable = "shown"

// listing makes a result of rows that are already in memory.
func (st *statement) listing(list *stockRows) (result, error) {
	table, err := list.table(st.ctx, shownTable)
	if err != nil {
		return result{}, err
	}
	all := &plan.Scan{Table: table, Alias: shownTable}
	lowered := &frontend.Result{Plan: all}
	for i, c := range table.Columns() {
		column := expr.Column{Name: c.Name, Type: c.Type, Nullable: true}
		all.Output, all.Fields = append(all.Output, new(column)), append(all.Fields, scan.Field{Column: i})
		column.Nullable = c.Nullable
		lowered.Columns = append(lowered.Columns, column)
	}
	q, err := st.plan(lowered)
	return result{query: q}, err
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
		return st.listing(&stockRows{sql.Schema{{Name: name, Type: types.Uint64}}, []sql.Row{{uint64(len(rows))}}})
	}
	if n.Limit != nil {
		rows = rows[min(len(rows), wholeNumber(n.Limit.Offset)):]
		rows = rows[:min(len(rows), wholeNumber(n.Limit.Rowcount))]
	}
	schema := textColumns("Level", "Code", "Message")
	schema[1].Type = types.Uint32
	return st.listing(&stockRows{schema, rows})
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
	return st.listing(&stockRows{textColumns("Grants for " + user + "@%"), []sql.Row{{grant}}})
}

func (st *statement) showPrivileges(p *frontend.Statement) (result, error) {
	list, err := st.runStock(p, p.Tree)
	if err != nil {
		return result{}, err
	}
	return st.listing(list)
}

// explain prints the plan as a tree, a line to a row.
func (st *statement) explain(p *frontend.Statement, n *ast.Explain) (result, error) {
	lowered, err := st.lower(p, n.Statement.(ast.SelectStatement), math.MaxInt64)
	if err != nil {
		return result{}, err
	}
	q, err := st.plan(lowered)
	if err == nil && n.Analyze {
		err = q.drain()
	}
	if err != nil {
		return result{}, err
	}
	lines, err := exec.Explain(st.execOptions(), q.plan)
	if err != nil {
		return result{}, err
	}
	list := &stockRows{schema: textColumns("plan")}
	for _, line := range lines {
		list.rows = append(list.rows, sql.Row{line})
	}
	return st.listing(list)
}

// Uptime is how many seconds the process has run, rounded up.
func Uptime() int64 { return 1 + int64(time.Since(variables.ServerStartUpTime).Seconds()) }

// show answers SHOW and DESCRIBE. go-mysql-server makes the whole list, and LIKE or WHERE is then a query over it.
func (st *statement) show(p *frontend.Statement, n *ast.Show) (result, error) {
	kind, full := strings.ToLower(n.Type), n.Full
	switch kind {
	case "warnings", "errors":
		return st.showWarnings(n, kind)
	case "status":
		// Clients divide by it, and go-mysql-server leaves it at zero.
		_ = sql.StatusVariables.SetGlobal("Uptime", Uptime())
	case "create view", "create table":
		name := nameOf(cmp.Or(n.Table.DbQualifier.String(), st.ctx.GetCurrentDatabase()), n.Table.Name.String())
		if o := st.session.state.objects[name]; o != nil && o.view != nil {
			return st.listing(showCreateView(o))
		}
	case "columns", "fields":
		n.Full = true
		database := n.Table.DbQualifier.String()
		if n.ShowTablesOpt != nil {
			database = cmp.Or(n.ShowTablesOpt.DbName, database)
		}
		st.refreshColumns(nameOf(cmp.Or(database, st.ctx.GetCurrentDatabase()), n.Table.Name.String()))
	}
	filter := takeFilter(n)
	list, err := st.runStock(p, n)
	if err != nil {
		return result{}, st.withAdvice(err, n)
	}
	switch kind {
	case "columns", "fields":
		cutColumnList(list, p.Keyword != "show", full)
	case "collation":
		for i, name := range []string{"Collation", "Charset", "Id", "Default", "Compiled", "Sortlen", "Pad_attribute"} {
			list.schema[i].Name = name
		}
	case "charset":
		list.rows = nil
		for _, set := range charsetRows() {
			list.rows = append(list.rows, sql.Row{set[0], set[2], set[1], set[3]})
		}
	case "table status":
		st.mendTableStatus(list, cmp.Or(n.Database, st.ctx.GetCurrentDatabase()))
	}
	if filter == nil {
		return st.listing(list)
	}
	return st.filtered(p, list, filter, slices.Contains([]string{"tables", "table status", "databases", "schemas"}, kind))
}

// mendTableStatus also adds the views, which have only a name and a comment.
func (st *statement) mendTableStatus(list *stockRows, database string) {
	for _, row := range list.rows {
		mendSizes(st.ctx, st.session.host.analyzer().Catalog, database, list.schema, row)
	}
	for _, o := range own(st.ctx, database) {
		if o.view != nil {
			row := make(sql.Row, len(list.schema))
			row[0], row[list.schema.IndexOfColName("comment")] = o.table.Name(), "VIEW"
			list.rows = append(list.rows, row)
		}
	}
	for _, column := range list.schema[1:] {
		column.Nullable = true
	}
}

// withAdvice replaces go-mysql-server's error for a name that it did not find by the one that a query gets.
func (st *statement) withAdvice(err error, n *ast.Show) error {
	if !sql.ErrTableNotFound.Is(err) && !sql.ErrDatabaseNotFound.Is(err) {
		return err
	}
	databaseName := n.Database
	if n.ShowTablesOpt != nil {
		databaseName = cmp.Or(n.ShowTablesOpt.DbName, databaseName)
	}
	if n.Table.IsEmpty() {
		return st.compiler.UnknownDatabase(databaseName)
	}
	table := n.Table
	table.DbQualifier = ast.NewTableIdent(cmp.Or(databaseName, table.DbQualifier.String()))
	_, advised := st.compiler.Lookup(table)
	return cmp.Or(advised, err)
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
func (st *statement) filtered(p *frontend.Statement, list *stockRows, filter *ast.ShowFilter, listsNames bool) (result, error) {
	for i, c := range list.schema {
		if !types.IsTextOnly(c.Type) {
			continue
		}
		if c.Type = bridge.SQLType(sqltype.LongText); listsNames && i == 0 {
			c.Type = bridge.SQLType(sqltype.Text)
		}
	}
	table, err := list.table(st.ctx, shownTable)
	if err != nil {
		return result{}, err
	}
	condition := filter.Filter
	if condition == nil {
		condition = &ast.ComparisonExpr{Left: ast.NewColName(list.schema[0].Name), Operator: ast.LikeStr, Right: ast.NewStrVal([]byte(filter.Like))}
	}
	lowered, err := await(st, func() (*frontend.Result, error) { return st.compiler.Filter(p, table, condition) })
	if err != nil {
		return result{}, err
	}
	q, err := st.plan(lowered)
	return result{query: q}, err
}

// cutColumnList turns the list of SHOW FULL COLUMNS into that of DESCRIBE or SHOW COLUMNS, and
// moves each collation from its type to its own column.
func cutColumnList(list *stockRows, describe, full bool) {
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
