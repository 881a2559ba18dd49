package remote

import (
	"context"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// Session is a connection for statements of the caller's own, which may take any time. It is for one
// goroutine, and ends when its context does.
type Session struct{ connection *connection }

// Result is what one statement gave.
type Result struct {
	// Rows are text, with NULL as "".
	Rows [][]string
	// Found counts the rows that a write found, whether or not it changed them.
	Found int
}

// Connect logs in. The session has the character set utf8mb4 and an empty sql_mode.
func (l Login) Connect(ctx context.Context) (*Session, error) {
	c, err := connect(ctx, l)
	if err != nil {
		return nil, err
	}
	if err := c.socket.waitForever(); err != nil {
		c.close()
		return nil, err
	}
	return &Session{c}, nil
}

// IsMariaDB tells MariaDB from MySQL.
func (s *Session) IsMariaDB() bool { return s.connection.mariaDB }

// Run sends statements, with semicolons between them, in one packet. It returns the results up to the first
// statement that fails. ErrorCode and Unreachable tell a refusal from the end of the connection.
func (s *Session) Run(statements string) (results []Result, _ error) {
	err := s.connection.run(statements, func(result *mysql.Result) {
		results = append(results, Result{textRows(result), int(result.AffectedRows)})
	})
	return results, err
}

// Exec is Run for statements whose results do not matter.
func (s *Session) Exec(statements string) error {
	return s.connection.run(statements, func(*mysql.Result) {})
}

// Query returns one statement's rows.
func (s *Session) Query(statement string) ([][]string, error) { return s.connection.query(statement) }

// Value returns the first cell of a statement's result, or "" if there is none.
func (s *Session) Value(statement string) (string, error) {
	rows, err := s.Query(statement)
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], nil
}

// Close hangs up, which rolls back an open transaction.
func (s *Session) Close() { s.connection.quit() }
