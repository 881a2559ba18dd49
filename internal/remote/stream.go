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
	"github.com/binlogsql/binlogsql/internal/logfile"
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
	errEnd       = fmt.Errorf("%w (the server ended the transfer early)", logfile.ErrDropped)
	errMalformed = errors.New("the server sent a malformed event")
)

// stream splits a dump into events, in bounded memory however long they are.
type stream struct {
	reader *bufio.Reader
	// head is the current event, or its first maxHead bytes. It is valid until Read or next.
	head []byte
	size int64
	// left is how much of the current event Read has yet to give, and part how much of that the current packet holds.
	left int64
	part int
	// goesOn: another packet of the event follows the current one, if only an empty one.
	goesOn bool
}

func newStream(r io.Reader) *stream { return &stream{reader: bufio.NewReaderSize(r, 2*maxHead)} }

func payloadSize(header []byte) int { return int(le.Uint32(header) & uint32(mysql.MaxPayloadLen)) }

// next moves to the next event.
func (s *stream) next() error {
	if s.left > 0 || s.goesOn {
		if _, err := io.Copy(io.Discard, s); err != nil {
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
	s.head = payload[1:]
	s.size = int64(le.Uint32(s.head[event.SizeAt:]))
	s.left = s.size
	_, _ = s.reader.Discard(packetHeaderSize + 1) // They have been peeked at.
	return s.enterPacket(size-1, size)
}

// enterPacket takes the size of a packet's payload, and how much of that is the event's.
func (s *stream) enterPacket(part, size int) error {
	s.part, s.goesOn = part, size == mysql.MaxPayloadLen
	if int64(part) > s.left || int64(part) < s.left && !s.goesOn {
		return errMalformed
	}
	return nil
}

// Read gives the bytes of the current event, and then io.EOF.
func (s *stream) Read(p []byte) (int, error) {
	for s.part == 0 {
		if !s.goesOn {
			return 0, io.EOF
		}
		var header [packetHeaderSize]byte
		if _, err := io.ReadFull(s.reader, header[:]); err != nil {
			return 0, classify(err)
		}
		if err := s.enterPacket(payloadSize(header[:]), payloadSize(header[:])); err != nil {
			return 0, err
		}
	}
	n, err := s.reader.Read(p[:min(len(p), s.part)])
	s.part, s.left = s.part-n, s.left-int64(n)
	return n, classify(err)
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
