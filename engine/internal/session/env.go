package session

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/bridge"
)

// readSettings gives the statement the session's variables as they are when it starts.
func (st *statement) readSettings() error {
	ctx, state := st.ctx, st.session.state
	zone, err := bridge.Zone(ctx)
	if err != nil {
		return err
	}
	mode := sql.LoadSqlMode(ctx)
	traditional := mode.ModeEnabled(sql.Traditional)
	client := ctx.Client()

	env := st.env
	env.Zone, env.Now, env.Collation = zone, ctx.QueryTime(), state.charsets.Connection
	env.Warn = func(code int, message string) {
		state.Warn(&sql.Warning{Level: "Warning", Code: code, Message: message})
	}
	env.NoZeroDate = traditional || mode.ModeEnabled("NO_ZERO_DATE")
	env.NoZeroInDate = traditional || mode.ModeEnabled("NO_ZERO_IN_DATE")
	env.RealAsFloat = mode.ModeEnabled(sql.RealAsFloat) || mode.ModeEnabled(sql.ANSI)
	env.GroupConcatMaxLen = st.number("group_concat_max_len")
	if client.User != "" {
		env.User = client.User + "@" + client.Address
	}
	env.CurrentUser, env.Database, env.Version = env.User, ctx.GetCurrentDatabase(), Version
	env.ConnectionID, env.FoundRows, env.RowCount = int64(state.ID()), state.foundRows.Load(), state.rowCount
	env.LastInsertID, env.SetLastInsertID = state.lastInsertID.Load(), state.lastInsertID.Store

	st.compiler = &frontend.Compiler{
		Env: env, Catalog: names{st}, Database: env.Database, SQLMode: mode.String(), ClientCharset: state.charsets.Client,
		MaxRecursion: st.number("cte_max_recursion_depth"), FoundRows: state.foundRows.Store,
	}
	return nil
}

// number reads a system variable that is a whole number.
func (st *statement) number(name string) int64 {
	value, _ := st.ctx.GetSessionVariable(st.ctx, name) // The name is one of go-mysql-server's.
	if unsigned, ok := value.(uint64); ok {
		return int64(min(unsigned, math.MaxInt64))
	}
	return value.(int64)
}
