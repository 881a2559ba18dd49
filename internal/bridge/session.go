package bridge

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Zone is the session's time_zone.
func Zone(ctx *sql.Context) (*time.Location, error) {
	setting, err := ctx.GetSessionVariable(ctx, "time_zone")
	if err != nil {
		return nil, err
	}
	name, _ := setting.(string)
	return sqltype.ParseZone(name)
}

// Connection is the collation of a session's literals. They are text even under SET NAMES binary.
func Connection(ctx *sql.Context) sqltype.Collation {
	setting, _ := ctx.GetSessionVariable(ctx, "collation_connection")
	name, _ := setting.(string)
	id, _ := sql.ParseCollation("", name, false)
	if id == sql.Collation_Unspecified || id == sql.Collation_binary {
		return sqltype.DefaultCollation
	}
	return Collation(id)
}
