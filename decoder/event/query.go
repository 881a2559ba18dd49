package event

import (
	"fmt"
)

// Statement is a query event. Its slices are the event's.
type Statement struct {
	ThreadID, ExecTime uint32
	// ErrorCode is not 0 where the statement failed after it had done part of its work.
	ErrorCode uint16
	// UsesTemporary tells that it may have used a temporary table.
	UsesTemporary bool
	Schema        []byte
	// Text is in the client's character set. In a CompressedQuery it is still compressed.
	Text    []byte
	Session Session
}

const flagThreadSpecific = 0x04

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
	s.ThreadID, s.ExecTime, s.ErrorCode = le.Uint32(b), le.Uint32(b[4:]), le.Uint16(b[9:])
	s.UsesTemporary = e.flags&flagThreadSpecific != 0
	s.Session, s.Schema, s.Text = b[statusAt:schemaAt], b[schemaAt:textAt-1], b[textAt:]
	return nil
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

// MapsReferencedTable tells whether MySQL has flagged a table map that ParseTableID accepts: a foreign key refers
// to one of the tables that its statement uses. MariaDB has no such flag.
func MapsReferencedTable(e *Event) bool {
	const flagsAt, referencedByForeignKey = 6, 2
	return e.Body[flagsAt]&referencedByForeignKey != 0
}
