package apply

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// Writer is a session that writes changes. It is for one goroutine.
type Writer struct {
	*remote.Session
	target *Target

	// text is the statements of the next packet, and expected has an entry for each.
	text     []byte
	expected []expectation
	// insertHead is how the last statement begins if it is an INSERT that can take more rows, and otherwise empty.
	insertHead []byte
	// checks is the setting of foreign_key_checks that the packet leaves, or empty.
	checks string

	events eventList
	sql    sqltext.Writer
	change row.Change
	edit   sqltext.Edit
}

// expectation is how many rows a statement must find or give. The zero one is always met.
type expectation struct {
	rows      int
	otherwise error
}

var (
	errNoRow  = errors.New("the target has no such row")
	errTaken  = errors.New("the target has a row with that key")
	errStored = errors.New("the target has not stored the logged values: if a generated column was written in another time zone, give that one's offset as --session-zone")
)

// Begin starts a transaction.
func (w *Writer) Begin() error {
	const firstWithGeneratedKeys = 80030
	if t := w.target; t.withoutEvents == "" && t.IsMySQL8() && t.Version >= firstWithGeneratedKeys {
		// Without this, which lasts for one transaction, the server guesses whether the rows have a generated invisible key.
		return w.Exec(fmt.Sprintf("SET immediate_server_version = %d; START TRANSACTION", t.Version))
	}
	return w.Exec("START TRANSACTION")
}

// Write applies a batch in the session's open transaction. After an error, roll that back.
func (w *Writer) Write(b *Batch) error {
	// This goes alone, so that it is there whatever fails.
	err := w.Exec("SAVEPOINT batch")
	if err != nil {
		return err
	}
	for i := 0; i < len(b.groups) && err == nil; i++ {
		group, isFolded := b.folded[i]
		if !isFolded {
			group.rows = b.groups[i]
		}
		if err = w.addAbsent(group.absent); err == nil {
			err = w.addGroup(group.rows)
		}
	}
	if err == nil {
		err = w.send()
	}
	if w.discard(); err == nil || remote.Unreachable(err) || IsLockFailure(err) {
		return err
	}
	// The server does not say which row it refused.
	if w.Exec("ROLLBACK TO batch") != nil {
		return err
	}
	for _, rows := range slices.Concat(b.groups...) {
		if err := w.writeEachRow(rows); err != nil {
			return err
		}
	}
	return nil
}

// packetBytes is the size at which a packet is sent.
func (w *Writer) packetBytes() int { return min(1<<20, w.target.longestStatement/4) }

// addAbsent checks that the keys of some inserts are free.
func (w *Writer) addAbsent(inserts []Rows) (err error) {
	// With a long list, a server may give up on the index.
	const mostKeys = 200
	for n := 0; n < len(inserts) && err == nil; n++ {
		m := inserts[n].Mapping
		if n%mostKeys == 0 {
			if len(w.text) >= w.packetBytes() {
				err = w.send()
			}
			w.add("SELECT 1 FROM "+m.Quoted+" FORCE INDEX (PRIMARY) WHERE FALSE", expectation{0, errTaken})
		}
		err = cmp.Or(err, w.eachRow(inserts[n], func(Rows) (err error) {
			if err = w.edit.Redo(m.Table, &w.change); err == nil {
				w.text, err = w.sql.AppendKeyTest(append(w.text, " OR "...), &w.edit, true)
			}
			return err
		}))
	}
	return err
}

func (w *Writer) addGroup(all []Rows) error {
	for len(all) > 0 {
		count := 1
		var err error
		if all[0].Mapping.takesManyEvents() {
			for size := len(w.text); count < len(all) && all[count].Mapping.takesManyEvents() && size < w.packetBytes(); count++ {
				size += len(all[count].Data)
			}
			err = w.sendEvents(all[:count]...)
		} else {
			err = w.eachRow(all[0], w.addRow)
		}
		if err == nil && len(w.text) >= w.packetBytes() {
			err = w.send()
		}
		if err != nil {
			return err
		}
		all = all[count:]
	}
	return nil
}

// takesManyEvents is false where each row needs a statement of its own.
func (m *Mapping) takesManyEvents() bool { return m.WithoutEvents == "" && !m.Target.DependsOnZone }

// eachRow calls visit for each row, with w.change on it.
func (w *Writer) eachRow(rows Rows, visit func(Rows) error) error {
	for w.change.ResetTo(rows.Form, rows.Mapping.Table.Table, rows.Data); w.change.Next(); rows.Index++ {
		rows.Data = w.change.Logged()
		if err := visit(rows); err != nil {
			return err
		}
	}
	return w.change.Err()
}

func (w *Writer) writeEachRow(rows Rows) error {
	return w.eachRow(rows, func(one Rows) error {
		err := w.addRow(one)
		if err == nil {
			err = w.send()
		}
		if w.discard(); err == nil || remote.Unreachable(err) {
			return err
		}
		if remote.ErrorCode(err) == mysql.ER_KEY_NOT_FOUND {
			err = errNoRow
		}
		return &RowError{fmt.Sprintf("%s of %s%s at %s (row_index %d)", one.Form.Kind, one.Mapping.Target.Name, w.soughtKey(one.Mapping),
			decoder.Place{File: one.File.Name, Position: one.Position}, one.Index), err}
	})
}

// soughtKey is the key that the current change looks for or adds, after a space. It is empty if there is none.
func (w *Writer) soughtKey(m *Mapping) (key []byte) {
	image, separator := &w.change.Before, " ["
	if !image.Exists() {
		image = &w.change.After
	}
	for _, i := range m.PrimaryKey {
		key, _ = image.AppendCellJSON(append(key, separator...), i, w.sql.Zone) // It only words another error.
		separator = ", "
	}
	if key == nil {
		return nil
	}
	return append(key, ']')
}

// addRow adds the statements for w.change.
func (w *Writer) addRow(one Rows) (err error) {
	m, e := one.Mapping, &w.edit
	if m.takesManyEvents() {
		return w.sendEvents(one)
	}
	if err := e.Redo(m.Table, &w.change); err != nil {
		return err
	}
	if m.WithoutEvents == "" {
		err = w.sendEvents(one)
	} else {
		err = w.addSQL(one)
	}
	// IGNORE hides errors.
	if err != nil || e.Kind == row.Delete || !m.Target.DependsOnZone && !e.NeedsIgnore() {
		return err
	}
	e.ReadsBack()
	for i := range m.Columns {
		if c := &m.Columns[i]; c.Generated && !c.Hidden {
			_ = e.Expect(i) // A value that is not logged cannot be compared.
		}
	}
	w.add("SELECT 1 FROM DUAL WHERE ", expectation{1, errStored})
	w.text, err = w.sql.AppendCheck(w.text, e)
	return err
}

func (w *Writer) sendEvents(all ...Rows) error {
	w.add("", expectation{})
	w.text = w.AppendEvents(w.text, all...)
	return w.send()
}

func (w *Writer) addSQL(one Rows) (err error) {
	checks := "SET foreign_key_checks = 1"
	if one.checks() != 0 {
		checks = "SET foreign_key_checks = 0"
	}
	if w.checks != checks {
		w.add(checks, expectation{})
	}
	if w.checks = checks; w.edit.Empty() {
		return nil
	}
	end, head := len(w.text), w.insertHead
	if w.edit.Kind == row.Insert {
		w.add("", expectation{1, errTaken})
	} else {
		w.add("", expectation{1, errNoRow})
	}
	start := len(w.text)
	if w.text, err = w.sql.Append(w.text, &w.edit, nil); err != nil {
		return err
	}
	w.text = w.text[:len(w.text)-len(";")]
	if len(head) > 0 && bytes.HasPrefix(w.text[start:], head) {
		w.text, w.expected = append(append(w.text[:end], ','), w.text[start+len(head):]...), w.expected[:len(w.expected)-1]
		w.expected[len(w.expected)-1].rows++
		w.insertHead = head
	} else if w.edit.Kind == row.Insert {
		w.insertHead = append(w.edit.AppendInsertHead(head[:0]), "VALUES"...)
	}
	return nil
}

// add begins a statement.
func (w *Writer) add(text string, expected expectation) {
	if len(w.text) > 0 {
		w.text = append(w.text, ';')
	}
	w.text, w.expected, w.insertHead = append(w.text, text...), append(w.expected, expected), w.insertHead[:0]
}

func (w *Writer) discard() {
	w.text, w.expected, w.insertHead, w.checks = w.text[:0], w.expected[:0], w.insertHead[:0], ""
}

func (w *Writer) send() error {
	defer w.discard()
	if len(w.text) == 0 {
		return nil
	}
	if err := w.Fits(len(w.text)); err != nil {
		return err
	}
	results, err := w.Run(string(w.text))
	for i, result := range results {
		if e := w.expected[i]; e.otherwise != nil && e.rows != result.Found+len(result.Rows) {
			return e.otherwise
		}
	}
	return err
}

// Fits fails for a packet that the server would refuse by hanging up.
func (w *Writer) Fits(size int) error {
	const slack = 1 << 10
	if size+slack > w.target.longestStatement {
		return fmt.Errorf("a value is too long: raise the target's max_allowed_packet to %d", (size/slack+2)*slack)
	}
	return nil
}
