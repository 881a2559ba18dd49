package session

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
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

// explain prints the plan as a tree, a line to a row, whatever format is asked for.
func (st *statement) explain(p parsed, n *ast.Explain) (result, error) {
	node, err := st.plan(p, n.Statement)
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

// shape makes the last changes to a result from go-mysql-server.
func (p parsed) shape(ctx *sql.Context, outcome result) (result, error) {
	if p.keyword == "do" {
		outcome.schema = nil
	}
	show, ok := p.tree.(*ast.Show)
	if !ok || !listsColumns(show) {
		return outcome, nil
	}
	rows, err := sql.RowIterToRows(ctx, outcome.iter)
	if err != nil {
		return result{}, err
	}
	// Each row is that of SHOW FULL COLUMNS, for which askForFullColumns has asked.
	const typ, collation, privileges, comment = 1, 2, 7, 8
	for _, row := range rows {
		plain, named, _ := strings.Cut(row[typ].(string), " COLLATE ")
		if named != "" && !strings.Contains(named, "'") {
			row[typ], _, _ = strings.Cut(plain, " CHARACTER SET ")
			row[collation] = named
		}
		row[privileges] = "select"
	}
	var dropped []int
	switch {
	case p.keyword != "show": // DESCRIBE
		dropped = []int{privileges, collation}
	case !p.full:
		dropped = []int{comment, privileges, collation}
	}
	schema := slices.Clone(outcome.schema)
	for _, column := range dropped {
		schema = slices.Delete(schema, column, column+1)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	return listing(schema, rows...)
}

func listsColumns(n *ast.Show) bool {
	return strings.EqualFold(n.Type, "columns") || strings.EqualFold(n.Type, "fields")
}

// askForFullColumns makes every listing of columns a full one, for shape to cut down.
func (p *parsed) askForFullColumns() {
	if show, ok := p.tree.(*ast.Show); ok && listsColumns(show) {
		p.full, show.Full = show.Full, true
	}
}
