package columns

import (
	"cmp"
	"strings"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Server is what a statement's meaning depends on.
type Server struct {
	MariaDB bool
	// Version is MySQL's, as 80402.
	Version int
	// Database is the default collation of the table's database, or 0.
	Database uint16
	// Client and Connection are the session's collations. 0 is UTF-8.
	Client, Connection uint16
	// Defaults are the collations that the session gives to character sets named alone.
	Defaults []uint16
	// ExplicitDefaults is explicit_defaults_for_timestamp.
	ExplicitDefaults bool
	// Printed tells that the server wrote the statement, so that nothing is implicit.
	Printed bool
	// OmitsOnUpdate tells that it did so under an SQL mode that leaves ON UPDATE out.
	OmitsOnUpdate bool
}

const (
	utf8mb4GeneralCI = 45
	utf8mb4Bin       = 46
)

// Collation resolves a CHARACTER SET and COLLATE pair. It returns 0 for what is not known.
func (s Server) Collation(c ddl.Charset, inherited uint16) uint16 {
	if c.Name == "default" {
		c.Name, inherited = "", s.Database
	}
	if c == (ddl.Charset{}) {
		return inherited
	}
	if id := charset.CollationID(c.Collation); id != 0 {
		return id
	}
	prefix, _, _ := strings.Cut(c.Collation, "_")
	set := charset.Named(cmp.Or(c.Name, prefix))
	if set == nil && c.Name == "" {
		set = charset.Of(inherited)
	}
	if set == nil {
		return 0
	}
	// MariaDB lets a collation's name leave out its character set.
	return cmp.Or(charset.CollationID(set.Name+"_"+c.Collation), s.defaultOf(set))
}

func (s Server) defaultOf(set *charset.Charset) uint16 {
	for _, id := range s.Defaults {
		if charset.Of(id) == set {
			return id
		}
	}
	if set.Name == "utf8mb4" { // A server that has another default states it.
		return utf8mb4GeneralCI
	}
	return set.Default
}
