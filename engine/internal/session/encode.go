package session

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// blockSize is how many bytes are gathered for one call of emit.
const blockSize = 128 << 10

// encodingIterator is a root iterator that can format its rows on the goroutines
// that produce them. Each calls newEncoder once; emit gets the blocks in order.
type encodingIterator interface {
	Encode(ctx *sql.Context, newEncoder func() func(dst []byte, row sql.Row) ([]byte, error), emit func(block []byte, rows int) error) error
}

// Encode is the fast way to write out a large result. Format appends one row to
// dst; where the query allows, it runs on all cores at once, so it must keep no
// state. Emit gets blocks of whole rows, in order, one call at a time. A block is
// emit's to change, until it returns.
//
// Encode takes the rows that Next has not, closes the result, and returns their
// number and Err. Neither function may call a method of r.
func (r *Rows) Encode(format func(dst []byte, row Row) ([]byte, error), emit func(block []byte) error) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.count
	if r.st != nil {
		err := r.encode(format, emit)
		if err == nil {
			err = r.st.ctx.Err()
		}
		r.finish(err)
	}
	return r.count - before, r.err
}

func (r *Rows) encode(format func([]byte, Row) ([]byte, error), emit func([]byte) error) (err error) {
	defer fault.Catch(&err)
	encode := func(dst []byte, values sql.Row) (_ []byte, err error) {
		defer fault.Catch(&err)
		return format(dst, Row{r.layout, values})
	}
	if parallel, ok := r.iter.(encodingIterator); ok && r.count == 0 {
		st := r.st
		withRoom := func(dst []byte, values sql.Row) ([]byte, error) {
			if err := st.makeRoom(values); err != nil {
				return nil, err
			}
			return encode(dst, values)
		}
		newEncoder := func() func([]byte, sql.Row) ([]byte, error) { return withRoom }
		return parallel.Encode(st.ctx, newEncoder, func(block []byte, rows int) error {
			r.count += int64(rows)
			return emit(block)
		})
	}
	var block []byte
	for {
		row, err := r.fetch()
		if err == nil {
			var longer []byte
			if longer, err = encode(block, row); err == nil {
				block = longer
				r.count++
			}
		}
		if len(block) >= blockSize || err != nil && len(block) > 0 {
			if err := emit(block); err != nil {
				return err
			}
			block = block[:0]
		}
		if fault.Ended(err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
