package event

import "bytes"

// Session is a query event's status variables.
type Session []byte

// Settings are the session's settings that decide what a statement's text means.
type Settings struct {
	SQLMode                                               uint64
	ClientCollation, ConnectionCollation, ServerCollation uint16
	// DefaultCollations has those that the session gives to character sets named alone.
	DefaultCollations Collations
	// ExplicitDefaults is explicit_defaults_for_timestamp. MySQL states it only where the
	// statement names the type TIMESTAMP. The releases that never state it have it off by default.
	ExplicitDefaults bool
	// HasSchemas: the event lists the databases that it changes, as MySQL does for a client's own DDL.
	HasSchemas bool
	// HasXID: the statement is DDL that the server committed atomically.
	HasXID bool
	// Tentative: the event only starts, or takes back, one of MariaDB's two-phase
	// ALTERs. Another with the same text commits it.
	Tentative bool
}

// Collations is a list of ids, of two bytes each. As a string it can be compared.
type Collations string

// IDs unpacks the list.
func (c Collations) IDs() []uint16 {
	var ids []uint16
	for ; len(c) >= 2; c = c[2:] {
		ids = append(ids, uint16(c[0])|uint16(c[1])<<8)
	}
	return ids
}

// The codes of status variables. Those from 128 are MariaDB's.
const (
	statusOptions           = 0   // bits(4)
	statusSQLMode           = 1   // bits(8)
	statusCharsets          = 4   // client(2) connection(2) server(2)
	statusTimeZone          = 5   // size(1) name
	statusCatalog           = 6   // size(1) name
	statusInvoker           = 11  // size(1) user size(1) host
	statusSchemas           = 12  // count(1), then names that end in 0
	statusExplicitDefaults  = 16  // on(1)
	statusXID               = 17  // id(8)
	statusUTF8MB4Collation  = 18  // collation(2)
	statusMariaDBXID        = 129 // id(8)
	statusAlterPhase        = 130 // bits(1), and sequence(8) in the second phase
	statusCharsetCollations = 131 // count(1), then pairs of charset(2) collation(2)
)

// fixedStatus gives the width of status variables that are of no interest here.
var fixedStatus = [256]uint8{3: 4, 7: 2, 8: 2, 9: 8, 10: 4, 13: 3, 19: 1, 20: 1, 128: 3}

// Settings reads the status variables, each code(1) and a value whose width
// depends on the code. As in the server, an unknown code ends the reading.
func (s Session) Settings() Settings {
	const (
		mariaDBExplicitDefaults                = 1 << 24
		startAlter, commitAlter, rollBackAlter = 2, 4, 8
		tooManySchemas                         = 254
	)
	var settings Settings
	for f := (fields{rest: s}); len(f.rest) > 0; {
		switch code := f.uint(1); code {
		case statusOptions:
			settings.ExplicitDefaults = f.uint(4)&mariaDBExplicitDefaults != 0
		case statusSQLMode:
			settings.SQLMode = f.uint(8)
		case statusCharsets:
			settings.ClientCollation = uint16(f.uint(2))
			settings.ConnectionCollation = uint16(f.uint(2))
			settings.ServerCollation = uint16(f.uint(2))
		case statusTimeZone, statusCatalog:
			f.bytes(f.uint(1))
		case statusInvoker:
			f.bytes(f.uint(1))
			f.bytes(f.uint(1))
		case statusSchemas:
			settings.HasSchemas = true
			for n := f.uint(1); n > 0 && n != tooManySchemas; n-- {
				_, f.rest, _ = bytes.Cut(f.rest, []byte{0})
			}
		case statusExplicitDefaults:
			settings.ExplicitDefaults = f.uint(1) != 0
		case statusXID, statusMariaDBXID:
			settings.HasXID = f.uint(8) != 0
		case statusUTF8MB4Collation:
			settings.DefaultCollations = Collations(f.bytes(2))
		case statusCharsetCollations:
			for n := f.uint(1); n > 0; n-- {
				f.bytes(2)
				settings.DefaultCollations += Collations(f.bytes(2))
			}
		case statusAlterPhase:
			phase := f.uint(1)
			settings.Tentative = phase&(startAlter|rollBackAlter) != 0
			if phase&(commitAlter|rollBackAlter) != 0 {
				f.bytes(8)
			}
		default:
			if fixedStatus[code] == 0 {
				return settings
			}
			f.bytes(uint64(fixedStatus[code]))
		}
	}
	return settings
}
