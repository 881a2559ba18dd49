package remote

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// encryptionHeaderSize is in the listed size of a log that MySQL encrypts, and is not sent.
const encryptionHeaderSize = 512

// listedLog is a row of SHOW BINARY LOGS.
type listedLog struct {
	name string
	size int64
	// active: the server is still writing it.
	active bool
}

// listing is a server's logs at one moment. There is at least one.
type listing struct {
	logs []listedLog
	// missing are in the server's index, but not on its disk.
	missing []string
	// encrypted: the server says that it encrypts one of them.
	encrypted bool
	session
}

// session is what a server says of itself and of us.
type session struct {
	// identity differs between two servers that take turns at one address.
	identity string
	// account is ours, as GRANT spells it.
	account string
}

func (c *connection) describe() (session, error) {
	identity := "@@server_uuid"
	if c.mariaDB {
		identity = "CONCAT_WS(' ', @@server_id, @@hostname, @@datadir)"
	}
	rows, err := c.query("SELECT " + identity + ", CURRENT_USER()")
	if err != nil {
		return session{}, err
	}
	if len(rows) != 1 || len(rows[0]) != 2 {
		return session{}, mysql.ErrMalformPacket
	}
	at := strings.LastIndexByte(rows[0][1], '@')
	return session{identity: rows[0][0], account: quoteText(rows[0][1][:max(at, 0)]) + "@" + quoteText(rows[0][1][at+1:])}, nil
}

func (c *connection) list() (listing, error) {
	rows, listErr := c.query("SHOW BINARY LOGS")
	session, err := c.describe()
	switch code := ErrorCode(listErr); {
	case code == mysql.ER_NO_BINARY_LOGGING:
		return listing{}, errors.New("the server writes no binary log: start it with log_bin (on a managed service, turn on backups)")
	case code == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR && err == nil:
		return listing{}, session.lacks("REPLICATION CLIENT", "list")
	case listErr != nil:
		return listing{}, listErr
	case err != nil:
		return listing{}, err
	}
	l := listing{session: session, encrypted: c.encrypts}
	for i, row := range rows {
		if len(row) < 2 {
			return listing{}, mysql.ErrMalformPacket
		}
		size, err := strconv.ParseInt(row[1], 10, 64)
		if err != nil {
			return listing{}, err
		}
		if len(row) > 2 && row[2] == "Yes" {
			size, l.encrypted = size-encryptionHeaderSize, true
		}
		if size <= int64(len(event.Magic)) {
			l.missing = append(l.missing, row[0])
			continue
		}
		l.logs = append(l.logs, listedLog{name: row[0], size: size, active: i == len(rows)-1})
	}
	if len(l.logs) == 0 {
		return listing{}, errors.New("the server lists no binary logs")
	}
	return l, nil
}

// index is the place of a log in l.logs, or -1.
func (l *listing) index(name string) int {
	return slices.IndexFunc(l.logs, func(log listedLog) bool { return log.name == name })
}

// place is an offset in a log.
type place struct {
	Log    string
	Offset int64
}

// end is where the last log ends.
func (l *listing) end() place {
	last := l.logs[len(l.logs)-1]
	return place{last.name, last.size}
}

// distance is the number of bytes from one place on to another. It is negative unless both are listed, and in that order.
func (l *listing) distance(from, to place) int64 {
	first, last := l.index(from.Log), l.index(to.Log)
	if first < 0 || last < first {
		return -1
	}
	bytes := to.Offset - from.Offset
	for _, log := range l.logs[first:last] {
		bytes += log.size
	}
	return bytes
}

// lacks names both privileges in the GRANT, so that one attempt is enough.
func (s session) lacks(privilege, action string) error {
	return fmt.Errorf("it takes the %s privilege to %s the logs; have an administrator run: GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %s",
		privilege, action, s.account)
}

func quoteText(text string) string {
	return "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
}
