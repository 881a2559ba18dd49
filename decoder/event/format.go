package event

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
)

// Format is what a format description event says of the events after it.
type Format struct {
	ServerVersion string
	// Number is the version as one number: 80402 for 8.4.2.
	Number int
	// MariaDB goes by the types of event that the server knows. Its --version can claim anything.
	MariaDB  bool
	Checksum bool
	// Relay is set from a relay log's own description on, through the source's.
	Relay bool
}

// LogsPartitions tells whether the server logs partition ids.
func (f *Format) LogsPartitions() bool { return !f.MariaDB && f.Number >= 80016 }

// Head is what a log's first event says of the file.
type Head struct {
	Format
	// InUse: the server has not closed the file.
	InUse bool
	// AtStartup: the server made the file as it started.
	AtStartup bool
	// Partial: the file was copied from a server from some later position on.
	Partial             bool
	Timestamp, ServerID uint32
}

// ReadHead checks that a file is a binary log and reads its first event.
// A file that ends before that gives ErrTorn.
func ReadHead(file io.ReaderAt, size int64) (Head, error) {
	// No format description is longer: it has a byte for each type of event.
	b := make([]byte, min(size, 512))
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, size), b); err != nil {
		return Head{}, &Error{0, err}
	}
	switch start := string(b[:min(len(b), FirstOffset)]); {
	case start == EncryptedMagic:
		return Head{}, &Error{0, ErrEncrypted}
	case start == InnoDBMagic:
		return Head{}, &Error{0, ErrInnoDBLog}
	case !strings.HasPrefix(Magic, start):
		return Head{}, &Error{0, fmt.Errorf("not a binary log: it starts with % x, not % x", start, Magic)}
	case len(b) < FirstOffset+HeaderSize:
		return Head{}, &Error{0, ErrTorn}
	}
	b = b[FirstOffset:]
	length := int64(le.Uint32(b[SizeAt:]))
	var cause error
	switch {
	case Type(b[typeAt]) == startV3 && versionOfStart(b) != "":
		cause = tooOld(versionOfStart(b))
	case Type(b[typeAt]) != FormatDescription:
		cause = errors.New("no format description: the file is damaged, or older than MySQL 5.0")
	case length < HeaderSize || length > 512-FirstOffset:
		cause = errLength
	case length > int64(len(b)):
		cause = ErrTorn
	default:
		var format Format
		if format, cause = parseFormat(b[:length]); cause == nil {
			var e Event
			e.frame(b, len(b))
			return Head{
				Format: format, InUse: e.flags&FlagInUse != 0, AtStartup: le.Uint32(b[createdAt:]) != 0,
				Partial: le.Uint32(b[LogPosAt:]) == 0 && !format.Relay, Timestamp: e.Timestamp, ServerID: e.ServerID,
			}, nil
		}
	}
	return Head{}, &Error{FirstOffset, cause}
}

// versionOfStart reads the first event of a log from before MySQL 5.0, or gives "". The
// header was 13 bytes in format 1, and 19 in format 3:
//
//	header binlog_version(2) server_version(50) created(4)
func versionOfStart(b []byte) string {
	const bodySize = 56
	size := int(le.Uint32(b[SizeAt:]))
	if size != 13+bodySize && size != HeaderSize+bodySize || size > len(b) {
		return ""
	}
	return versionText(b[size-bodySize+2 : size-4])
}

func versionText(field []byte) string {
	version, _, _ := bytes.Cut(field, []byte{0})
	return strings.ToValidUTF8(string(version), "?")
}

const (
	versionAt = HeaderSize + 2
	createdAt = versionAt + 50
	lengthsAt = createdAt + 5
)

// parseFormat reads a whole format description event:
//
//	header binlog_version(2) server_version(50) created(4) header_size(1)
//	post_header_size(1 for each type) [checksum_algorithm(1) crc32(4)]
func parseFormat(b []byte) (Format, error) {
	if len(b) < lengthsAt+int(FormatDescription) {
		return Format{}, malformed(FormatDescription)
	}
	f := Format{ServerVersion: versionText(b[versionAt:createdAt]), Relay: le.Uint16(b[FlagsAt:])&FlagRelay != 0}
	var major, minor, patch int
	_, err := fmt.Sscanf(f.ServerVersion, "%d.%d.%d", &major, &minor, &patch)
	f.Number = major*10000 + minor*100 + patch

	// The event's own post-header size counts the types, and leaves room for the checksum fields or none.
	end := HeaderSize + int(b[lengthsAt+int(FormatDescription)-1])
	types, trailer := end-lengthsAt, len(b)-end
	f.MariaDB = types > int(AnnotateRows) || strings.Contains(f.ServerVersion, "MariaDB")
	// The version must agree that there are none, so that damage to one field cannot switch verification off.
	predatesChecksums := err == nil && f.Number < 50601 && (!f.MariaDB || f.Number < 50300)
	switch {
	case trailer != 1+checksumSize && (trailer != 0 || !predatesChecksums), err != nil && !f.MariaDB:
		return Format{}, malformed(FormatDescription)
	case types < int(TableMap):
		return Format{}, tooOld(f.ServerVersion)
	}
	if trailer > 0 {
		algorithm := b[len(b)-trailer]
		f.Checksum = algorithm != 0
		// With checksums off, a server may change the event without mending its CRC.
		if algorithm > 1 || f.Checksum != holdsWithCRC32(b) {
			return Format{}, errChecksum
		}
	}
	if le.Uint16(b[HeaderSize:]) != 4 || b[lengthsAt-1] != HeaderSize {
		return Format{}, errors.New("not binary log format 4, which MySQL has written since 5.0")
	}
	return f, nil
}

// holdsWithCRC32 tells whether a format description was checksummed while it
// named CRC-32 as the algorithm. The checksum never covers the in-use flag.
func holdsWithCRC32(event []byte) bool {
	b := bytes.Clone(event)
	b[FlagsAt] &^= FlagInUse
	end := len(b) - checksumSize
	b[end-1] = 1
	return crc32.ChecksumIEEE(b[:end]) == le.Uint32(b[end:])
}

func (f *Format) trailer() int {
	if f.Checksum {
		return checksumSize
	}
	return 0
}

// ClearInUse clears the one bit of a log that its server changes in place, if it
// is among these bytes, which were read at offset.
func ClearInUse(b []byte, offset int64) {
	if at := FirstOffset + FlagsAt - offset; at >= 0 && at < int64(len(b)) {
		b[at] &^= FlagInUse
	}
}
