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
	statusAutoIncrement     = 3   // increment(2) offset(2)
	statusCharsets          = 4   // client(2) connection(2) server(2)
	statusTimeZone          = 5   // size(1) name
	statusCatalog           = 6   // size(1) name
	statusLocale            = 7   // number(2)
	statusInvoker           = 11  // size(1) user size(1) host
	statusSchemas           = 12  // count(1), then names that end in 0
	statusMicros            = 13  // microseconds(3)
	statusExplicitDefaults  = 16  // on(1)
	statusXID               = 17  // id(8)
	statusUTF8MB4Collation  = 18  // collation(2)
	statusMariaDBMicros     = 128 // microseconds(3)
	statusMariaDBXID        = 129 // id(8)
	statusAlterPhase        = 130 // bits(1), and sequence(8) in the second phase
	statusCharsetCollations = 131 // count(1), then pairs of charset(2) collation(2)
)

// The bits of statusOptions. All but the first are MariaDB's.
const (
	optionNoForeignKeyChecks = 1 << 26
	optionNoCheckConstraints = 1 << 15
	optionExplicitDefaults   = 1 << 24
	optionIfExists           = 1 << 28
)

// The bits of statusAlterPhase.
const startAlter, commitAlter, rollBackAlter = 2, 4, 8

// fixedStatus gives the width of the status variables that have only one.
var fixedStatus = [256]uint8{0: 4, 1: 8, 3: 4, 4: 6, 7: 2, 8: 2, 9: 8, 10: 4, 13: 3, 16: 1, 17: 8, 18: 2, 19: 1, 20: 1, 128: 3, 129: 8}

// cut takes off the first status variable: code(1) and a value whose width depends on the code.
// As in the server, an unknown code ends the reading.
func (s Session) cut() (code byte, value fields, rest Session) {
	const tooManySchemas = 254
	f := fields{rest: s[1:]}
	switch code = s[0]; code {
	case statusTimeZone, statusCatalog:
		f.bytes(f.uint(1))
	case statusInvoker:
		f.bytes(f.uint(1))
		f.bytes(f.uint(1))
	case statusSchemas:
		for n := f.uint(1); n > 0 && n != tooManySchemas; n-- {
			_, f.rest, _ = bytes.Cut(f.rest, []byte{0})
		}
	case statusCharsetCollations:
		f.bytes(4 * f.uint(1))
	case statusAlterPhase:
		if f.uint(1)&(commitAlter|rollBackAlter) != 0 {
			f.bytes(8)
		}
	default:
		if fixedStatus[code] == 0 {
			return code, fields{}, nil
		}
		f.bytes(uint64(fixedStatus[code]))
	}
	return code, fields{rest: s[1 : len(s)-len(f.rest)]}, f.rest
}

// Settings reads the status variables.
func (s Session) Settings() (settings Settings) {
	for len(s) > 0 {
		code, f, rest := s.cut()
		switch s = rest; code {
		case statusOptions:
			settings.ExplicitDefaults = f.uint(4)&optionExplicitDefaults != 0
		case statusSQLMode:
			settings.SQLMode = f.uint(8)
		case statusCharsets:
			settings.ClientCollation = uint16(f.uint(2))
			settings.ConnectionCollation = uint16(f.uint(2))
			settings.ServerCollation = uint16(f.uint(2))
		case statusSchemas:
			settings.HasSchemas = true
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
			settings.Tentative = f.uint(1)&(startAlter|rollBackAlter) != 0
		}
	}
	return settings
}

// Environment is the settings that decide what a statement does, beside those that decide what its text means.
type Environment struct {
	// TimeZone is empty unless the statement used it. Micros adds to the event's timestamp.
	TimeZone string
	Micros   uint32
	// Increment and Offset are those of AUTO_INCREMENT, and Locale the number of lc_time_names.
	Increment, Offset, Locale uint16
	NoForeignKeyChecks        bool
	// NoCheckConstraints and IfExists are MariaDB's.
	NoCheckConstraints, IfExists bool
}

// Environment reads the status variables.
func (s Session) Environment() Environment {
	e := Environment{Increment: 1, Offset: 1}
	for len(s) > 0 {
		code, f, rest := s.cut()
		switch s = rest; code {
		case statusOptions:
			options := f.uint(4)
			e.NoForeignKeyChecks = options&optionNoForeignKeyChecks != 0
			e.NoCheckConstraints, e.IfExists = options&optionNoCheckConstraints != 0, options&optionIfExists != 0
		case statusAutoIncrement:
			e.Increment = uint16(f.uint(2))
			e.Offset = uint16(f.uint(2))
		case statusTimeZone:
			e.TimeZone = string(f.bytes(f.uint(1)))
		case statusLocale:
			e.Locale = uint16(f.uint(2))
		case statusMicros, statusMariaDBMicros:
			e.Micros = uint32(f.uint(3))
		}
	}
	return e
}
