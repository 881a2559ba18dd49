package wire

import (
	"math"
	"slices"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// A row travels as one packet, or as several if it is long:
//
//	length (3 bytes)  sequence (1)  payload
//
// A payload of the greatest length is continued in the next packet. Rows are
// framed where they are encoded, on any goroutine, and numbered as they are sent.
const headerSize = 4

// rowFormat appends the payload of a row.
type rowFormat func(dst []byte, row session.Row, fields []*mysql.Field) ([]byte, error)

// send writes a result but for its last packet, which go-mysql makes from what is returned.
func (c *connection) send(rows *session.Rows, format rowFormat) (*mysql.Result, error) {
	defer rows.Close()
	result := &mysql.Result{AffectedRows: uint64(rows.Affected())}
	if len(rows.Columns()) > 0 {
		result.Resultset = &mysql.Resultset{Fields: fieldsOf(rows.Columns()), Streaming: mysql.StreamingSelect}
		if err := c.sendRows(rows, result, format); err != nil {
			return nil, clientError(err)
		}
		result.StreamingDone = true
	}
	result.Warnings = uint16(min(len(rows.Warnings()), math.MaxUint16))
	c.conn.SetWarnings(result.Warnings)
	c.updateStatus()
	return result, nil
}

// sendRows holds the columns back until there are rows, so that an early failure
// is a plain error: some clients handle one in mid-result badly.
func (c *connection) sendRows(rows *session.Rows, head *mysql.Result, format rowFormat) error {
	c.conn.SetWarnings(0)
	sendHead := sync.OnceValue(func() error { return c.conn.WriteValue(head) })
	fields := head.Fields
	c.socket.stopped = rows.Done()
	_, err := rows.Encode(func(dst []byte, row session.Row) ([]byte, error) {
		start := len(dst)
		dst, err := format(append(dst, 0, 0, 0, 0), row, fields)
		if err != nil {
			return nil, err
		}
		return frame(dst, start), nil
	}, func(block []byte) error {
		if err := sendHead(); err != nil {
			return err
		}
		if err := c.conn.Flush(); err != nil {
			return err
		}
		c.conn.Sequence = number(block, c.conn.Sequence)
		_, err := c.conn.Write(block)
		return err
	})
	if c.socket.stopped = nil; err != nil {
		return err
	}
	return sendHead()
}

// frame fills in the header at start for the payload that runs from it to the
// end of dst, splitting the payload if it is too long for one packet.
func frame(dst []byte, start int) []byte {
	for {
		length := min(len(dst)-start-headerSize, mysql.MaxPayloadLen)
		dst[start], dst[start+1], dst[start+2] = byte(length), byte(length>>8), byte(length>>16)
		if length < mysql.MaxPayloadLen {
			return dst
		}
		start += headerSize + length
		dst = slices.Insert(dst, start, 0, 0, 0, 0)
	}
}

// number gives the packets of a block their sequence numbers, and returns the next.
func number(block []byte, sequence uint8) uint8 {
	for len(block) > 0 {
		block[3] = sequence
		sequence++
		block = block[headerSize+(int(block[0])|int(block[1])<<8|int(block[2])<<16):]
	}
	return sequence
}

// appendTextRow is the format of COM_QUERY: each value is NULL or counted text.
func appendTextRow(dst []byte, row session.Row, fields []*mysql.Field) ([]byte, error) {
	const null = 0xfb
	for i := range fields {
		if row.IsNull(i) {
			dst = append(dst, null)
		} else {
			dst = appendCounted(dst, row, i)
		}
	}
	return dst, nil
}

// appendCounted appends a value's text after its length. It leaves room for a
// length of one byte, and moves the text along if that proves too little.
func appendCounted(dst []byte, row session.Row, i int) []byte {
	start := len(dst)
	dst, _ = row.AppendText(append(dst, 0), i)
	length := len(dst) - start - 1
	if length <= 250 {
		dst[start] = byte(length)
		return dst
	}
	var room [9]byte
	return slices.Replace(dst, start, start+1, mysql.AppendLengthEncodedInteger(room[:0], uint64(length))...)
}
