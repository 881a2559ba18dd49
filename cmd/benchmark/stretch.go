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

	"github.com/binlogsql/binlogsql/decoder/event"
)

// stretchedCopies of bulk make over 10 GB.
const stretchedCopies = 17

// stretched is a series of copies of bulk, each a day after the last, and then
// the first example's log, whose table is rare among them. A server would take
// a quarter of an hour to write as much. The facts are those of one copy.
func (b *bench) stretched() (dir string, f facts, _ error) {
	original, f, err := b.record(bulk)
	if err != nil {
		return "", f, err
	}
	dir, err = b.made("stretched", func(dir string) error {
		for day := range stretchedCopies {
			if err := copyLater(logsIn(original)[0], filepath.Join(dir, fmt.Sprintf("binlog.%06d", day+1)), day); err != nil {
				return err
			}
		}
		rare, err := os.ReadFile("examples/employees/binlog.000001")
		return errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprintf("binlog.%06d", stretchedCopies+1)), rare, 0o644))
	})
	return dir, f, err
}

// copyLater copies a log, with later times and GTIDs. Only the first copy keeps the DDL.
func copyLater(from, to string, days int) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	le, reader, out := binary.LittleEndian, bufio.NewReaderSize(in, 1<<20), bufio.NewWriterSize(file, 1<<20)
	position, err := io.CopyN(out, reader, event.FirstOffset)
	var gtid, e []byte
	write := func(e []byte) {
		position += int64(len(e))
		le.PutUint32(e[13:], uint32(position))
		le.PutUint32(e[len(e)-4:], crc32.ChecksumIEEE(e[:len(e)-4]))
		_, _ = out.Write(e) // Flush reports it.
	}
	for err == nil {
		var header []byte
		if header, err = reader.Peek(19); err != nil {
			break
		}
		e = append(e[:0], make([]byte, le.Uint32(header[9:]))...)
		_, err = io.ReadFull(reader, e)
		le.PutUint32(e, le.Uint32(e)+uint32(days*86400))
		switch typ := event.Type(e[4]); {
		case typ == event.MySQLGTID:
			le.PutUint64(e[19+17:], le.Uint64(e[19+17:])+uint64(days)*1e6)
			le.PutUint64(e[19+42:], le.Uint64(e[19+42:])+uint64(days)*86400e6)
			gtid = append(gtid[:0], e...)
		case typ == event.Query && days > 0 && string(e[len(e)-9:len(e)-4]) != "BEGIN":
		case typ == event.Query:
			write(gtid)
			write(e)
		default:
			write(e)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, out.Flush(), file.Close())
}
