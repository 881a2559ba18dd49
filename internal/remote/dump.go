package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

var (
	errFileEnded     = errors.New("the server went on to its next log")
	errPurged        = logfile.GoneError("the server has purged it")
	errReplaced      = logfile.GoneError("the server's log was replaced")
	errOtherGTIDMode = errors.New("the server will not send a log that it wrote under another gtid_mode: start after it with --from, or read the files")
	errLeftOut       = errors.New("the server left out events")
	// errCut is the end of a log that a crash left inside an event.
	errCut = errors.New("the log ends inside an event")
)

// dump is a server's logs from one position on. It takes over its connection.
type dump struct {
	*stream
	conn    *connection
	session session
	// place is where the next event lies.
	place
	// created is the timestamp of the log's first event, once that has come.
	created int64
	// encrypted: a log has had the event with which MariaDB and Percona Server 5.7 begin to encrypt.
	encrypted bool
}

// startDump asks for the logs as mysqlbinlog does. With server id 0 and no
// registration the server takes us for no replica, and so displaces none.
//
//	COM_BINLOG_DUMP(1) position(4) flags(2) server_id(4) name
func startDump(conn *connection, session session, at place) (*dump, error) {
	const endAtLastEvent, mariaDBAnnotations = 1, 2
	flags := uint16(endAtLastEvent)
	if conn.mariaDB {
		flags |= mariaDBAnnotations
	}
	request := append(make([]byte, packetHeaderSize), mysql.COM_BINLOG_DUMP)
	request = le.AppendUint32(le.AppendUint16(le.AppendUint32(request, uint32(at.Offset)), flags), 0)
	conn.ResetSequence()
	if err := conn.WritePacket(append(request, at.Log...)); err != nil {
		conn.close()
		return nil, classify(err)
	}
	// Past go-mysql's packet layer, which would hold each event whole.
	d := &dump{stream: newStream(conn.Conn.Conn.Conn), conn: conn, session: session}
	err := d.explain(d.next())
	if err == nil {
		err = d.enter(at.Log)
	}
	if err != nil {
		conn.close()
		return nil, err
	}
	d.Offset = at.Offset
	return d, nil
}

// enter is for the artificial rotate event that announces each file: position(8) name [crc32(4)].
func (d *dump) enter(name string) error {
	if d.kind() != event.Rotate || !d.artificial() || !bytes.HasPrefix(d.head[min(len(d.head), event.HeaderSize+8):], []byte(name)) {
		return errReplaced
	}
	d.place, d.created = place{name, event.FirstOffset}, 0
	return nil
}

// nextInFile moves to the next event of the current file, or returns errFileEnded. Offset is then that event's end.
func (d *dump) nextInFile() error {
	const perconaStartEncryption = 159
	for {
		if err := d.next(); err != nil {
			return d.explain(err)
		}
		kind, logPos := d.kind(), le.Uint32(d.head[event.LogPosAt:])
		inPlace := logPos == uint32(d.Offset+d.size)
		switch {
		case kind == event.Rotate && d.artificial():
			return errFileEnded
		// A dump from further in begins with these two all the same.
		case kind == event.FormatDescription:
			if d.created = d.timestamp(); d.Offset > event.FirstOffset {
				continue
			}
		case kind == event.StartEncryption, kind == perconaStartEncryption:
			if d.encrypted = true; !inPlace {
				continue
			}
		case d.artificial():
			continue
		case logPos != 0 && !inPlace:
			return fmt.Errorf("%w at %d", errLeftOut, d.Offset)
		}
		d.Offset += d.size
		return nil
	}
}

// nextInListing is nextInFile that goes on into a listing's next log.
func (d *dump) nextInListing(l *listing) error {
	for {
		err := d.nextInFile()
		if !errors.Is(err, errFileEnded) {
			return err
		}
		if err := d.enterNext(l); err != nil {
			return err
		}
	}
}

// enterNext follows errFileEnded.
func (d *dump) enterNext(l *listing) error {
	next := l.index(d.Log) + 1
	if next == 0 || next == len(l.logs) {
		return errReplaced
	}
	return d.enter(l.logs[next].name)
}

// isRefusal tells whether a dump failed for what the server's logs hold, or lack, at that place.
func isRefusal(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errFileEnded) || errors.Is(err, errOtherGTIDMode) || errors.Is(err, errLeftOut) ||
		ErrorCode(err) == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG
}

func (d *dump) explain(err error) error {
	switch ErrorCode(err) {
	case mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, mysql.ER_ACCESS_DENIED_ERROR:
		return d.session.lacks("REPLICATION SLAVE", "read")
	case mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG:
		// One code covers every fault in a dump.
		switch message := strings.ToLower(err.Error()); {
		case strings.Contains(message, "could not find"):
			return errPurged
		case strings.Contains(message, "gtid_mode"):
			return errOtherGTIDMode
		case strings.Contains(message, "truncated in the middle of event"):
			return fmt.Errorf("%w: %w", errCut, err)
		}
	}
	return err
}
