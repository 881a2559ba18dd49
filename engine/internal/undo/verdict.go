package undo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// The server says of each compared column whether it is as the change left it, as it was before, or neither.
const asLeft, asBefore, asNeither = "1", "2", "0"

// compared lists those columns.
func (l *live) compared() []int {
	w, e := l.walker, &l.walker.edit
	switch {
	case len(w.table.PrimaryKey) == 0:
		return nil // Its row is found by all of them.
	case e.Kind == row.Delete:
		return e.Tests
	}
	columns := slices.Concat(e.Sets, e.Stamps)
	for _, i := range w.table.PrimaryKey {
		// The row is found by its collation, so its key may have been respelt.
		if w.table.Columns[i].Type.IsString() && !slices.Contains(columns, i) {
			columns = append(columns, i)
		}
	}
	for _, i := range l.neededInputs() {
		if !w.Change.Changed(i) && w.Change.Full() && !slices.Contains(columns, i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// neededInputs is apply.Mapping.Inputs, if the walker's edit sets any. The logged generated cells are right only if all will be as logged.
func (l *live) neededInputs() []int {
	e, m := &l.walker.edit, l.mappings[l.walker.table.Table.Table]
	if m == nil || e.Kind != row.Update || !slices.ContainsFunc(m.Inputs, e.Changes) {
		return nil
	}
	return m.Inputs
}

// lacksGeneratedCells tells that the edit needs them, and that an input will have a value which the log does not.
// asLogged are the columns that have their old values already.
func (l *live) lacksGeneratedCells(asLogged []int) bool {
	w, e := l.walker, &l.walker.edit
	return slices.ContainsFunc(l.neededInputs(), func(i int) bool {
		return !w.Change.Full() || slices.Contains(e.Deltas, i) || w.Change.Changed(i) && !e.Changes(i) && !slices.Contains(asLogged, i)
	})
}

// addQuestions adds the statement that locks and compares a change's row, and then one for each key through which
// its statement would cascade. It decides the changes that need none.
func (l *live) addQuestions(questions *packet, p *pending, lock string) error {
	w, e := l.walker, &l.walker.edit
	p.attempt = attempt{}
	t, err := w.load(p)
	if err != nil {
		return err
	}
	for _, name := range p.undoneColumns {
		if i := w.table.Index(name); i >= 0 && e.Kind == row.Update {
			l.keep(p, i)
		}
	}
	switch dropped := w.droppedAt(t); {
	case p.wasUndone || e.Empty():
		p.verdict = unchanged
	case p.barred != "":
		l.leave(p, p.barred)
	case dropped != 0 && e.Kind != row.Delete:
		l.leave(p, "its partition was dropped by the statement that ends at "+l.placeOf(dropped).String())
	}
	if p.verdict != undecided || e.Kind == row.Insert && len(w.table.PrimaryKey) == 0 {
		return nil
	}
	question, err := l.appendComparison([]byte("SELECT 1"))
	if err != nil {
		return err
	}
	questions.add(string(question) + lock)
	for _, key := range w.planKeys(t).spared {
		condition, _, err := w.childCheck(key)
		if err != nil {
			return err
		}
		questions.add("SELECT " + cmp.Or(condition, "1"))
	}
	return nil
}

func (l *live) appendComparison(dst []byte) (_ []byte, err error) {
	w, e := l.walker, &l.walker.edit
	outcomes := map[row.Kind][]string{row.Insert: {asBefore}, row.Update: {asLeft, asBefore}, row.Delete: {asLeft}}[e.Kind]
	for _, i := range l.compared() {
		dst = append(dst, ", CASE"...)
		for _, outcome := range outcomes {
			if dst, err = w.sql.AppendTest(append(dst, " WHEN "...), e, i, outcome == asBefore); err != nil {
				return dst, err
			}
			dst = append(append(dst, " THEN "...), outcome...)
		}
		dst = append(dst, " ELSE "+asNeither+" END"...)
	}
	for _, i := range e.Deltas {
		dst = sqltext.AppendName(append(dst, ", "...), w.table.Columns[i].Name)
	}
	return w.sql.AppendFind(dst, e, e.Kind == row.Insert)
}

func (l *live) keep(p *pending, column int) {
	p.kept = append(p.kept, column)
	l.walker.edit.Keep(column)
}

// leave is for the change that the walker is on.
func (l *live) leave(p *pending, reason string) {
	p.verdict, p.left = left, append(p.left, l.walker.describeChange()+": "+reason)
}

// judge leaves a change undecided if it is to be written.
func (l *live) judge(p *pending, answers []remote.Result) error {
	w, e := l.walker, &l.walker.edit
	t, err := w.load(p)
	switch {
	case err != nil || len(answers) == 0:
		return err
	case len(answers[0].Rows) == 0:
		return l.judgeMissing(p, t)
	}
	// The keys that were asked about are those of the edit as it is now.
	spared, answer := slices.Clone(w.planKeys(t).spared), answers[0].Rows[0][1:]
	differing, asLogged := l.judgeColumns(p, answer)
	switch {
	case len(differing) > 0:
		reason, err := l.describeColumns(differing)
		l.leave(p, reason)
		return err
	case e.Kind == row.Insert || e.Empty():
		p.verdict = unchanged
		return nil
	case l.lacksGeneratedCells(asLogged):
		l.leave(p, "SQL would fire a trigger, and for a rows event this server does not compute generated columns")
		return nil
	}
	for n, key := range spared {
		if answers[1+n].Rows[0][0] != "1" && key.involves(e.Kind, e.Changes) {
			_, reason, err := w.childCheck(key)
			l.leave(p, reason)
			return err
		}
	}
	return nil
}

// judgeColumns takes out of an update the columns that need nothing, and returns those that are in its way, and those that have their old values.
func (l *live) judgeColumns(p *pending, answer []string) (differing, asLogged []int) {
	e, compared := &l.walker.edit, l.compared()
	stamps := slices.Clone(e.Stamps)
	for n, i := range e.Deltas {
		if now := answer[len(compared)+n]; now == "" {
			differing = append(differing, i)
		} else if p.now == nil {
			p.now = map[int]string{i: now}
		} else {
			p.now[i] = now
		}
	}
	for n, i := range compared {
		switch {
		case answer[n] == asLeft, e.Kind == row.Insert && answer[n] == asBefore:
		case e.Kind == row.Update && answer[n] == asBefore:
			asLogged = append(asLogged, i)
			l.keep(p, i)
		case slices.Contains(stamps, i):
			l.keep(p, i)
		default:
			differing = append(differing, i)
		}
	}
	return differing, asLogged
}

func (l *live) judgeMissing(p *pending, t *target) error {
	w, e := l.walker, &l.walker.edit
	isKeyless := len(w.table.PrimaryKey) == 0
	switch {
	case e.Kind == row.Insert:
		return nil
	case e.Kind == row.Delete && !isKeyless:
		reason, err := l.whyRekeyed(t)
		if p.verdict = unchanged; reason != "" {
			l.leave(p, reason)
		}
		return err
	case e.Kind == row.Update && (isKeyless || slices.ContainsFunc(w.table.PrimaryKey, e.Changes)):
		// If the row has been restored, it is under its old key.
		e.ReadsBack()
		question, err := w.sql.AppendCheck([]byte("SELECT "), e)
		if err != nil {
			return err
		}
		if rows, err := l.ask(question); err != nil || rows[0][0] == "1" && len(e.Deltas) == 0 {
			p.verdict = unchanged
			return err
		}
	}
	if isKeyless {
		l.leave(p, "no row has the values that it left")
	} else {
		l.leave(p, "the row is gone")
	}
	return nil
}

// describeColumns gives some columns' values, on the server and in the log.
func (l *live) describeColumns(columns []int) (string, error) {
	w, e := l.walker, &l.walker.edit
	var questions []string
	for _, i := range columns {
		name := string(sqltext.AppendName(nil, w.table.Columns[i].Name))
		questions = append(questions, fmt.Sprintf("%s IS NULL, LEFT(%[1]s, %d)", name, longestShown+1))
	}
	question, err := w.sql.AppendFind([]byte("SELECT "+strings.Join(questions, ", ")), e, e.Kind == row.Insert)
	if err != nil {
		return "", err
	}
	rows, err := l.ask(append(question, " LIMIT 1"...))
	if err != nil {
		return "", err
	}
	var parts []string
	for n, i := range columns {
		c, now := &w.table.Columns[i], "NULL"
		if rows[0][2*n] == "0" {
			now = shown(c, rows[0][2*n+1])
		}
		part := c.Name + " is " + now
		for _, side := range [...]struct {
			image *row.Image
			words string
		}{{&w.Change.After, ", the change left "}, {&w.Change.Before, ", before it was "}} {
			if cell, state := side.image.Cell(i); state == row.Null {
				part += side.words + "NULL"
			} else if state == row.Present {
				logged, _ := c.AppendText(nil, cell, w.sql.Zone) // The comparison has read it.
				part += side.words + shown(c, string(logged))
			}
		}
		parts = append(parts, part)
	}
	if e.Kind == row.Insert {
		return "another row has its key: " + strings.Join(parts, "; "), nil
	}
	return strings.Join(parts, "; "), nil
}

// longestShown is the most characters of a value in a description.
const longestShown = 100

func shown(c *value.Column, text string) string {
	if c.Type.IsInteger() || c.Type == value.Decimal || c.Type == value.Float || c.Type == value.Double {
		return text
	}
	if quoted := fmt.Sprintf("%.*q", longestShown, text); quoted != strconv.Quote(text) {
		return quoted + "…"
	}
	return strconv.Quote(text)
}
