package row

// Flags is what a rows event says of how its rows were written.
type Flags uint8

const (
	// NoForeignKeyChecks: the session had foreign_key_checks=0, so no key was checked and nothing cascaded.
	NoForeignKeyChecks Flags = 1 << iota
	// NoUniqueChecks: the session had unique_checks=0.
	NoUniqueChecks
	// CascadesLogged: the rows that foreign keys changed in turn are in the log too.
	// MySQL does that from 9.6, unless innodb_native_foreign_keys is on.
	CascadesLogged
	// FromNDB: NDB Cluster logged the rows. It can log an update as an insert of the new row.
	FromNDB

	// FlagBits is how many flags there are.
	FlagBits = iota
)

// Has tells whether any of the given flags is set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// loggedFlags reads an event's flags field:
//
//	0x01 ends the statement   0x02 no foreign key checks   0x04 no unique checks   0x10 cascades logged
func loggedFlags(field uint16) (flags Flags, endsStatement bool) {
	return Flags(field>>1&3 | field>>2&4), field&1 != 0
}

// field is the reverse of loggedFlags.
func (f Flags) field(endsStatement bool) uint16 {
	field := uint16(f&3)<<1 | uint16(f&CascadesLogged)<<2
	if endsStatement {
		field |= 1
	}
	return field
}
