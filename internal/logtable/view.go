package logtable

import (
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// ChangeView gives the columns of partition_changes, in UTC, to a caller that moves a cursor and a change itself.
type ChangeView struct {
	reading reading
	change  *row.Change
	stream  stream
}

// NewChangeView takes a cursor that has Needs.Query. The statement gets the warnings.
func NewChangeView(statement *Statement, cursor *decoder.Cursor, change *row.Change) *ChangeView {
	return &ChangeView{reading: reading{cursor: cursor, zone: time.UTC, statement: statement}, change: change}
}

// Enter follows the cursor to its rows event, which is then read as one half.
func (v *ChangeView) Enter(half Half) {
	if logged := v.reading.cursor.Stream; v.stream.Stream != logged {
		v.stream = stream{streamKey: streamKey{Stream: logged}, file: logged.File}
	}
	v.stream.half = half
}

// Value reads a column that is not PerRow. Its text lasts until the next call.
func (v *ChangeView) Value(c *Column) (value sqltype.Value, _ error) {
	if c.Scope == PerStream {
		value = c.ofStream(&v.reading, &v.stream)
	} else {
		value = c.ofEvent(&v.reading)
	}
	return value, v.reading.takeErr()
}

// AppendPrimaryKey appends the text of primary_key, and nothing for NULL.
func (v *ChangeView) AppendPrimaryKey(dst []byte) ([]byte, error) {
	dst, err := v.reading.appendPrimaryKey(dst, &v.stream, v.change)
	v.reading.fail(err)
	return dst, v.reading.takeErr()
}

// Check raises the warnings about the names and cells of the current change.
func (v *ChangeView) Check() error {
	v.reading.checkChange(&v.stream, v.change)
	return v.reading.takeErr()
}
