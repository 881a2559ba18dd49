package undo

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/apply"
)

// The ledger is a table on the server that lists the changes which have been reverted there. Values alone cannot
// tell that of a counter, of a table without a key, or of a row that has several selected changes.
const (
	ledgerTable   = "undone"
	ledgerColumns = "id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY, event CHAR(32) CHARACTER SET ascii NOT NULL, first_row INT UNSIGNED NOT NULL, last_row INT UNSIGNED NOT NULL, " +
		"only_columns TEXT NOT NULL, place VARCHAR(600) NOT NULL, undone_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, KEY (event)"
	ledgerVersion = 1

	// notOwnRepairs is a condition over changes. A repair may well meet the condition that selected the damage.
	notOwnRepairs = "schema_name <> '" + apply.Database + "' AND transaction_id NOT IN " +
		"(SELECT transaction_id FROM changes WHERE schema_name = '" + apply.Database + "' AND table_name = '" + ledgerTable + "')"
)

type ledger struct {
	server *apply.Target
	quoted string
	// isEmpty tells that it was so at the start, and need not be asked.
	isEmpty bool
}

// entry is some changes of one event, by their row_index. columns is nil where all of each was reverted.
type entry struct {
	event       eventID
	first, last uint32
	columns     []string
	place       string
}

// openLedger keeps other undos off the server, for as long as its session lasts.
func openLedger(server *apply.Target) (l *ledger, err error) {
	l = &ledger{server: server}
	if l.quoted, err = server.OwnTable(ledgerTable, ledgerColumns, ledgerVersion); err != nil {
		return nil, err
	}
	if taken, err := server.Lock("undo"); err != nil || !taken {
		return nil, cmp.Or(err, errors.New("another undo is running on the target"))
	}
	some, err := server.Value("SELECT 1 FROM " + l.quoted + " LIMIT 1")
	l.isEmpty = some == ""
	return l, err
}

// lookUp tells each change what earlier undos have reverted of it.
func (l *ledger) lookUp(changes []*pending) error {
	if l.isEmpty || len(changes) == 0 {
		return nil
	}
	var events []string
	for _, p := range changes {
		events = append(events, fmt.Sprintf("'%x'", p.event))
	}
	rows, err := l.server.Query("SELECT event, first_row, last_row, only_columns FROM " + l.quoted + " WHERE event IN (" + strings.Join(slices.Compact(events), ", ") + ")")
	if err != nil {
		return err
	}
	entries := map[string][]entry{}
	for _, cells := range rows {
		first, _ := strconv.ParseUint(cells[1], 10, 32) // The columns are INT UNSIGNED.
		last, _ := strconv.ParseUint(cells[2], 10, 32)
		e := entry{first: uint32(first), last: uint32(last)}
		if err := json.Unmarshal([]byte(cells[3]), &e.columns); err != nil {
			return fmt.Errorf("%s is damaged: %w", l.quoted, err)
		}
		entries[cells[0]] = append(entries[cells[0]], e)
	}
	for _, p := range changes {
		for _, e := range entries[hex.EncodeToString(p.event[:])] {
			if e.first <= p.index && p.index <= e.last {
				p.wasUndone, p.undoneColumns = p.wasUndone || e.columns == nil, append(p.undoneColumns, e.columns...)
			}
		}
	}
	return nil
}

// enter lists the final ones of some changes, in the open transaction. columns is nil where they were reverted whole.
func (l *ledger) enter(changes []*pending, columns []string) error {
	var entries []entry
	for _, p := range changes {
		switch last := len(entries) - 1; {
		case !p.isFinal:
		case last >= 0 && entries[last].event == p.event && entries[last].first == p.index+1:
			entries[last].first = p.index
		default:
			entries = append(entries, entry{event: p.event, first: p.index, last: p.index, place: fmt.Sprint(p.chunk.File.Name, ":", p.position)})
		}
	}
	listed, err := json.Marshal(columns)
	for some := range slices.Chunk(entries, 1000) {
		var rows []string
		for _, e := range some {
			rows = append(rows, fmt.Sprintf("('%x', %d, %d, %s, %s)", e.event, e.first, e.last, text(string(listed)), text(e.place)))
		}
		if err == nil {
			err = l.server.Exec("INSERT INTO " + l.quoted + " (event, first_row, last_row, only_columns, place) VALUES " + strings.Join(rows, ", "))
		}
	}
	return err
}
