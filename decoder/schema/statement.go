package schema

import (
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/schema/ddl"
	"github.com/binlogsql/binlogsql/decoder/schema/token"
)

// Statement is a logged statement, with what its event says of the session.
type Statement struct {
	// Schema is the default database.
	Schema string
	// Text is UTF-8.
	Text string
	event.Settings
	// ErrorCode is not 0 where it failed after doing part of its work.
	ErrorCode uint16
	// ServerVersion is 80402 for 8.4.2.
	ServerVersion int
	MariaDB       bool
	// Gap marks a place where statements may be missing. The other fields are then unused.
	Gap bool
}

// Bits of sql_mode, the same in MySQL and MariaDB.
const (
	modeRealAsFloat        = 1 << 0
	modeANSIQuotes         = 1 << 2
	modeNoBackslashEscapes = 1 << 20
)

func (s *Statement) context() ddl.Context {
	return ddl.Context{
		Schema: s.Schema, Version: s.ServerVersion, RealAsFloat: s.SQLMode&modeRealAsFloat != 0,
		Dialect: token.Dialect{
			ANSIQuotes:         s.SQLMode&modeANSIQuotes != 0,
			NoBackslashEscapes: s.SQLMode&modeNoBackslashEscapes != 0,
			MariaDB:            s.MariaDB,
		},
	}
}
