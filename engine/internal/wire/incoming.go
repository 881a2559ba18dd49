package wire

import (
	"encoding/binary"
	"net"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// holdStep is the unit in which what a client sends is counted against the memory budget.
const holdStep = 256 << 10

// incoming is a client's connection above TLS, once it has logged in. It counts the memory of a command
// as that arrives, and of the arguments that are sent ahead of COM_STMT_EXECUTE as long data. go-mysql
// keeps those with neither a hook nor an accessor, so the start of each packet is read here too:
//
//	length (3 bytes)  sequence (1)  command (1)  statement (4)
type incoming struct {
	net.Conn
	// hold counts bytes against the budget. If it fails, the connection ends.
	hold func(bytes int) (release func(), err error)

	// head is the start of the packet that is arriving, and seen how much of that packet has come.
	head [headerSize + 5]byte
	seen int
	// command and statement are from the last packet that started a command.
	command   byte
	statement uint32

	// parameters has the number of ? marks in each statement. bindsTypes is for respellJSON.
	parameters map[uint32]int
	bindsTypes bool
	// answered drops the OK that go-mysql sends after a command which we have answered otherwise.
	answered bool

	// arrived is the bytes of the current command, which are freed when it ends. longData has the bytes that wait for
	// each statement's execution, and waiting is their sum.
	arrived, waiting int
	longData         map[uint32]int
	// held is what the budget counts at present, until release is called.
	held    int
	release func()
}

func (in *incoming) Read(p []byte) (int, error) {
	n, err := in.Conn.Read(p)
	in.follow(p[:n])
	in.arrived += n
	if refused := in.count(); refused != nil {
		return 0, refused
	}
	return n, err
}

func (in *incoming) Write(p []byte) (int, error) {
	if in.answered {
		return len(p), nil
	}
	return in.Conn.Write(p)
}

// follow finds the packets in the next bytes of the stream.
func (in *incoming) follow(bytes []byte) {
	for len(bytes) > 0 {
		copy(in.head[min(in.seen, len(in.head)):], bytes)
		if in.seen+len(bytes) < headerSize {
			in.seen += len(bytes)
			return
		}
		size := headerSize + payloadLength(in.head[:])
		taken := min(size-in.seen, len(bytes))
		in.respellJSON(bytes[:taken])
		if in.seen, bytes = in.seen+taken, bytes[taken:]; in.seen == size {
			in.packetEnded(size)
			in.seen = 0
		}
	}
}

// respellJSON gives the arguments of the type JSON, which go-mysql refuses, the type of a string. It takes the piece of
// a packet that follows what has been seen. In COM_STMT_EXECUTE, the statement's number is followed by:
//
//	flags (1)  iterations (4)  NULL bitmap  1 if types follow  each argument's type (1) and flags (1)  values
func (in *incoming) respellJSON(piece []byte) {
	end := in.seen + len(piece)
	if end < len(in.head) || in.head[3] != 0 || in.head[headerSize] != mysql.COM_STMT_EXECUTE {
		return
	}
	count := in.parameters[binary.LittleEndian.Uint32(in.head[headerSize+1:])]
	types := len(in.head) + 5 + (count+7)/8 + 1
	for at := max(in.seen, types-1); at < min(end, types+2*count); at++ {
		switch b := &piece[at-in.seen]; {
		case at < types:
			in.bindsTypes = *b == 1
		case in.bindsTypes && (at-types)%2 == 0 && *b == mysql.MYSQL_TYPE_JSON:
			*b = mysql.MYSQL_TYPE_VAR_STRING
		}
	}
}

func (in *incoming) packetEnded(size int) {
	if sequence := in.head[3]; sequence == 0 {
		in.command, in.statement = in.head[headerSize], binary.LittleEndian.Uint32(in.head[headerSize+1:])
		if size < len(in.head) {
			in.command = mysql.COM_SLEEP // It names no statement.
		}
	}
	switch in.command {
	case mysql.COM_STMT_SEND_LONG_DATA:
		in.longData[in.statement] += size
		in.waiting += size
	case mysql.COM_STMT_EXECUTE, mysql.COM_STMT_RESET, mysql.COM_STMT_CLOSE:
		used := in.longData[in.statement]
		in.arrived, in.waiting = in.arrived+used, in.waiting-used
		delete(in.longData, in.statement)
	}
}

func (in *incoming) count() (err error) {
	size := (in.arrived + in.waiting) / holdStep * holdStep
	if size == in.held {
		return nil
	}
	in.giveBack()
	if size > 0 {
		in.release, err = in.hold(size)
		in.held = size
	}
	return err
}

func (in *incoming) giveBack() {
	if in.release != nil {
		in.release()
	}
	in.held, in.release = 0, nil
}

// commandEnded gives back all but the long data that still waits.
func (in *incoming) commandEnded() error {
	in.arrived, in.answered = 0, false
	return in.count()
}

// reset is for the end of a session, with which its prepared statements go.
func (in *incoming) reset() {
	in.giveBack()
	in.arrived, in.waiting, in.longData, in.parameters = 0, 0, map[uint32]int{}, map[uint32]int{}
}

// holdIncoming tells the client if there is no room, since the rest of its command will not be read.
func (c *connection) holdIncoming(bytes int) (release func(), err error) {
	if release, err = c.session.Hold(bytes); err != nil {
		_ = c.conn.WriteValue(c.clientError(err))
		_ = c.conn.Flush()
	}
	return release, err
}
