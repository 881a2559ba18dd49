package schema

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Statement is a logged statement, with what its event says of the session.
type Statement struct {
	// Schema is the default database.
	Schema string
	// Text is UTF-8.
	Text string
	// Exact is set where Text spells out bytes that are no character. It has invalid UTF-8 there.
	Exact string
	// Printed tells that the server wrote the text, as for SHOW CREATE TABLE, in place of the client's.
	Printed bool
	// UsesTemporary tells that it may copy a temporary table, whose default character set it then leaves out.
	UsesTemporary bool
	// Pasted is set where the client may instead have sent what SHOW CREATE TABLE printed. It is the text in that case.
	Pasted string
	event.Settings
	// ErrorCode is not 0 where it failed after doing part of its work.
	ErrorCode uint16
	// ServerVersion is 80402 for 8.4.2.
	ServerVersion int
	MariaDB       bool
	// Gap marks a place where statements may be missing. The other fields are then unused.
	Gap bool
}

// SetText decodes the logged text, once the other fields are set. rewritten tells that the event is
// of a kind in which a server replaces the client's CREATE TABLE with its own.
//
// What a server writes is in UTF-8, although the event names the client's character set.
func (s *Statement) SetText(logged []byte, rewritten bool) {
	has := func(part string) bool { return bytes.Contains(logged, []byte(part)) }
	switch {
	case !looksPrinted(logged):
	case rewritten:
		s.Printed = true
	case !s.MariaDB && has("my_row_id") && has(" bigint unsigned NOT NULL AUTO_INCREMENT /*!80023 INVISIBLE */,\n") && utf8.Valid(logged):
		// MySQL rewrites a statement to which it adds this key, and the event does not tell.
		if s.Printed = true; has(") ENGINE=") && has(" DEFAULT CHARSET=") {
			_, s.Pasted = decode(logged, s.ClientCollation)
		}
	}
	collation := s.ClientCollation
	if s.Printed {
		collation = 0
	}
	if s.Text, s.Exact = decode(logged, collation); s.Exact == s.Text {
		s.Exact = ""
	}
}

func looksPrinted(text []byte) bool {
	if !bytes.HasPrefix(text, []byte("CREATE ")) {
		return false
	}
	head, _, _ := bytes.Cut(text, []byte("\n"))
	return bytes.HasSuffix(head, []byte(" (")) && bytes.Contains(head, []byte(" TABLE "))
}

func decode(logged []byte, collation uint16) (text, exact string) {
	set := charset.Of(collation)
	decoded, whole := set.Decode(nil, logged)
	if whole {
		text = string(decoded)
		return text, text
	}
	if text = string(charset.AppendUTF8(nil, collation, logged)); set.IsUTF8() {
		return text, string(logged)
	}
	return text, strings.ReplaceAll(text, `\x`, "\xff")
}

// asPasted is the other reading of a statement that has one.
func (s *Statement) asPasted() *Statement {
	other := *s
	other.Exact, other.Printed = s.Pasted, false
	return &other
}

// source is the text that definitions are read from.
func (s *Statement) source() string { return cmp.Or(s.Exact, s.Text) }

func (s *Statement) server(database uint16) columns.Server {
	if database == dropped {
		database = 0
	}
	server := columns.Server{
		MariaDB: s.MariaDB, Version: s.ServerVersion, Database: database, Defaults: s.DefaultCollations.IDs(),
		ExplicitDefaults: s.ExplicitDefaults, Printed: s.Printed,
	}
	if !s.Printed {
		server.Client, server.Connection = s.ClientCollation, s.ConnectionCollation
		return server
	}
	if server.OmitsOnUpdate = s.SQLMode&modesWithoutOnUpdate != 0; s.UsesTemporary || s.SQLMode&modesWithoutCharset != 0 {
		server.Database = 0
	}
	return server
}

// Bits of sql_mode, the same in MySQL and MariaDB.
const (
	modeRealAsFloat        = 1 << 0
	modeANSIQuotes         = 1 << 2
	modeOracle             = 1 << 9
	modeMaxDB              = 1 << 12
	modeNoBackslashEscapes = 1 << 20
	// Under these, a server leaves things out of the definitions that it prints. They are NO_FIELD_OPTIONS,
	// MYSQL323 and MYSQL40; and POSTGRESQL to MAXDB, NO_TABLE_OPTIONS, MYSQL323, MYSQL40 and ANSI.
	modesWithoutOnUpdate = 0b111 << 15
	modesWithoutCharset  = 0b11111<<8 | 1<<14 | 0b111<<16
)

// Context is how the statement is to be read.
func (s *Statement) Context() ddl.Context {
	client := charset.Of(s.ClientCollation)
	return ddl.Context{
		Schema: s.Schema, Version: s.ServerVersion, RealAsFloat: s.SQLMode&modeRealAsFloat != 0,
		Oracle: s.MariaDB && s.SQLMode&modeOracle != 0, MaxDB: s.SQLMode&modeMaxDB != 0 && !s.Printed,
		Dialect: token.Dialect{
			ANSIQuotes:         s.SQLMode&modeANSIQuotes != 0,
			NoBackslashEscapes: s.SQLMode&modeNoBackslashEscapes != 0 && !s.Printed,
			MariaDB:            s.MariaDB,
			NoBreakSpace:       client != nil && !client.IsUTF8() && client.MaxBytes == 1 && !s.Printed,
		},
	}
}
