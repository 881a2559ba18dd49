package session

import (
	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// Encode is the fast way to write out a result. Each of the query's workers calls newFormat once, and
// formats the rows that it produces. Emit gets blocks of whole rows, in order, one call at a time. A
// block is emit's to change, until it returns.
//
// Encode takes the rows that Next has not, closes the result, and returns their number and Err. Neither
// a format nor emit may call Next, Err, Warnings or Close.
func (r *Rows) Encode(newFormat func() exec.Format, emit func(block []byte) error) (count int64, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.st == nil {
		return 0, r.err
	}
	send := func(block []byte, rows int) error {
		count += int64(rows)
		return emit(block)
	}
	// The rows are formatted here in two cases. After Next, the workers are already delivering batches. And := needs
	// the values of the last row, which only a reader of batches sees.
	if r.query.output != nil || len(r.query.assigns) > 0 {
		r.finish(r.encodeHere(newFormat, send))
	} else {
		r.finish(r.encodeOnWorkers(newFormat, send))
	}
	return count, r.err
}

func (r *Rows) encodeOnWorkers(newFormat func() exec.Format, send func([]byte, int) error) (err error) {
	defer fault.Catch(&err)
	r.query.start(newFormat)
	for {
		chunk, err := r.query.nextChunk()
		if err != nil {
			return err
		}
		r.count += int64(chunk.Rows)
		if err := send(chunk.Bytes, chunk.Rows); err != nil {
			return fault.OfRead(err)
		}
	}
}

func (r *Rows) encodeHere(newFormat func() exec.Format, send func([]byte, int) error) (err error) {
	defer fault.Catch(&err)
	format := newFormat()
	var block []byte
	for {
		columns, rows, err := r.fetch()
		if err != nil {
			return err
		}
		for len(rows) > 0 {
			var formatted int
			if block, formatted, err = format(block[:0], columns, rows); err == nil {
				err = send(block, formatted)
			}
			if err != nil {
				return fault.OfRead(err)
			}
			rows = rows[formatted:]
		}
	}
}
