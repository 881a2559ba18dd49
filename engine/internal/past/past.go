// Package past works out the rows that a table had at a bound: AS OF, and the changes that foreign keys passed on unlogged.
//
// A route (route.go) leads to the bound from a base, forwards or backwards. The base is a dump (dumped.go), the source
// server (served.go), or the empty table that a CREATE or a TRUNCATE left.
//
// Along the route, each after image is a row that arrives, and each before image one that departs. The base's rows
// arrive before all of them, or depart after all. The ledger (ledger.go) has the executor sort these entries by key,
// and pairs each departure with the arrival before it:
//
//	base          (1, 10) arrives    (2, 20) arrives
//	UPDATE        (1, 10) departs
//	              (1, 11) arrives
//	DELETE                           (2, 20) departs
//	at the bound  (1, 11)
//
// A departure that differs from its arrival shows that the base does not fit. A table without a key is sorted by all its columns.
//
// Some changes have no images: an added or dropped column (history.go), a dropped partition (partition.go), a cascade
// (cascade.go). They need no pass of their own. Each entry is first carried through all of them that come after it, so
// a row's arrival and its departure still agree, or are both dropped.
package past

import (
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/tables"
)

// Logs is what this package needs of an engine.
type Logs struct {
	Source  *decoder.Logs
	Catalog *tables.Catalog
}

// refusal is why one route cannot give an exact answer, where another might.
type refusal struct{ error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func (r refusal) Unwrap() error { return r.error }
