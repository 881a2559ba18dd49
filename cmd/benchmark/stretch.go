//go:build unix

package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// stretchedCopies of bulk make over 10 GB.
const stretchedCopies = 17

// stretched is a series of copies of bulk, a file for each, and then the first example's log, whose
// table is rare among them. The facts are those of one copy.
func (b *bench) stretched() (dir string, f facts, _ error) {
	original, f, err := b.record(bulk)
	if err != nil {
		return "", f, err
	}
	dir, err = b.made("stretched", func(dir string) error {
		if err := stretch(logsIn(original)[0], dir, stretchedCopies, 0); err != nil {
			return err
		}
		rare, err := os.ReadFile("examples/employees/binlog.000001")
		return errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprintf("binlog.%06d", stretchedCopies+1)), rare, 0o644))
	})
	return dir, f, err
}

// gtidsPerCopy is how much later each copy's GTIDs are.
const gtidsPerCopy = 1e6

// stretch writes copies of a log as one series, each a day after the last and with later GTIDs. A server
// would take a minute for each gigabyte. Only the first copy keeps the DDL. A file ends with the first
// transaction that takes it past fileSize or, if that is 0, with a copy.
func stretch(original, dir string, copies int, fileSize int64) (err error) {
	s := &stretcher{dir: dir, fileSize: fileSize}
	for day := 0; day < copies && err == nil; day++ {
		if err = s.addCopy(original, day); err == nil && (fileSize == 0 || day == copies-1) {
			err = s.endFile()
		}
	}
	return err
}

type stretcher struct {
	dir      string
	fileSize int64
	// format is the original's first event, and lastGTID the latest GTID event that was written.
	format, lastGTID []byte

	number   int
	file     *os.File
	out      *bufio.Writer
	position int64
}

// The places of a GTID event's fields.
const uuidAt, numberAt, commitTimeAt = event.HeaderSize + 1, event.HeaderSize + 17, event.HeaderSize + 42

var le = binary.LittleEndian

func (s *stretcher) addCopy(original string, day int) error {
	in, err := os.Open(original)
	if err != nil {
		return err
	}
	defer in.Close()
	reader := bufio.NewReaderSize(in, 1<<20)
	_, err = reader.Discard(event.FirstOffset)
	var gtid, e []byte
	for err == nil {
		var header []byte
		if header, err = reader.Peek(event.HeaderSize); err != nil {
			break
		}
		e = append(e[:0], make([]byte, le.Uint32(header[event.SizeAt:]))...)
		if _, err = io.ReadFull(reader, e); err != nil {
			break
		}
		le.PutUint32(e, le.Uint32(e)+uint32(day*86400))
		switch typ := event.Type(e[4]); {
		case typ == event.FormatDescription:
			s.format = slices.Clone(e)
		case typ == event.PreviousGTIDs, typ == event.Stop:
		case typ == event.MySQLGTID:
			le.PutUint64(e[numberAt:], le.Uint64(e[numberAt:])+uint64(day)*gtidsPerCopy)
			le.PutUint64(e[commitTimeAt:], le.Uint64(e[commitTimeAt:])+uint64(day)*86400e6)
			gtid = append(gtid[:0], e...)
		case typ == event.Query && day > 0 && string(e[len(e)-9:len(e)-4]) != "BEGIN":
		case typ == event.Query:
			if err = s.beginTransaction(gtid); err == nil {
				s.write(e)
			}
		default:
			s.write(e)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *stretcher) beginTransaction(gtid []byte) (err error) {
	if s.file != nil && s.fileSize > 0 && s.position >= s.fileSize {
		err = s.endFile()
	}
	if s.file == nil && err == nil {
		err = s.beginFile(uint32(le.Uint64(gtid[commitTimeAt:]) << 8 >> 8 / 1e6))
	}
	if err == nil {
		s.write(gtid)
		s.lastGTID = append(s.lastGTID[:0], gtid...)
	}
	return err
}

func (s *stretcher) beginFile(created uint32) (err error) {
	s.number++
	if s.file, err = os.Create(filepath.Join(s.dir, fmt.Sprintf("binlog.%06d", s.number))); err != nil {
		return err
	}
	s.out, s.position = bufio.NewWriterSize(s.file, 1<<20), event.FirstOffset
	_, _ = s.out.WriteString(event.Magic) // Flush reports it.
	le.PutUint32(s.format, created)
	s.write(s.format)
	// origins(8), and for the one: uuid(16) ranges(8) first(8) past_last(8)
	previous := le.AppendUint64(nil, 0)
	if s.lastGTID != nil {
		previous = append(le.AppendUint64(nil, 1), s.lastGTID[uuidAt:numberAt]...)
		previous = le.AppendUint64(le.AppendUint64(le.AppendUint64(previous, 1), 1), le.Uint64(s.lastGTID[numberAt:])+1)
	}
	s.writeNew(event.PreviousGTIDs, previous)
	return nil
}

func (s *stretcher) endFile() error {
	s.writeNew(event.Stop, nil)
	err := errors.Join(s.out.Flush(), s.file.Close())
	s.file = nil
	return err
}

// writeNew writes an event that has the time and the server id of the file's first.
func (s *stretcher) writeNew(typ event.Type, body []byte) {
	e := slices.Concat(s.format[:event.HeaderSize], body, make([]byte, crc32.Size))
	e[4] = byte(typ)
	le.PutUint32(e[event.SizeAt:], uint32(len(e)))
	s.write(e)
}

func (s *stretcher) write(e []byte) {
	s.position += int64(len(e))
	le.PutUint32(e[event.LogPosAt:], uint32(s.position))
	le.PutUint32(e[len(e)-crc32.Size:], crc32.ChecksumIEEE(e[:len(e)-crc32.Size]))
	_, _ = s.out.Write(e) // Flush reports it.
}
