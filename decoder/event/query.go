package event

import (
	"bytes"
	"fmt"
)

// Statement is a query event. Its slices are the event's.
type Statement struct {
	ThreadID, ExecTime uint32
	Schema             []byte
	// Text is in the client's character set. In a CompressedQuery it is still compressed.
	Text    []byte
	Session Session
}

// Session is a query event's status variables.
type Session []byte

// Parse reads an event whose type IsQuery:
//
//	thread_id(4) exec_time(4) schema_size(1) error_code(2) status_size(2)
//	[13 bytes on the loaded file, in ExecuteLoadQuery] status schema 0(1) text
func (s *Statement) Parse(e *Event) error {
	b, statusAt := e.Body, 13
	if e.Type == ExecuteLoadQuery {
		statusAt += 13
	}
	if len(b) < statusAt {
		return malformed(e.Type)
	}
	schemaAt := statusAt + int(le.Uint16(b[11:]))
	textAt := schemaAt + int(b[8]) + 1
	if len(b) < textAt {
		return malformed(e.Type)
	}
	s.ThreadID, s.ExecTime = le.Uint32(b), le.Uint32(b[4:])
	s.Session, s.Schema, s.Text = b[statusAt:schemaAt], b[schemaAt:textAt-1], b[textAt:]
	return nil
}

// Settings are the session's settings that decide what a statement's text means.
type Settings struct {
	SQLMode                          uint64
	ClientCollation, ServerCollation uint16
	// HasXID: the statement is DDL that the server committed atomically.
	HasXID bool
	// Tentative: the event only starts, or takes back, one of MariaDB's two-phase
	// ALTERs. Another with the same text commits it.
	Tentative bool
}

// fixedStatus gives the width of status variables that are of no interest here.
var fixedStatus = [256]uint8{0: 4, 3: 4, 7: 2, 8: 2, 9: 8, 10: 4, 13: 3, 16: 1, 18: 2, 19: 1, 20: 1, 128: 3}

// Settings reads the status variables, each code(1) and a value whose width
// depends on the code. As in the server, an unknown code ends the reading.
func (s Session) Settings() Settings {
	const sqlMode, charsets, timeZone, catalog, invoker, schemas, xid, mariaDBXID = 1, 4, 5, 6, 11, 12, 17, 129
	const mariaDBFlags, startAlter, rollBackAlter, tooManySchemas = 130, 2, 8, 254
	var settings Settings
	for f := (fields{rest: s}); len(f.rest) > 0; {
		switch code := f.uint(1); code {
		case sqlMode:
			settings.SQLMode = f.uint(8)
		case charsets:
			three := f.uint(6)
			settings.ClientCollation, settings.ServerCollation = uint16(three), uint16(three>>32)
		case timeZone, catalog:
			f.bytes(f.uint(1))
		case invoker:
			f.bytes(f.uint(1))
			f.bytes(f.uint(1))
		case schemas:
			for n := f.uint(1); n > 0 && n != tooManySchemas; n-- {
				_, f.rest, _ = bytes.Cut(f.rest, []byte{0})
			}
		case xid, mariaDBXID:
			settings.HasXID = f.uint(8) != 0
		case mariaDBFlags:
			settings.Tentative = f.uint(1)&(startAlter|rollBackAlter) != 0
			return settings
		default:
			if fixedStatus[code] == 0 {
				return settings
			}
			f.bytes(uint64(fixedStatus[code]))
		}
	}
	return settings
}

// OriginalText is the statement in a RowsQuery or AnnotateRows event.
func OriginalText(e *Event) []byte {
	if e.Type == RowsQuery && len(e.Body) > 0 {
		return e.Body[1:] // A one-byte length, which longer statements overflow.
	}
	return e.Body
}

// ParseXID reads an XID event.
func ParseXID(e *Event) (uint64, error) {
	if len(e.Body) < 8 {
		return 0, malformed(e.Type)
	}
	return le.Uint64(e.Body), nil
}

// ParseXAPrepare gives the XA id, spelled as XA COMMIT statements spell it, and
// whether the event commits at once:
//
//	one_phase(1) format(4) gtrid_size(4) bqual_size(4) gtrid bqual
func ParseXAPrepare(e *Event) (id string, onePhase bool, err error) {
	f := fields{rest: e.Body}
	onePhase = f.uint(1) != 0
	format, global, branch := int32(f.uint(4)), f.uint(4), f.uint(4)
	id = fmt.Sprintf("X'%x',X'%x',%d", f.bytes(global), f.bytes(branch), format)
	return id, onePhase, f.err(e.Type)
}

// ParseTableID splits a table map's body: table_id(6) flags(2) definition.
func ParseTableID(e *Event) (id uint64, definition []byte, err error) {
	if len(e.Body) < 8 {
		return 0, nil, malformed(e.Type)
	}
	return le.Uint64(e.Body) & (1<<48 - 1), e.Body[8:], nil
}
