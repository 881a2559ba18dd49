package bridge

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Supported tells whether go-mysql-server can make a type of a collation.
func Supported(id sql.CollationID) bool {
	return id != sql.Collation_Unspecified && id <= sql.Collation_utf8mb4_mn_cyrl_0900_as_cs && id.CharacterSet().Encoder() != nil && id.Sorter() != nil
}

// Collation takes go-mysql-server's id, which is MySQL's.
func Collation(id sql.CollationID) sqltype.Collation {
	if id == sql.Collation_Unspecified {
		id = sql.Collation_Default
	}
	return sqltype.CollationByID(uint16(id))
}

// carrier is the collation itself if go-mysql-server has it, or else one that treats case alike.
func carrier(c sqltype.Collation) sql.CollationID {
	switch {
	case Supported(sql.CollationID(c.ID)):
		return sql.CollationID(c.ID)
	case c.IgnoresCase():
		return sql.Collation_utf8mb4_general_ci
	}
	return sql.Collation_utf8mb4_bin
}
