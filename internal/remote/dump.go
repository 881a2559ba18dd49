package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/event"
)

var (
	errFileEnded     = errors.New("the server went on to its next log")
	errPurged        = errors.New("the server purged it while it was being fetched")
	errOtherGTIDMode = errors.New("the server will not send a log that it wrote under another gtid_mode: start after it with --from, or read the files")
	// errCut is the end of a log that a crash left inside an event.
	errCut = errors.New("the log ends inside an event")
)

// dump is a server's logs from one position on. It takes over its connection.
type dump struct {
	*stream
	conn    *connection
	session session
	// name and offset say where the next event that is written lies.
	name   string
	offset int64
}

// startDump asks for the logs as mysqlbinlog does. With server id 0 and no
// registration the server takes us for no replica, and so displaces none.
//
//	COM_BINLOG_DUMP(1) position(4) flags(2) server_id(4) name
func startDump(conn *connection, session session, name string, offset int64) (*dump, error) {
	const endAtLastEvent, mariaDBAnnotations = 1, 2
	flags := uint16(endAtLastEvent)
	if conn.mariaDB {
		flags |= mariaDBAnnotations
	}
	request := append(make([]byte, packetHeaderSize), mysql.COM_BINLOG_DUMP)
	request = le.AppendUint32(le.AppendUint16(le.AppendUint32(request, uint32(offset)), flags), 0)
	conn.ResetSequence()
	if err := conn.WritePacket(append(request, name...)); err != nil {
		conn.close()
		return nil, classify(err)
	}
	// Past go-mysql's packet layer, which would hold each event whole.
	d := &dump{stream: newStream(conn.Conn.Conn.Conn), conn: conn, session: session}
	if err := d.enter(name); err != nil {
		conn.close()
		return nil, err
	}
	d.offset = offset
	return d, nil
}

// enter reads the artificial rotate event that announces each file: position(8) name [crc32(4)].
func (d *dump) enter(name string) error {
	if err := d.next(); err != nil {
		return d.explain(err)
	}
	if d.kind() != event.Rotate || !d.artificial() || !bytes.HasPrefix(d.head[min(len(d.head), event.HeaderSize+8):], []byte(name)) {
		return fmt.Errorf("%w (the server's logs changed)", errDropped)
	}
	d.name, d.offset = name, event.FirstOffset
	return nil
}

// nextInFile moves to the next event of the current file, or returns errFileEnded.
func (d *dump) nextInFile() error {
	for {
		if err := d.next(); err != nil {
			return d.explain(err)
		}
		if !d.artificial() {
			return nil
		}
		if d.kind() == event.Rotate {
			return errFileEnded
		}
	}
}

// inPlace tells whether the current event belongs at d.offset, so that none was left out.
func (d *dump) inPlace() bool {
	logPos := le.Uint32(d.head[event.LogPosAt:])
	return logPos == 0 || logPos == uint32(d.offset+d.size)
}

func (d *dump) write(w io.Writer) error {
	if err := d.copyTo(w); err != nil {
		return err
	}
	d.offset += d.size
	return nil
}

func (d *dump) explain(err error) error {
	switch errorCode(err) {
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
