package session

import (
	"context"
	"io"
	"math"
	"net"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/sirupsen/logrus"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// state is a session as go-mysql-server sees it. Scan workers may read variables
// and warn; all else is for the goroutine that runs the statement.
type state struct {
	*sql.BaseSession
	defaults map[string]any

	// kept is the budget's query for all that outlives a statement; dropKept ends it.
	kept     context.Context
	dropKept func()

	objects       map[objectName]*object
	prepared      map[string]prepared
	userVariables map[string]func() // each one's hold on the memory budget

	warnings      warningList   // of the running statement
	shownWarnings []sql.Warning // of the last one
	expandedViews []objectName  // by the running statement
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
			"time_zone":            host.config.TimeZone,
			"sql_select_limit":     int64(math.MaxInt64),
			"collation_connection": sql.Collation_utf8mb4_0900_ai_ci.String(),
		},
		objects:       map[objectName]*object{},
		prepared:      map[string]prepared{},
		userVariables: map[string]func(){},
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

func (s *state) beginStatement() {
	s.warnings.clear()
	s.expandedViews = nil
}

func (s *state) free() {
	s.dropKept()
	s.objects, s.prepared, s.userVariables = nil, nil, nil
}

func (s *state) Warn(warning *sql.Warning) { s.warnings.add(*warning) }

// GetCharacterSetResults is fixed, since text is always sent as UTF-8.
func (s *state) GetCharacterSetResults() sql.CharacterSetID { return sql.CharacterSet_utf8mb4 }

// GetCollation is for go-mysql-server's literals: it panics on a collation that it lacks.
// Ours ask sqltype.Connection.
func (s *state) GetCollation() sql.CollationID {
	if id := s.BaseSession.GetCollation(); sqltype.Supported(id) {
		return id
	}
	return sqltype.DefaultCollation
}

// SetUserVariable charges the value to the memory budget.
func (s *state) SetUserVariable(ctx *sql.Context, name string, value any, typ sql.Type) error {
	release, err := s.hold(int64(len(name)) + budget.ValueSize(ctx, value))
	if err != nil {
		return err
	}
	key := strings.ToLower(name)
	if previous, ok := s.userVariables[key]; ok {
		previous()
	}
	s.userVariables[key] = release
	return s.BaseSession.SetUserVariable(ctx, name, value, typ)
}
