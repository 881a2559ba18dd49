package session

import (
	"context"
	"io"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/sirupsen/logrus"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// state is a session as go-mysql-server sees it. Scan workers may read variables
// and warn; all else is for the goroutine that runs the statement.
type state struct {
	*sql.BaseSession
	bridge.OwnSession
	defaults map[string]any
	charsets Charsets
	// transaction has the status flags of the open transaction, if there is one.
	transaction uint16

	// kept carries the budget's account for all that outlives a statement, and dropKept closes that account.
	kept     context.Context
	dropKept func()
	held     holdings

	objects       map[objectName]*object
	prepared      map[string]prepared
	userVariables map[string]userVariable

	warnings      warningList   // of the running statement
	shownWarnings []sql.Warning // of the last one

	// These are what FOUND_ROWS(), LAST_INSERT_ID() and ROW_COUNT() give. A query's workers set the first two.
	foundRows, lastInsertID atomic.Int64
	rowCount                int64
}

type userVariable struct {
	value   *expr.Expr
	release func()
	// warnings are those of unseenWarnings.
	warnings []sql.Warning
}

// silent takes go-mysql-server's log: errors reach the caller, and the engine never prints.
var silent = sync.OnceValue(func() *logrus.Entry {
	return logrus.NewEntry(&logrus.Logger{Out: io.Discard, Level: logrus.PanicLevel, Formatter: new(logrus.JSONFormatter)})
})

func newState(host *Host, client Client) *state {
	address, _, _ := net.SplitHostPort(client.Address)
	s := &state{
		BaseSession: sql.NewBaseSessionWithClientServer("", sql.Client{User: client.User, Address: address}, client.ID),
		defaults: map[string]any{
			"time_zone":        host.config.TimeZone,
			"sql_select_limit": int64(math.MaxInt64),
		},
		charsets:      charsetsOf(sqltype.DefaultCollation),
		objects:       map[objectName]*object{},
		prepared:      map[string]prepared{},
		userVariables: map[string]userVariable{},
	}
	s.kept, s.dropKept = host.config.Budget.Begin(context.Background())
	s.SetLogger(silent())
	s.SetCurrentDatabase(host.config.Database)
	// information_schema lists only what the session has a privilege for.
	privileges := mysql_db.NewPrivilegeSet()
	privileges.AddGlobalStatic(sql.PrivilegeType_Select, sql.PrivilegeType_ShowView)
	s.SetPrivilegeSet(privileges, 1)
	ctx := sql.NewContext(host.ctx, sql.WithSession(s))
	for name, value := range s.defaults {
		_ = s.BaseSession.SetSessionVariable(ctx, name, value) // Each is of its type.
	}
	return s
}

// MaxValue is max_allowed_packet: the most bytes that a client may send at once.
const MaxValue = 64 << 20

func (s *state) free() {
	for _, o := range s.objects {
		o.release()
	}
	s.dropKept()
	s.objects, s.prepared, s.userVariables = nil, nil, nil
}

func (s *state) Warn(warning *sql.Warning) { s.warnings.add(*warning) }

// setUserVariable counts the value against the memory budget.
func (s *state) setUserVariable(name string, value *expr.Expr, warnings []sql.Warning) error {
	release, err := s.hold(len(name) + len(value.Value.Text))
	if err != nil {
		return err
	}
	key := strings.ToLower(name)
	if previous, ok := s.userVariables[key]; ok {
		previous.release()
	}
	s.userVariables[key] = userVariable{value, release, warnings}
	return nil
}
