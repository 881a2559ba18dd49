package live

import (
	"cmp"
	"context"
	dbsql "database/sql"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// Snapshot is a table's rows at one moment. It takes no lock but the one that every SELECT has, which keeps DDL off
// the table until its one scan has ended.
type Snapshot struct {
	*Table
	// File and Position are the moment's place in the logs, which only MariaDB tells.
	File     string
	Position int64
	// GTIDs are those of transactions that had committed before it. It is empty unless all transactions have one.
	GTIDs string
}

// Snapshot begins one, which the caller must close. The table must be InnoDB's, and the server must log its changes.
func (d *Database) Snapshot(ctx context.Context, name string) (*Snapshot, error) {
	connection, err := d.pool.Conn(ctx)
	if err != nil {
		return nil, d.explain(ctx, err)
	}
	s := &Snapshot{Table: &Table{database: d, held: connection}}
	if err := s.begin(ctx, name); err != nil {
		s.Close()
		return nil, d.explain(ctx, err)
	}
	described, err := d.describe(ctx, name)
	if described == nil {
		s.Close()
		return nil, cmp.Or(err, d.explain(ctx, fmt.Errorf("the account cannot see the columns of %s", name)))
	}
	s.Table, described.held = described, connection
	return s, nil
}

func (s *Snapshot) begin(ctx context.Context, name string) error {
	var version, engine string
	const about = "SELECT VERSION(), COALESCE((SELECT MAX(ENGINE) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?), 'InnoDB')"
	if err := s.held.QueryRowContext(ctx, about, name).Scan(&version, &engine); err != nil {
		return err
	}
	if engine != "InnoDB" {
		return fmt.Errorf("%s has the engine %s, whose rows cannot be read as they are at one moment", name, engine)
	}
	// MySQL takes its snapshot at the first read, when no DDL is under way. MariaDB must be asked for one to tell its place.
	start, isMariaDB := "START TRANSACTION READ ONLY", strings.Contains(version, "MariaDB")
	if err := s.checkLogged(ctx, isMariaDB); err != nil {
		return err
	}
	if isMariaDB {
		start += ", WITH CONSISTENT SNAPSHOT"
	} else if err := s.held.QueryRowContext(ctx, "SELECT IF(@@gtid_mode = 'ON', @@global.gtid_executed, '')").Scan(&s.GTIDs); err != nil {
		return err
	}
	for _, statement := range []string{"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", start, "SELECT 1 FROM " + token.QuoteName(name) + " LIMIT 1"} {
		if _, err := s.held.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	if !isMariaDB {
		return nil
	}
	var position string
	const status = "(SELECT VARIABLE_VALUE FROM information_schema.SESSION_STATUS WHERE VARIABLE_NAME = 'BINLOG_SNAPSHOT_%s')"
	err := s.held.QueryRowContext(ctx, fmt.Sprintf("SELECT "+status+", "+status, "FILE", "POSITION")).Scan(&s.File, &position)
	if err == nil {
		s.Position, err = strconv.ParseInt(position, 10, 64)
	}
	return err
}

// Close ends the transaction, by hanging up.
func (s *Snapshot) Close() { drop(s.held) }

// drop closes a connection for good, and does nothing to one that is closed.
func drop(connection *dbsql.Conn) {
	_ = connection.Raw(func(any) error { return driver.ErrBadConn })
	_ = connection.Close()
}
