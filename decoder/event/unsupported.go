package event

import (
	"errors"
	"fmt"
)

// InnoDBMagic starts the .ibb files of MariaDB 12.3.
const InnoDBMagic = "\xfe\xfe\x0d\x01"

// ErrInnoDBLog is for such a file.
var ErrInnoDBLog = unsupported("this is MariaDB's InnoDB-based binary log (binlog_storage_engine=innodb), which binlogsql cannot read: mariadb-binlog can")

type unsupported string

func (u unsupported) Error() string { return string(u) }

// IsUnsupported tells the error for a log that may well be sound, in a form that is not read.
func IsUnsupported(err error) bool {
	return errors.Is(err, ErrEncrypted) || errors.As(err, new(unsupported))
}

func tooOld(version string) error {
	return unsupported(fmt.Sprintf("this is a log of MySQL %q, older than the row format that binlogsql reads: mysqlbinlog of that version shows it", version))
}

// Refusal says why an event of a type that is not read cannot be passed. It is nil where it can.
func Refusal(e *Event, format *Format) error {
	const firstEarlyRows, lastEarlyRows = 20, 22
	switch t := e.Type; {
	case t == partialRows && format.MariaDB:
		return unsupported("MariaDB split a long rows event into Partial_rows events, which binlogsql cannot read: mariadb-binlog can")
	case e.Ignorable(): // So is the start of encryption, once its server has decrypted the rest.
		return nil
	case t == StartEncryption:
		return ErrEncrypted
	case t == perconaEncryption:
		return unsupported("the log is encrypted by Percona Server 5.7: read it through its server, as mysql://user@host:port")
	case t >= firstEarlyRows && t <= lastEarlyRows && !format.MariaDB && format.Number < 50200:
		return tooOld(format.ServerVersion)
	case format.Checksum:
		return unsupported(fmt.Sprintf("unknown event type %d, from server version %s, which is not supported", t, format.ServerVersion))
	}
	return fmt.Errorf("unknown event type %d: the file is damaged, or from a server that is not supported", e.Type)
}
