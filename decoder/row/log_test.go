package row_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// logged is a rows event and its table map.
type logged struct {
	eventType      byte
	body, tableMap []byte
	dialect        row.Dialect
	table          *row.Table
}

func readLog(t testing.TB, path string) (events []logged) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	file := bytes.NewReader(data)
	head, err := event.ReadHead(file, file.Size())
	check(t, err)
	var reader event.Reader
	dialect := row.DialectOf(head.MariaDB, head.Number)
	maps := map[uint64]logged{}
	for reader.Reset(file, event.FirstOffset, file.Size(), head.Format); reader.Next(); {
		if reader.Type == event.TableMap {
			id, body, err := event.ParseTableID(&reader.Event)
			check(t, err)
			if !bytes.Equal(maps[id].tableMap, body) {
				table, err := row.ParseTableMap(body, dialect)
				check(t, err)
				maps[id] = logged{tableMap: bytes.Clone(body), dialect: dialect, table: table}
			}
		} else if row.IsEvent(byte(reader.Type)) {
			var e row.Event
			check(t, e.Parse(byte(reader.Type), reader.Body))
			l := maps[e.TableID]
			l.eventType, l.body = byte(reader.Type), bytes.Clone(reader.Body)
			events = append(events, l)
		}
	}
	check(t, reader.Err())
	return events
}

// logOf runs statements in a log of their own, and returns that log's path.
func logOf(t *testing.T, server *mysqltest.Server, statements ...string) string {
	t.Helper()
	server.Exec(t, "FLUSH BINARY LOGS")
	logs := server.Rows(t, "SHOW BINARY LOGS")
	server.Exec(t, append(statements, "FLUSH BINARY LOGS")...)
	return filepath.Join(server.LogDir, logs[len(logs)-1][0])
}

// eachChange visits every row, and checks that Count and a Batch agree with Next.
func eachChange(t testing.TB, events []logged, visit func(*row.Event, *row.Change)) {
	t.Helper()
	var e row.Event
	var change row.Change
	for _, l := range events {
		check(t, e.Parse(l.eventType, l.body))
		rows, size, err := e.Count(l.table)
		check(t, err)
		for change.Reset(&e, l.table); change.Next(); rows, size = rows-1, size-change.Size {
			visit(&e, &change)
		}
		check(t, change.Err())
		if rows != 0 || size != 0 {
			t.Fatalf("Count is %d rows and %d bytes above Next", rows, size)
		}
	}
	checkBatches(t, events)
}

func imageJSON(t testing.TB, image *row.Image) string {
	t.Helper()
	text, err := image.AppendJSON(nil, nil)
	check(t, err)
	return string(text)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
