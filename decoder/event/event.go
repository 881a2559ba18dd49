// Package event frames the events of a binary log, verifies their checksums and
// decodes all but the row events.
//
// A log is the magic fe 62 69 6e and then events, little-endian throughout:
//
//	timestamp(4) type(1) server_id(4) size(4) log_pos(4) flags(2) body [crc32(4)]
//
// size covers the whole event. log_pos is not an offset to rely on: a relay log
// keeps the source's, it wraps at 4 GiB, and MariaDB may leave it 0.
package event

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// The layout above, for those who copy or sniff logs without reading their events.
const (
	Magic          = "\xfebin"
	EncryptedMagic = "\xfdbin"
	// FirstOffset is where a log's first event starts.
	FirstOffset = 4

	HeaderSize   = 19
	checksumSize = 4
	typeAt       = 4
	SizeAt       = 9
	LogPosAt     = 13
	FlagsAt      = 17

	FlagInUse     = 0x01
	flagNoUse     = 0x08
	FlagRelay     = 0x40
	FlagIgnorable = 0x80
)

var le = binary.LittleEndian

// Event is one event. Body, which leaves out the header and the checksum, is the
// reader's: it is valid until the reader moves on.
type Event struct {
	Type      Type
	flags     uint16
	Timestamp uint32
	ServerID  uint32
	Size      uint32
	// Offset and End are in the file. An event inside a compressed transaction
	// has those of the payload event.
	Offset, End int64
	Body        []byte
	// rest is the part of a long compressed transaction that is not in Body. Payload reads it.
	rest *io.SectionReader
}

// Ignorable tells whether a reader that does not know the event may skip it.
func (e *Event) Ignorable() bool { return e.flags&FlagIgnorable != 0 }

// SuppressesUse tells whether a query event runs without its default database.
func (e *Event) SuppressesUse() bool { return e.flags&flagNoUse != 0 }

// frame reads the event at the start of b, whose body ends at end.
func (e *Event) frame(b []byte, end int) {
	_ = b[HeaderSize-1]
	e.Timestamp, e.Type, e.ServerID = le.Uint32(b), Type(b[typeAt]), le.Uint32(b[5:])
	e.Size, e.flags = le.Uint32(b[SizeAt:]), le.Uint16(b[FlagsAt:])
	e.Body = b[HeaderSize:end]
}

// Error is a fault at one place in a log.
type Error struct {
	Offset int64
	Cause  error
}

func (e *Error) Error() string { return fmt.Sprintf("event at %d: %v", e.Offset, e.Cause) }

func (e *Error) Unwrap() error { return e.Cause }

var (
	// ErrTorn means that the input ends inside an event that is sound as far as it goes.
	ErrTorn = errors.New("the file ends inside this event")
	// ErrEncrypted means that the rest of the log is encrypted.
	ErrEncrypted = errors.New("the log is encrypted: give --keyring, or read it through its server, as mysql://user@host:port")

	errChecksum = errors.New("checksum mismatch: the file is damaged")
	errLength   = errors.New("impossible event length: the file is damaged")
)

// fields reads an event's body from the front. After a read past the end, short
// is set and all reads give zeros.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) bytes(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.short = nil, true
		return nil
	}
	b := f.rest[:n]
	f.rest = f.rest[n:]
	return b
}

func (f *fields) uint(width uint64) uint64 {
	var padded [8]byte
	copy(padded[:], f.bytes(width))
	return le.Uint64(padded[:])
}

// packed reads the length-encoded integer of MySQL's protocol.
func (f *fields) packed() uint64 {
	n, rest, ok := value.CutPacked(f.rest)
	f.rest, f.short = rest, f.short || !ok
	return n
}

// variable reads an integer of MySQL's serialization library: the low one bits
// of the first byte count the bytes that follow, and the bits above hold the number.
func (f *fields) variable() uint64 {
	first := f.uint(1)
	more := uint64(0)
	for more < 8 && first>>more&1 == 1 {
		more++
	}
	if more == 8 {
		return f.uint(8)
	}
	return (first | f.uint(more)<<8) >> (more + 1)
}

func (f *fields) err(t Type) error {
	if f.short {
		return malformed(t)
	}
	return nil
}

func malformed(t Type) error { return fmt.Errorf("malformed %s event: the file is damaged", t) }
