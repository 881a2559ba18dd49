package session

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
)

// A transaction does nothing here, since nothing is written. But drivers go by the server's word on whether one is
// open: PDO's commit() throws if none is. So a session keeps the flags that MySQL would send.

// Status is the flags that tell a MySQL client how the session is set.
func (s *Session) Status() uint16 {
	if s.state.autocommits() {
		return s.state.transaction | mysql.SERVER_STATUS_AUTOCOMMIT
	}
	return s.state.transaction
}

func (s *state) autocommits() bool { return s.isOn(sql.AutoCommitSessionVar) }

func (s *state) isOn(variable string) bool {
	value, _ := s.BaseSession.GetSessionVariable(nil, variable)
	return value == int8(1)
}

func (s *state) beginTransaction(characteristic string) {
	s.transaction = mysql.SERVER_STATUS_IN_TRANS
	if characteristic == ast.TxReadOnly || characteristic == "" && s.isOn("transaction_read_only") {
		s.transaction |= mysql.SERVER_STATUS_IN_TRANS_READONLY
	}
}

// followTransaction notes a statement that begins or ends one.
func (s *state) followTransaction(p *frontend.Statement) {
	switch n := p.Tree.(type) {
	case *ast.Begin:
		s.beginTransaction(n.TransactionCharacteristic)
	case *ast.Commit, *ast.Rollback:
		if p.Chains {
			s.transaction |= mysql.SERVER_STATUS_IN_TRANS
		} else {
			s.transaction = 0
		}
	case *ast.DDL:
		if kind := definitionOf(n); kind == createView || kind == dropViews {
			s.transaction = 0
		}
	}
}

// noteTableRead begins a transaction if autocommit is off.
func (s *state) noteTableRead() {
	if s.transaction == 0 && !s.autocommits() {
		s.beginTransaction("")
	}
}
