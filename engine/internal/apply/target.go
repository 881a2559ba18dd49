// Package apply writes logged changes to a server. It is under both replay and undo.
//
// A Target knows the server and its tables (table.go). A Mapping says how one logged definition goes to one of
// them (mapping.go): as rows events in BINLOG statements, which are quick and fire no trigger (events.go), or as
// SQL where the account may not send those. A Writer sends a Batch of rows in the caller's transaction, and names
// the row that the server refuses (writer.go).
package apply

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Database is where replay and undo keep, on the target, what they have done.
const Database = "binlogsql"

// Options say how to write to a server.
type Options struct {
	Login remote.Login
	// Zone is the one in which the server computes generated columns, as sqltext.ParseOffset gives it.
	Zone *time.Location
}

// Target is a server, and a session on it. It is for one goroutine, apart from NewWriter.
type Target struct {
	*Writer
	options Options
	// Version is the server's, as 80402.
	Version     int
	versionText string
	serverID    uint32
	// longestStatement is what max_allowed_packet allows.
	longestStatement int
	// withoutEvents is why the server cannot be sent rows events, or empty.
	withoutEvents string

	tables map[schema.Name]*Table
	// ties is nil until it is needed.
	ties *Ties
}

// Open logs in. Close the target.
func Open(ctx context.Context, options Options) (*Target, error) {
	session, err := options.Login.Connect(ctx)
	if err != nil {
		return nil, err
	}
	t := &Target{options: options, tables: map[schema.Name]*Table{}}
	t.Writer = &Writer{Session: session, target: t}
	if err := t.inspect(); err != nil {
		session.Close()
		return nil, err
	}
	return t, nil
}

func (t *Target) inspect() error {
	// MariaDB holds a BINLOG statement to its settings for replication.
	rows, err := t.Query(`SELECT @@version, @@server_id, @@max_allowed_packet, @@slave_type_conversions LIKE '%ALL\_LOSSY%'
		/*M! OR @@slave_exec_mode <> 'STRICT' OR @@slave_run_triggers_for_rbr <> 'NO' OR @@slave_skip_errors <> 'OFF' */`)
	if err != nil {
		return err
	}
	var major, minor, patch int
	t.versionText = rows[0][0]
	if _, err := fmt.Sscanf(rows[0][1]+" "+rows[0][2]+" "+t.versionText, "%d %d %d.%d.%d", &t.serverID, &t.longestStatement, &major, &minor, &patch); err != nil {
		return fmt.Errorf("the version %q cannot be read: %w", t.versionText, err)
	}
	t.Version = major*10000 + minor*100 + patch
	if rows[0][3] != "0" {
		t.withoutEvents = "its settings for replication would let rows events lose values, miss rows or fire triggers"
	}
	err = t.setUp()
	if remote.ErrorCode(err) == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR {
		t.withoutEvents = "the account may not send rows events, which takes REPLICATION_APPLIER, or on MariaDB BINLOG REPLAY"
		return nil
	}
	return err
}

// IsMySQL8 is true for later ones too.
func (t *Target) IsMySQL8() bool { return !t.IsMariaDB() && t.Version >= 80000 }

// NewWriter opens another session. Close it.
func (t *Target) NewWriter(ctx context.Context) (*Writer, error) {
	session, err := t.options.Login.Connect(ctx)
	if err != nil {
		return nil, err
	}
	w := &Writer{Session: session, target: t}
	if err := w.setUp(); err != nil {
		session.Close()
		return nil, err
	}
	return w, nil
}

// Settings is the statement that makes a session fit for changes.
func (t *Target) Settings() string {
	return "SET NAMES utf8mb4, time_zone = '" + time.Time{}.In(cmp.Or(t.options.Zone, time.UTC)).Format("-07:00") + "', sql_mode = '" + sqltext.Mode + "', " +
		"timestamp = DEFAULT, autocommit = 1, foreign_key_checks = 1, unique_checks = 1, sql_safe_updates = 0, sql_auto_is_null = 0 " +
		"/*M! , check_constraint_checks = 1, sql_if_exists = 0, max_statement_time = 0 */"
}

func (w *Writer) setUp() error {
	t := w.target
	w.sql.Zone = t.options.Zone
	// READ COMMITTED takes no locks on the gaps between rows.
	statements := t.Settings() + ", completion_type = 'NO_CHAIN', lock_wait_timeout = DEFAULT, wait_timeout = 28800; SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
	if t.withoutEvents == "" {
		// After a format description, MySQL waits to be told of a GTID. To set that first shows that the account may.
		ownGTIDs := ";SET gtid_next = 'AUTOMATIC'"
		if w.IsMariaDB() {
			ownGTIDs = ""
		}
		statements += ownGTIDs + ";" + string(t.appendFormatStatement(nil)) + ownGTIDs
	}
	return w.Exec(statements)
}

// Explain says that an error is the target's.
func (o Options) Explain(err error) error { return fmt.Errorf("the target %s: %w", o.Login, err) }

// Lock takes one of the server's named locks for as long as the session lasts. It waits a little, since the
// session of a process that was killed takes a moment to end.
func (t *Target) Lock(name string) (taken bool, _ error) {
	const seconds = 10
	answer, err := t.Value("SELECT GET_LOCK(" + LockName(name) + ", " + strconv.Itoa(seconds) + ")")
	return answer == "1", err
}

// LockName is the literal by which a server knows a Lock. It is short, whatever the name.
func LockName(name string) string {
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("'%s %x'", Database, digest[:16])
}

// OwnTable makes a table in Database unless it is there, and returns its quoted name. The table's comment
// holds the version of its format, which must rise with any change that an older table, or program, would get wrong.
func (t *Target) OwnTable(name, columns string, version int) (quoted string, _ error) {
	const prefix = "binlogsql format "
	quoted = sqltext.Quote(schema.Name{Schema: Database, Table: name})
	comment := "SELECT CONCAT(engine, ' ', table_comment) FROM information_schema.tables WHERE table_schema = '" + Database + "' AND table_name = " + Text(name)
	found, err := t.Value(comment)
	if err == nil && found == "" {
		err = t.Exec(fmt.Sprintf("CREATE DATABASE IF NOT EXISTS %s; CREATE TABLE IF NOT EXISTS %s (%s) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='%s%d'",
			token.QuoteName(Database), quoted, columns, prefix, version))
		if code := remote.ErrorCode(err); code == mysql.ER_DBACCESS_DENIED_ERROR || code == mysql.ER_TABLEACCESS_DENIED_ERROR {
			return "", fmt.Errorf("%w: binlogsql records what it has done there: GRANT CREATE, SELECT, INSERT, UPDATE, DELETE ON %s.*", err, Database)
		}
		return quoted, err
	}
	if err == nil && found != "InnoDB "+prefix+strconv.Itoa(version) {
		err = fmt.Errorf("%s.%s is %q, and this binlogsql knows only InnoDB %s%d: use a newer one, or drop the table", Database, name, found, prefix, version)
	}
	return quoted, err
}

// Text is a string literal that every SQL mode reads alike.
func Text(s string) string { return string(sqltext.AppendString(nil, []byte(s))) }

// IsLockFailure tells a deadlock, or a lock that was not granted in time. To try again may help.
func IsLockFailure(err error) bool {
	const lockNowait = 3572
	code := remote.ErrorCode(err)
	return code == mysql.ER_LOCK_DEADLOCK || code == mysql.ER_LOCK_WAIT_TIMEOUT || code == lockNowait
}
