package bridge

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// OwnSession is embedded in the sessions of our engine, in which go-mysql-server evaluates nothing.
// A Table shows those its exact types, and any other session the nearest that go-mysql-server has.
type OwnSession struct{}

func (OwnSession) own() {}

func isOwn(ctx *sql.Context) bool {
	if ctx == nil {
		return false
	}
	_, own := ctx.Session.(interface{ own() })
	return own
}

// Zone is the session's time_zone.
func Zone(ctx *sql.Context) (*time.Location, error) {
	setting, err := ctx.GetSessionVariable(ctx, "time_zone")
	if err != nil {
		return nil, err
	}
	name, _ := setting.(string)
	return sqltype.ParseZone(name)
}
