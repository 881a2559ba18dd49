package session

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/resolve"
)

// maxViewExpansions bounds one statement: views that each use the one before
// twice double the plan at every step.
const maxViewExpansions = 1000

// view is kept as text, and parsed anew for each use.
type view struct {
	statement, query string
	options          ast.ParserOptions
}

func (st *statement) createView(p parsed, n *ast.DDL) error {
	state := st.session.state
	key, shared, err := st.locate(n.ViewSpec.ViewName)
	if err != nil {
		return err
	}
	previous := state.objects[key]
	if shared || previous != nil && (previous.view == nil || !n.OrReplace) {
		return alreadyExists(n, key)
	}
	if p.parameters > 0 {
		return newError(mysql.ER_VIEW_SELECT_VARIABLE, "a view cannot have ? marks")
	}
	if !strings.EqualFold(key.database, st.ctx.GetCurrentDatabase()) {
		// When the view is used, its tables are looked up in its own database.
		return newError(mysql.ER_NOT_SUPPORTED_YET, "a view is made in the current database: run USE %s first", key.database)
	}
	body, err := resolve.View(st.ctx, st.names(p), n.ViewSpec)
	if err != nil {
		return err
	}
	if slices.Contains(state.expandedViews, key) {
		return newError(mysql.ER_VIEW_RECURSIVE, "the view %s would be defined by itself", key.name)
	}
	release, err := st.session.Hold(len(p.text))
	if err != nil {
		return err
	}
	if previous != nil {
		previous.release()
	}
	end := min(n.SubStatementPositionEnd, len(p.text))
	state.objects[key] = &object{
		table: emptyTable(key.database, n.ViewSpec.ViewName.Name.String(), body.Schema(st.ctx)), release: release,
		view: &view{p.text, strings.TrimSpace(p.text[min(n.SubStatementPositionStart, end):end]), sql.LoadSqlMode(st.ctx).ParserOptions()},
	}
	return nil
}

// viewNamed parses the definition of one of the session's views. It returns nil for any other name.
func (st *statement) viewNamed(database, name string) (*ast.ViewSpec, error) {
	state, key := st.session.state, nameOf(database, name)
	o := state.objects[key]
	if o == nil || o.view == nil {
		return nil, nil
	}
	if state.expandedViews = append(state.expandedViews, key); len(state.expandedViews) > maxViewExpansions {
		return nil, newError(mysql.ER_TOO_MANY_TABLES, "the statement uses views more than %d times; keep a step in a temporary table", maxViewExpansions)
	}
	tree, _, _, err := st.session.host.config.Analyzer.Parser.ParseWithOptions(st.ctx, o.view.statement, ';', false, o.view.options)
	if err != nil {
		return nil, err
	}
	return tree.(*ast.DDL).ViewSpec, nil
}

// showCreateView answers SHOW CREATE VIEW, and SHOW CREATE TABLE for a view.
func showCreateView(o *object) (result, error) {
	return listing(textColumns("View", "Create View", "character_set_client", "collation_connection"),
		sql.Row{o.table.name, o.view.statement, "utf8mb4", sql.Collation_utf8mb4_0900_ai_ci.Name()})
}
