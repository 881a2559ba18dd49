package session

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
)

// maxViewExpansions bounds one statement: views that each use the one before
// twice double the plan at every step.
const maxViewExpansions = 1000

// treeOverhead is about how many bytes of syntax tree a byte of SQL becomes.
const treeOverhead = 16

func (st *statement) createView(p *frontend.Statement, n *ast.DDL) error {
	state := st.session.state
	key, shared, err := st.locate(n.ViewSpec.ViewName)
	if err != nil {
		return err
	}
	previous := state.objects[key]
	if shared || previous != nil && (previous.view == nil || !n.OrReplace) {
		return alreadyExists(n, key)
	}
	if p.Parameters > 0 {
		return newError(mysql.ER_VIEW_SELECT_VARIABLE, "a view cannot have ? marks")
	}
	if !strings.EqualFold(key.database, st.ctx.GetCurrentDatabase()) {
		// When the view is used, its tables are looked up in its own database.
		return newError(mysql.ER_NOT_SUPPORTED_YET, "a view is made in the current database: run USE %s first", key.database)
	}
	body, err := await(st, func() (*frontend.Result, error) { return st.compiler.View(p) })
	if err != nil {
		return err
	}
	if slices.Contains(st.expandedViews, key) {
		return newError(mysql.ER_VIEW_RECURSIVE, "the view %s would be defined by itself", key.name)
	}
	release, err := st.session.Hold(treeOverhead * len(p.Text))
	if err != nil {
		return err
	}
	state.keep(key, &object{table: emptyTable(n.ViewSpec.ViewName.Name.String(), body.Columns), view: p, database: st.env.Database, release: release})
	return nil
}

// refreshColumns finds a view's columns again before they are listed, since its * follows the DDL in the logs. A view
// that no longer works keeps those that it had.
func (st *statement) refreshColumns(name objectName) {
	o := st.session.state.objects[name]
	if o == nil || o.view == nil {
		return
	}
	defer func(views []objectName, reads bool) { st.expandedViews, st.readsTables = views, reads }(st.expandedViews, st.readsTables)
	st.expandedViews = []objectName{name}
	compiler, env := *st.compiler, *st.env
	compiler.Env, compiler.Database, env.Warn = &env, o.database, func(int, string) {}
	if body, err := compiler.View(o.view); err == nil {
		refreshed := *o // Other sessions may share o.
		refreshed.table = emptyTable(o.table.Name(), body.Columns)
		st.session.state.objects[name] = &refreshed
	}
}

// noteExpansion counts one use of a view.
func (st *statement) noteExpansion(view objectName) error {
	if st.expandedViews = append(st.expandedViews, view); len(st.expandedViews) > maxViewExpansions {
		return newError(mysql.ER_TOO_MANY_TABLES, "the statement uses views more than %d times; keep a step in a temporary table", maxViewExpansions)
	}
	return nil
}

// showCreateView answers SHOW CREATE VIEW, and SHOW CREATE TABLE for a view.
func showCreateView(o *object) *stockRows {
	return &stockRows{
		textColumns("View", "Create View", "character_set_client", "collation_connection"),
		[]sql.Row{{o.table.Name(), o.view.Text, "utf8mb4", sql.Collation_utf8mb4_0900_ai_ci.Name()}},
	}
}
