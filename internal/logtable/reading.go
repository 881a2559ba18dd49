package logtable

import (
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// reading is what columns compute their values from, on one goroutine.
type reading struct {
	cursor *decoder.Cursor
	zone   *time.Location
	// statement takes the warnings. It is nil where none are wanted.
	statement *Statement
	// err is the first fault since takeErr.
	err error

	shapes map[*schema.Resolved]*shape
	// logged is the statement at the cursor, once a column has read it.
	logged *loggedStatement
	// gtidPrefix is the text of gtidOrigin, that of the last GTID.
	gtidPrefix []byte
	gtidOrigin event.Origin
	scratch    []byte
}

func (r *reading) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reading) warn(message string) {
	if message != "" && r.statement != nil {
		r.fail(r.statement.Warn(message))
	}
}

// takeErr tells of any fault since the last call. Values read since one are not to be used.
func (r *reading) takeErr() error {
	err := r.err
	if err != nil {
		r.err = nil
	}
	return err
}

// appended makes a value of text that was appended to r.scratch. It lasts until the next value is computed.
func (r *reading) appended(text []byte) sqltype.Value {
	r.scratch = text
	return sqltype.BytesValue(text)
}
