package undo

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// A wave is changes of which none can alter what another finds. So all their rows are locked and compared in one round
// trip, written in a second and read back in a third.

// packet is statements for one round trip.
type packet struct {
	text  []byte
	count int
}

func (p *packet) add(statement string) {
	if p.count++; p.count > 1 {
		p.text = append(p.text, ';')
	}
	p.text = append(p.text, statement...)
}

// send fills the variables for long values first. A row that has any is alone in its wave, so they are the walker's.
func (l *live) send(p *packet) ([]remote.Result, error) {
	if p.count == 0 {
		return nil, nil
	}
	pieces := &l.walker.pieces
	defer pieces.Reset()
	err := l.server.Fits(max(len(p.text), pieces.Longest))
	for statement := range bytes.Lines(pieces.Sets) {
		if err == nil {
			err = l.server.Exec(string(statement))
		}
	}
	if err != nil {
		return nil, err
	}
	return l.server.Run(string(p.text))
}

// ask sends one query.
func (l *live) ask(query []byte) ([][]string, error) {
	results, err := l.send(&packet{query, 1})
	if err != nil {
		return nil, err
	}
	return results[0].Rows, nil
}

func (l *live) runWave() error {
	start := time.Now()
	holdsLocks := !l.began.IsZero()
	wave, err := l.chooseWave()
	if err == nil {
		err = l.begin()
	}
	// To wait with other rows locked would hold up, or deadlock with, the application's transactions.
	mayWait := !l.SkipConflicts || l.waits || !holdsLocks && len(wave) == 1
	if err == nil {
		wave, err = l.inspect(wave, mayWait)
	}
	if err == nil {
		wave, err = l.revert(wave, mayWait)
	}
	if err == nil {
		err = l.readBack(wave)
	}
	if err == nil {
		err = l.markFinal(wave)
	}
	if err != nil {
		return err
	}
	if l.next += len(wave); time.Since(start) > waveTime {
		l.waveSize = len(wave) / 2
	} else if len(wave) >= l.waveSize {
		l.waveSize = min(2*len(wave), mostWaveSize)
	}
	return nil
}

func (l *live) chooseWave() (wave []*pending, _ error) {
	const mostBytes = 64 << 10
	w, rows, tables, size := l.walker, map[id]bool{}, map[schema.Name]bool{}, 0
	for next := l.next; next < len(l.batch); next++ {
		p := l.batch[next]
		if len(wave) > 0 && (len(wave) >= l.waveSize || l.waits || size+len(p.row) > mostBytes || l.isDue() && len(l.orphanChecks) > 0 && l.endsTransaction(next)) {
			break
		}
		t, err := w.load(p)
		if err != nil {
			return nil, err
		}
		before, after, err := w.rows()
		if err != nil {
			return nil, err
		}
		keys := w.planKeys(t)
		if rows[before] || rows[after] || slices.ContainsFunc(keys.spared, func(e end) bool { return tables[e.Child] }) {
			break
		}
		rows[before], rows[after], tables[t.name] = before != id{}, after != id{}, true
		wave, size = append(wave, p), size+len(p.row)
		// These write other rows too.
		if len(keys.reversed) > 0 || len(l.cascaded.byCause[w.moment()]) > 0 || l.FireTriggers {
			break
		}
	}
	return wave, nil
}

// inspect locks the wave's rows, and decides those that need no writing. It cuts the wave short at a row that it may not wait for.
func (l *live) inspect(wave []*pending, mayWait bool) ([]*pending, error) {
	lock := " LIMIT 1 FOR UPDATE"
	if !mayWait && (l.server.IsMySQL8() || l.server.Version >= 100300) {
		lock += " NOWAIT"
	}
	var questions packet
	ends := make([]int, len(wave))
	for n, p := range wave {
		if err := l.addQuestions(&questions, p, lock); err != nil {
			return nil, err
		}
		ends[n] = questions.count
	}
	answers, err := l.send(&questions)
	if l.waits = apply.IsLockFailure(err) && !mayWait && l.isAlive(); l.waits {
		wave = wave[:slices.IndexFunc(ends, func(end int) bool { return end > len(answers) })]
	} else if err != nil {
		return nil, err
	}
	first := 0
	for n, p := range wave {
		if p.verdict == undecided {
			if err := l.judge(p, answers[first:ends[n]]); err != nil {
				return nil, err
			}
		}
		first = ends[n]
	}
	return wave, nil
}

// markFinal leaves a change open if it needed nothing only because a later one to its row was left. A row that is
// inserted and then deleted is gone for as long as the delete cannot be reverted.
func (l *live) markFinal(wave []*pending) error {
	for _, p := range wave {
		if p.isFinal = p.verdict == restored; p.isFinal || p.wasUndone {
			continue
		}
		if _, err := l.walker.load(p); err != nil {
			return err
		}
		before, after, err := l.walker.rows()
		if err != nil {
			return err
		}
		p.isFinal = p.verdict == unchanged && l.leftRows.get(after) == 0
		if !p.isFinal && before != (id{}) {
			l.leftRows.set(before, 1)
		}
	}
	return l.leftRows.err
}

// readBack fails if the server has stored other values than the logged ones, as it may without an error.
func (l *live) readBack(wave []*pending) error {
	question := []byte("SELECT 1")
	var written []*pending
	for _, p := range wave {
		if p.verdict != restored || p.form.Kind == row.Insert {
			continue
		}
		t, err := l.walker.load(p)
		if err == nil {
			question, err = l.appendReadBack(append(question, ", "...), t)
		}
		if err != nil {
			return err
		}
		question, written = append(question, " AS same"...), append(written, p)
	}
	if len(written) == 0 {
		return nil
	}
	answer, err := l.ask(question)
	if err != nil {
		return err
	}
	n := slices.IndexFunc(answer[0][1:], func(same string) bool { return same != "1" })
	if n < 0 {
		return nil
	}
	if _, err := l.walker.load(written[n]); err != nil {
		return err
	}
	return fmt.Errorf("a row was not stored as it was logged: %s; a column has changed, or a generated one needs --script-zone", l.walker.appendRowName(nil))
}

// appendReadBack compares an update's generated cells only where the zone could make them wrong, since they may
// follow columns that have changed since. With a zone given, they need match only if the whole row does.
func (l *live) appendReadBack(question []byte, t *target) (_ []byte, err error) {
	w, e := l.walker, &l.walker.edit
	keys, hasZone := w.planKeys(t), l.ScriptZone != ""
	mixed := e.Kind == row.Update && (hasZone || !l.dependsOnZone[t])
	question, err = w.appendReadBack(question, t, keys, mixed)
	if l.dependsOnZone[t] && !hasZone && t.unchecked.Load() {
		return nil, fmt.Errorf("a generated column of %s depends on the time zone, and its values are not logged: pass the writers' as --script-zone", t.name)
	}
	if err != nil || !mixed || !l.dependsOnZone[t] || !w.Change.Full() {
		return question, err
	}
	for i := 0; i < len(w.table.Columns) && err == nil; i++ {
		if !w.table.Columns[i].Generated {
			err = e.Expect(i)
		}
	}
	if err != nil || t.redefined || t.wasAltered {
		return question, nil // Its other columns may no longer be the logged ones.
	}
	if question, err = w.sql.AppendCheck(append(question, " AND (NOT "...), e); err == nil {
		question, err = w.appendReadBack(append(question, " OR "...), t, keys, false)
	}
	return append(question, ')'), err
}
