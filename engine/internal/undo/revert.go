package undo

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/remote"
)

// rowErrors are the server's refusals of one row, which leave the others to be reverted.
var rowErrors = []uint16{
	mysql.ER_DUP_ENTRY, mysql.ER_DUP_ENTRY_WITH_KEY_NAME, mysql.ER_DUP_KEY, mysql.ER_ROW_IS_REFERENCED, mysql.ER_ROW_IS_REFERENCED_2,
	mysql.ER_NO_REFERENCED_ROW, mysql.ER_NO_REFERENCED_ROW_2, mysql.ER_FOREIGN_DUPLICATE_KEY_WITH_CHILD_INFO, mysql.ER_FOREIGN_DUPLICATE_KEY_WITHOUT_CHILD_INFO,
	mysql.ER_NO_PARTITION_FOR_GIVEN_VALUE, mysql.ER_WARN_DATA_OUT_OF_RANGE, mysql.ER_DATA_OUT_OF_RANGE, mysql.ER_DATA_TOO_LONG, mysql.ER_BAD_NULL_ERROR,
	mysql.ER_SIGNAL_EXCEPTION, checkViolated, mariaDBCheckViolated,
}

const checkViolated, mariaDBCheckViolated = 3819, 4025

// write is the statement that reverts a change.
type write struct {
	change    *pending
	statement string
	// checks is the setting of foreign_key_checks that SQL needs. It is empty for rows events.
	checks       string
	orphanChecks []orphanCheck
}

// revert writes the wave's changes that are still undecided. A write can need more locks than its row's, so
// this too cuts the wave short at one that it may not wait for.
func (l *live) revert(wave []*pending, mayWait bool) ([]*pending, error) {
	var writes []write
	for _, p := range wave {
		if p.verdict != undecided {
			continue
		}
		w, err := l.prepareWrite(p)
		if err != nil {
			return nil, err
		} else if p.verdict == undecided {
			writes = append(writes, w)
		}
	}
	for len(writes) > 0 {
		dealtWith, err := l.sendWrites(writes)
		if writes = writes[dealtWith:]; apply.IsLockFailure(err) && !mayWait && l.isAlive() {
			l.waits = true
			return wave[:slices.Index(wave, writes[0].change)], nil
		} else if err != nil {
			return nil, err
		}
	}
	// Only a wave's last change has any.
	if last := len(wave) - 1; last >= 0 && wave[last].verdict == restored {
		return wave, l.repair(wave[last])
	}
	return wave, nil
}

func (l *live) prepareWrite(p *pending) (write, error) {
	w, prepared := l.walker, write{change: p, checks: "SET foreign_key_checks = 1"}
	t, err := w.load(p)
	if err != nil {
		return prepared, err
	}
	var flags row.Flags
	for _, key := range w.planKeys(t).deferred {
		prepared.checks, flags = "SET foreign_key_checks = 0", row.NoForeignKeyChecks
		value, err := w.appendKeyValue(nil, key)
		if err != nil {
			return prepared, err
		} else if len(value) > 0 {
			prepared.orphanChecks = append(prepared.orphanChecks, orphanCheck{key.orphanCheck(value), p, w.describeChange()})
		}
	}
	if m := l.mappings[w.table.Table.Table]; m != nil {
		rows, err := l.buildRow(p, m, flags)
		if err == nil && p.verdict == undecided {
			prepared.statement, prepared.checks = string(l.server.AppendEvents(nil, rows)), ""
		}
		return prepared, err
	}
	statement, err := w.sql.Append(nil, &w.edit, nil)
	prepared.statement = strings.TrimSuffix(string(statement), ";")
	return prepared, err
}

// buildRow is the walker's edit for a rows event. It leaves the change if a counter would be out of range.
func (l *live) buildRow(p *pending, m *apply.Mapping, flags row.Flags) (apply.Rows, error) {
	e, table := &l.walker.edit, l.walker.table
	counters := map[int][]byte{}
	for _, i := range e.Deltas {
		sum, err := e.Difference(i)
		if err != nil {
			return apply.Rows{}, err
		}
		now, _ := new(big.Rat).SetString(p.now[i]) // The column is a number, since the mapping fits.
		if counters[i], err = m.Columns[i].AppendExact(nil, sum.Add(sum, now)); err != nil {
			l.leave(p, err.Error())
			return apply.Rows{}, nil
		}
	}
	var found, written row.CellSource
	if e.Kind != row.Insert {
		found = func(i int) ([]byte, row.State) {
			if len(table.PrimaryKey) > 0 && !slices.Contains(table.PrimaryKey, i) {
				return nil, row.Absent
			}
			return e.Cell(i, false)
		}
	}
	if e.Kind != row.Delete {
		written = func(i int) ([]byte, row.State) {
			switch {
			case counters[i] != nil:
				return counters[i], row.Present
			case table.Columns[i].Generated && l.neededInputs() != nil:
			case e.Kind == row.Update && !slices.Contains(e.Sets, i) && !slices.Contains(e.Stamps, i):
				return nil, row.Absent
			}
			return e.Cell(i, true)
		}
	}
	form, data := l.builder.Build(m.Table.Table, flags, found, written)
	return apply.Rows{Mapping: m, Form: form, Data: data}, nil
}

// sendWrites sends the first of some writes, as far as a packet goes and until the server refuses one.
func (l *live) sendWrites(writes []write) (dealtWith int, _ error) {
	var statements packet
	var places []int
	for checks := ""; len(places) < len(writes); {
		w := writes[len(places)]
		if w.checks != "" && w.checks != checks {
			statements.add(w.checks)
		}
		places, checks = append(places, statements.count), w.checks
		if statements.add(w.statement); checks == "" {
			break
		}
	}
	results, err := l.send(&statements)
	for ; dealtWith < len(places) && places[dealtWith] < len(results); dealtWith++ {
		w := writes[dealtWith]
		if w.checks != "" && results[places[dealtWith]].Found != 1 {
			if err := l.bar(w.change, "the target has refused it, as for a duplicate key"); err != nil { // IGNORE has hidden the error.
				return dealtWith, err
			}
			continue
		}
		w.change.verdict, l.orphanChecks = restored, append(l.orphanChecks, w.orphanChecks...)
	}
	if !slices.Contains(rowErrors, remote.ErrorCode(err)) {
		return dealtWith, err
	}
	return dealtWith + 1, l.bar(writes[dealtWith].change, serverMessage(err))
}

// bar leaves a change for good, since it would fail again if the batch had to be begun again.
func (l *live) bar(p *pending, reason string) error {
	if _, err := l.walker.load(p); err != nil {
		return err
	}
	p.barred = reason
	if l.leave(p, p.barred); l.isAlive() {
		return nil
	}
	if !l.SkipConflicts {
		return &ConflictError{1, p.left}
	}
	return errRolledBack
}

func serverMessage(err error) string {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		return fmt.Sprintf("the target refuses it with error %d: %s", refusal.Code, refusal.Message)
	}
	return err.Error()
}

// repair puts back the rows that a delete had cascaded to, the nearest first.
func (l *live) repair(p *pending) error {
	w := l.walker
	if _, err := w.load(p); err != nil {
		return err
	}
	for _, r := range slices.SortedStableFunc(slices.Values(l.cascaded.byCause[w.moment()]), func(a, b repair) int { return a.depth - b.depth }) {
		page, err := w.repairs.Bytes(r.page.block)
		if err != nil {
			return err
		}
		statement := fmt.Sprintf("%sTRUE%s", page[r.start:r.gateAt], page[r.gateAt:r.end-len(";")])
		var statements packet
		statements.add("SET foreign_key_checks = 1")
		statements.add(statement)
		results, err := l.send(&statements)
		reason := "it has changed since"
		switch {
		case err == nil && results[1].Found == 1:
			p.repaired++
			continue
		case err != nil && !slices.Contains(rowErrors, remote.ErrorCode(err)):
			return err
		case err != nil:
			reason = serverMessage(err)
		}
		p.left = append(p.left, fmt.Sprintf("%s: a row that it cascaded to stays: %s: %.300s", w.describeChange(), reason, statement))
	}
	return nil
}
