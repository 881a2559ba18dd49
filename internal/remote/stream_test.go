package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// packets frames a payload as a server does.
func packets(payload []byte) (wire []byte) {
	for {
		n := min(len(payload), mysql.MaxPayloadLen)
		wire, payload = append(le.AppendUint32(wire, uint32(n)), payload[:n]...), payload[n:]
		if n < mysql.MaxPayloadLen {
			return wire
		}
	}
}

func eventOfSize(size int, kind event.Type) []byte {
	e := bytes.Repeat([]byte{byte(kind)}, size)
	clear(e[event.SizeAt:event.HeaderSize])
	le.PutUint32(e[event.SizeAt:], uint32(size))
	return e
}

func TestEventsAroundThePacketLimitArriveWhole(t *testing.T) {
	for _, size := range []int{event.HeaderSize, maxHead + 1, mysql.MaxPayloadLen - 2, mysql.MaxPayloadLen - 1, mysql.MaxPayloadLen} {
		want := eventOfSize(size, event.RowsQuery)
		wire := packets(append([]byte{0}, want...))
		s := newStream(io.MultiReader(bytes.NewReader(wire), bytes.NewReader(wire), bytes.NewReader(packets([]byte{0xfe}))))
		err := errors.Join(s.next(), s.next())
		got, readErr := io.ReadAll(s)
		if err := errors.Join(err, readErr); err != nil || !bytes.Equal(got, want) || !errors.Is(s.next(), errEnd) {
			t.Errorf("%d bytes: got %d, %v", size, len(got), err)
		}
	}
}

func TestWhatIsNotMySQLIsRefused(t *testing.T) {
	shortGreeting := packets([]byte("\x0a8.4.2\x00four8 bytes.\x00\x00\x02\x01"))
	for says, want := range map[string]string{
		"SSH-2.0-OpenSSH_9.2\r\n": "not a MySQL server",
		"":                        "no greeting",
		string(packets([]byte("\xff\x10\x04Too many connections"))): "Too many connections",
		string(shortGreeting): "cannot log in",
	} {
		address := mysqltest.Listen(t, func(conn net.Conn) { _, _ = io.WriteString(conn, says) })
		_, err := Open(t.Context(), Login{User: "ann", Address: address}, newCache(t, t.TempDir()))
		wantError(t, err, "mysql://ann@"+address, want)
	}
}

func TestSilentServerGivesWayToTheContext(t *testing.T) {
	address := mysqltest.Listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	start := time.Now()
	if _, err := Open(ctx, Login{User: "ann", Address: address}, newCache(t, t.TempDir())); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) > loginTimeout/2 {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
}

func FuzzDump(f *testing.F) {
	for _, kind := range []event.Type{event.Query, event.XAPrepare, event.Rotate, event.XID} {
		f.Add(packets(append([]byte{0}, eventOfSize(60, kind)...)))
	}
	f.Add(packets([]byte("\xff\xd4\x04#HY000could not find")))
	f.Fuzz(func(t *testing.T, wire []byte) {
		_, _ = peekGreeting(bufio.NewReader(bytes.NewReader(wire)))
		d := dump{stream: newStream(bytes.NewReader(wire)), place: place{Offset: event.FirstOffset}}
		for start := d.Offset; d.nextInFile() == nil; start = d.Offset {
			d.mayDefine()
			if got, err := io.ReadAll(&d); err == nil && int64(len(got)) != d.Offset-start {
				t.Fatalf("an event of %d bytes gave %d", d.Offset-start, len(got))
			}
		}
	})
}
