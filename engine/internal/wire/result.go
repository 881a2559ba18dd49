package wire

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/rowformat"
	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// A row travels as one packet, or as several if it is long:
//
//	length (3 bytes)  sequence (1)  payload
//
// A payload of the greatest length is continued in the next packet. Rows are
// framed where they are encoded, on any goroutine, and numbered as they are sent.
const headerSize = 4

// rowFormat is textRows or binaryRows.
type rowFormat func(*session.Rows, results) rowformat.Layout

// send writes a result but for its last packet, which go-mysql makes from what is returned.
func (c *connection) send(rows *session.Rows, format rowFormat) (*mysql.Result, error) {
	defer rows.Close()
	c.updateStatus()
	result := &mysql.Result{AffectedRows: uint64(rows.Affected())}
	if len(rows.Columns()) > 0 {
		result.Resultset = &mysql.Resultset{Fields: c.results().fields(rows.Columns()), Streaming: mysql.StreamingSelect}
		if err := c.sendRows(rows, result, format); err != nil {
			return nil, c.clientError(err)
		}
		result.StreamingDone = true
	}
	result.Warnings = uint16(min(len(rows.Warnings()), math.MaxUint16))
	c.conn.SetWarnings(result.Warnings)
	return result, nil
}

// sendRows holds the columns back until there are rows, so that an early failure
// is a plain error: some clients handle one in mid-result badly.
func (c *connection) sendRows(rows *session.Rows, head *mysql.Result, format rowFormat) error {
	c.conn.SetWarnings(0)
	sendHead := sync.OnceValue(func() error { return c.conn.WriteValue(head) })
	to := c.results()
	newFormat := func() exec.Format { return format(rows, to).Format() }
	c.socket.stopped, c.socket.stalled = rows.Done(), c.session.Stalled
	_, err := rows.Encode(newFormat, func(block []byte) error {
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
	c.socket.stopped = nil
	c.holdUnsent()
	if err != nil {
		return err
	}
	return sendHead()
}

// holdUnsent counts what a stopped query has left in the socket, which can be a long row, until the
// command ends. If there is no room for it, the client is disconnected.
func (c *connection) holdUnsent() {
	if len(c.socket.unsent) == 0 {
		return
	}
	var err error
	if c.releaseUnsent, err = c.session.Hold(len(c.socket.unsent)); err != nil {
		c.hangUp()
	}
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
	// The block was written on another core, and each header tells where the next is, so each would be a
	// cache miss in turn. Reading the block straight through first fetches it far faster.
	_ = bytes.Count(block, []byte{0})
	for len(block) > 0 {
		block[3] = sequence
		sequence++
		block = block[headerSize+payloadLength(block):]
	}
	return sequence
}

func payloadLength(packet []byte) int { return int(packet[0]) | int(packet[1])<<8 | int(packet[2])<<16 }
