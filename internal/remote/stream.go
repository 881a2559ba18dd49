package remote

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// A dump is a run of packets. A payload of the largest size goes on in the next packet.
//
//	size(3) sequence(1) 00(1) event
//	size(3) sequence(1) fe(1) ...                         the end
//	size(3) sequence(1) ff(1) code(2) [#state(6)] message
//
// Package event draws an event's header.
const (
	packetHeaderSize = 4

	artificialFlag = 0x20

	// maxHead holds the longest status and schema of a query event, and its first words.
	maxHead = 128 << 10
)

var le = binary.LittleEndian

var (
	// errEnd is also what a server sends when it is shut down, or the dump is killed.
	errEnd       = fmt.Errorf("%w (the server ended the transfer early)", errDropped)
	errMalformed = errors.New("the server sent a malformed event")
)

// stream splits a dump into events, in bounded memory however long they are.
type stream struct {
	reader *bufio.Reader
	// head is the current event, or its first maxHead bytes. It is valid until copyTo or next.
	head []byte
	size int64
	// pending: copyTo has not yet taken the current event.
	pending bool
	// first is how much of the event the current packet holds.
	first int
}

func newStream(r io.Reader) *stream { return &stream{reader: bufio.NewReaderSize(r, 2*maxHead)} }

func payloadSize(header []byte) int { return int(le.Uint32(header) & uint32(mysql.MaxPayloadLen)) }

// next moves to the next event.
func (s *stream) next() error {
	if s.pending {
		if err := s.copyTo(io.Discard); err != nil {
			return err
		}
	}
	header, err := s.reader.Peek(packetHeaderSize)
	if err != nil {
		return classify(err)
	}
	size := payloadSize(header)
	packet, err := s.reader.Peek(packetHeaderSize + min(size, 1+maxHead))
	if err != nil {
		return classify(err)
	}
	payload := packet[packetHeaderSize:]
	switch {
	case size > 0 && payload[0] == mysql.ERR_HEADER:
		return classify(parseError(payload))
	case size > 0 && payload[0] == mysql.EOF_HEADER:
		return errEnd
	case size <= event.HeaderSize || payload[0] != mysql.OK_HEADER:
		return errMalformed
	}
	s.head, s.first, s.pending = payload[1:], size-1, true
	s.size = int64(le.Uint32(s.head[event.SizeAt:]))
	if s.size < int64(s.first) || s.size > int64(s.first) && size < mysql.MaxPayloadLen {
		return errMalformed
	}
	_, err = s.reader.Discard(packetHeaderSize + 1)
	return err
}

// copyTo writes the whole of the current event.
func (s *stream) copyTo(w io.Writer) error {
	s.pending = false
	left, part, goesOn := s.size, s.first, s.first == mysql.MaxPayloadLen-1
	for {
		for left -= int64(part); part > 0; {
			piece, err := s.reader.Peek(min(part, maxHead))
			if err != nil {
				return classify(err)
			}
			if _, err := w.Write(piece); err != nil {
				return err
			}
			taken, _ := s.reader.Discard(len(piece))
			part -= taken
		}
		if !goesOn {
			return nil
		}
		var header [packetHeaderSize]byte
		if _, err := io.ReadFull(s.reader, header[:]); err != nil {
			return classify(err)
		}
		part = payloadSize(header[:])
		goesOn = part == mysql.MaxPayloadLen
		if int64(part) > left || int64(part) < left && !goesOn {
			return errMalformed
		}
	}
}

func (s *stream) kind() event.Type { return event.Type(s.head[4]) }

func (s *stream) timestamp() int64 { return int64(le.Uint32(s.head)) }

// artificial tells whether the event was made up for the dump, and is in no file.
func (s *stream) artificial() bool {
	return s.head[event.FlagsAt]&artificialFlag != 0 || s.kind() == event.Heartbeat || s.kind() == event.HeartbeatV2
}

// event is the current event's head, for package event to parse. Its body includes any checksum.
func (s *stream) event() event.Event {
	return event.Event{Type: s.kind(), Body: s.head[event.HeaderSize:]}
}

func parseError(payload []byte) error {
	if len(payload) < 3 {
		return mysql.ErrMalformPacket
	}
	refusal := &mysql.MyError{Code: le.Uint16(payload[1:]), State: mysql.DEFAULT_MYSQL_STATE, Message: string(payload[3:])}
	if strings.HasPrefix(refusal.Message, "#") && len(refusal.Message) >= 6 {
		refusal.State, refusal.Message = refusal.Message[1:6], refusal.Message[6:]
	}
	return refusal
}
