package apply

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
)

// A BINLOG statement holds events in base64. A session's first one holds a format description, and each later one
// holds statements in the log's sense: a table map, and then rows events of which the last ends the statement.
// The server opens the table once for each of those, which costs more than a row does, so we make them long.

const tableID = 1

// eventList is events without checksums, back to back.
type eventList struct {
	data     []byte
	serverID uint32
	// open is the start of the last event.
	open int
}

// begin starts an event. Append its body to data, and call end.
func (l *eventList) begin(eventType event.Type) {
	l.open = len(l.data)
	l.data = append(binary.LittleEndian.AppendUint32(l.data, uint32(time.Now().Unix())), byte(eventType))
	l.data = append(binary.LittleEndian.AppendUint32(l.data, l.serverID), make([]byte, event.HeaderSize-event.SizeAt)...)
}

func (l *eventList) end() {
	binary.LittleEndian.PutUint32(l.data[l.open+event.SizeAt:], uint32(len(l.data)-l.open))
}

func (l *eventList) appendStatement(dst []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, "BINLOG '"...), l.data), '\'')
}

// appendFormatStatement describes the events of this file: see event.Format for the layout.
func (t *Target) appendFormatStatement(dst []byte) []byte {
	const formatVersion, versionSize, createdSize, types, noChecksum = 4, 50, 4, 40, 0
	var version [versionSize + createdSize]byte
	copy(version[:versionSize-1], t.versionText)
	// These are the sizes of the bodies' fixed parts, by type.
	sizes := [1 + types]byte{event.FormatDescription: 2 + versionSize + createdSize + 1 + types, event.TableMap: 8, 30: 10, 31: 10, 32: 10, 39: 10}
	l := eventList{serverID: t.serverID}
	l.begin(event.FormatDescription)
	l.data = append(append(append(append(l.data, formatVersion, 0), version[:]...), event.HeaderSize), sizes[1:]...)
	l.data = append(l.data, noChecksum, 0, 0, 0, 0)
	l.end()
	return l.appendStatement(dst)
}

// addStatement adds rows that have one mapping and the same flags.
func (l *eventList) addStatement(all []Rows) {
	const exactBitLengths, hasGeneratedKey = 1, 4
	m, flags := all[0].Mapping, uint64(exactBitLengths)
	if m.Target.hasGeneratedKey {
		flags |= hasGeneratedKey
	}
	l.begin(event.TableMap)
	l.data = append(binary.LittleEndian.AppendUint64(l.data, tableID|flags<<48), m.tableMap...)
	l.end()
	for len(all) > 0 {
		count := 1
		for count < len(all) && all[0].sharesEvent(&all[count]) {
			count++
		}
		form := all[0].Form
		form.Flags = all[0].checks()
		l.begin(event.Type(form.EventType()))
		l.data = form.AppendHead(l.data, tableID, m.Table.Table, count == len(all))
		for i := range count {
			l.data = append(l.data, all[i].Data...)
		}
		l.end()
		all = all[count:]
	}
}

// sharesEvent tells whether the next rows of the same table can go in one rows event with these. Updates and deletes
// need a primary key for that: without one, a server looks for all the rows of an event in one scan, and may miss one
// that the event itself has changed. Rows of no bytes go alone, since a server could not count them.
func (r *Rows) sharesEvent(next *Rows) bool {
	return r.Form == next.Form && len(r.Data) > 0 && (r.Form.Kind == row.Insert || len(r.Mapping.PrimaryKey) > 0)
}

// checks is the flags that the rows are applied with. Unique keys are always checked. Where the log has the rows that
// foreign keys changed, those must not act again.
func (r *Rows) checks() row.Flags {
	if r.Form.Flags.Has(row.NoForeignKeyChecks | row.CascadesLogged) {
		return row.NoForeignKeyChecks
	}
	return 0
}

// AppendEvents appends the BINLOG statement for some rows. It must be the last in its packet: after it, a server
// no longer says that more results follow. Afterwards the session's foreign_key_checks may be on or off.
func (w *Writer) AppendEvents(dst []byte, all ...Rows) []byte {
	w.events = eventList{data: w.events.data[:0], serverID: w.target.serverID}
	for len(all) > 0 {
		count := 1
		for count < len(all) && all[count].Mapping == all[0].Mapping && all[count].checks() == all[0].checks() {
			count++
		}
		w.events.addStatement(all[:count])
		all = all[count:]
	}
	return w.events.appendStatement(dst)
}
