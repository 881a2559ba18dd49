package expr

import (
	"context"
	"time"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Env holds the settings of one statement. A statement is bound again each time it runs, so everything that it reads
// from the clock or the session becomes a constant. An Env must not change once it has bound an expression.
type Env struct {
	// Context is the statement's context, which carries its memory budget.
	Context context.Context
	Zone    *time.Location
	// Warn raises a warning with one of MySQL's numbers. It must be safe for concurrent use.
	Warn func(code int, message string)
	// Now is when the statement started.
	Now time.Time
	// Collation is the connection's collation, which string literals have.
	Collation sqltype.Collation

	// These are parts of sql_mode. TRADITIONAL implies the first two, and ANSI the third.
	NoZeroDate, NoZeroInDate, RealAsFloat bool
	GroupConcatMaxLen                     int64

	// These are what the functions of the same names give. Database is empty if none is chosen.
	User, CurrentUser, Database, Version            string
	ConnectionID, FoundRows, RowCount, LastInsertID int64
	// SetLastInsertID is called with the argument of LAST_INSERT_ID(n). It must be safe for concurrent use.
	SetLastInsertID func(int64)
}

// NewEnv returns the default settings, which drop warnings.
func NewEnv(ctx context.Context) *Env {
	return &Env{
		Context: ctx, Zone: time.UTC, Warn: func(int, string) {}, Now: time.Now(), Collation: sqltype.DefaultCollation,
		GroupConcatMaxLen: 1024, SetLastInsertID: func(int64) {},
	}
}

// anyEnv binds the calls that depend on no setting.
var anyEnv = NewEnv(context.Background())
