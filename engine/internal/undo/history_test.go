package undo_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

var histories = flag.Int("histories", 16, "how many random histories each server gets")

// Random DDL and writes come before and after a mistake. Its undo must restore what the
// mistake changed and nothing else, or else change nothing at all.
func randomHistories(t *testing.T, b *bench) {
	ran, undone := 0, 0
	for n := range *histories {
		number := seed()*1000 + uint64(n)
		b.run(t, fmt.Sprint(number), func(t *testing.T, b *bench) {
			h := &history{t: t, bench: b, random: rand.New(rand.NewPCG(number, 2)), calm: n%4 == 0, isLive: n%8 >= 4}
			defer func() {
				if b.Exec(t, "SET timestamp = DEFAULT"); t.Failed() {
					t.Log(strings.Join(h.statements, ";\n"))
				}
			}()
			ran++
			if h.run() {
				undone++
			}
		})
	}
	t.Logf("%d of %d were undone", undone, ran)
	// The calm quarter are all undone, and more than half of the others. One that is run alone may not be.
	if ran == *histories && undone*3 < ran {
		t.Errorf("only %d of %d were undone", undone, ran)
	}
}

// history has parents p, children c, grandchildren g and the keyless k. Each row has a uid
// that never changes, to trace it by.
type history struct {
	*bench
	t      *testing.T
	random *rand.Rand
	// calm: nothing is in the undo's way, so it must succeed.
	calm bool
	// isLive: the undo runs on the server.
	isLive     bool
	zone       string
	serial     int
	statements []string
}

var (
	historyTables = []string{"p", "c", "g", "k"}
	// types has the definitions that each column can have.
	types = map[string][]string{
		"n":     {"INT", "BIGINT", "SMALLINT", "DECIMAL(12,2)"},
		"d":     {"DECIMAL(9,2)", "DECIMAL(9,3)", "DECIMAL(9,1)", "DOUBLE", "FLOAT", "INT"},
		"s":     {"VARCHAR(12)", "VARCHAR(200)", "VARCHAR(6)", "CHAR(12)", "TEXT", "VARCHAR(12) CHARACTER SET latin1"},
		"e":     {"ENUM('a', 'b')", "ENUM('a', 'b', 'c')", "ENUM('b', 'a')", "VARCHAR(3)"},
		"ts":    {"TIMESTAMP(3) NULL", "TIMESTAMP NULL", "TIMESTAMP(3) NULL ON UPDATE NOW(3)", "DATETIME(3)"},
		"m":     {"DATETIME(3) ON UPDATE NOW(3)", "DATETIME(3)", "DATETIME(6) ON UPDATE NOW(6)", "DATETIME ON UPDATE NOW()"},
		"total": {"DOUBLE AS (n + d) STORED", "DOUBLE AS (n + d) VIRTUAL", "DOUBLE"},
		"day":   {"DATE AS (DATE(ts)) STORED", "DATE AS (DATE(ts)) VIRTUAL", "DATE"},
	}
	columnNames = []string{"n", "d", "s", "e", "ts", "m", "total", "day"}
	expressions = map[string]string{"total": "n + d", "day": "DATE(ts)"}
	// references has the child, its column and the parent of each foreign key.
	references = [][3]string{{"c", "up", "p"}, {"g", "up", "c"}, {"p", "up", "p"}, {"k", "up", "g"}}
)

func (h *history) pick(choices ...string) string { return choices[h.random.IntN(len(choices))] }

func (h *history) next() int {
	h.serial++
	return h.serial
}

// try runs statements until the server refuses one, as it does many of the random ones.
func (h *history) try(statements ...string) {
	for _, statement := range statements {
		// Each has its own time, late enough in the day to be on another date further east.
		clock := fmt.Sprintf("SET timestamp = %d.%d; ", 1600020000+h.next(), h.random.IntN(2)*25)
		_, err := h.DB.Exec(clock + statement)
		const syntaxError = 1064
		if refusal := new(*mysql.MySQLError); errors.As(err, refusal) && (*refusal).Number != syntaxError {
			return
		} else if err != nil {
			h.t.Fatalf("%s: %v", statement, err)
		}
		h.statements = append(h.statements, statement)
	}
}

func (h *history) create() {
	for _, table := range historyTables {
		columns := []string{"uid INT", "id INT NOT NULL" + h.pick("", "", " UNIQUE"), "up INT"}
		if table != "k" {
			columns[1] = "id INT PRIMARY KEY"
		}
		for _, name := range columnNames {
			if expressions[name] == "" || h.random.IntN(2) == 0 {
				columns = append(columns, name+" "+h.pick(types[name][0], h.pick(types[name]...)))
			}
		}
		h.try(fmt.Sprintf("CREATE TABLE %s (%s)", table, strings.Join(columns, ", ")))
	}
	h.try("CREATE TABLE audit (uid INT AUTO_INCREMENT PRIMARY KEY)")
	for _, r := range references {
		if h.random.IntN(3) > 0 {
			h.try(h.foreignKey(r))
		}
	}
}

func (h *history) foreignKey(r [3]string) string {
	onDelete, onUpdate := h.pick("RESTRICT", "CASCADE", "SET NULL"), h.pick("RESTRICT", "CASCADE", "CASCADE", "SET NULL")
	if !h.logsCascades() && (h.calm || h.random.IntN(3) > 0) {
		// What these do cannot be undone without its log.
		onDelete, onUpdate = "RESTRICT", strings.Replace(onUpdate, "SET NULL", "CASCADE", 1)
	}
	return fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %[1]s_up FOREIGN KEY (%s) REFERENCES %s (id) ON DELETE %s ON UPDATE %s", r[0], r[1], r[2], onDelete, onUpdate)
}

func (h *history) alter() {
	table, column := h.pick(historyTables...), h.pick(columnNames...)
	alter, definition := "ALTER TABLE "+table+" ", column+" "+h.pick(types[column]...)
	switch h.random.IntN(14) {
	case 0:
		h.try(alter + "DROP " + column)
	case 1, 2:
		h.try(alter + "ADD " + definition + h.pick("", " FIRST"))
	case 3:
		h.try(alter + "MODIFY " + definition + " AFTER uid")
	case 4:
		h.try(alter + h.pick("ADD UNIQUE (uid)", "ADD INDEX (ts)", "ADD INDEX (d)", "DROP PRIMARY KEY", "DROP PRIMARY KEY, ADD PRIMARY KEY (id, uid)"))
	case 5:
		h.try(alter + "DROP FOREIGN KEY " + table + "_up")
	case 6:
		h.try(h.foreignKey(references[h.random.IntN(len(references))]))
	case 7:
		if !h.calm {
			h.try(fmt.Sprintf("CREATE TRIGGER t%d %s", h.next(), fmt.Sprintf(h.pick("AFTER INSERT ON %s FOR EACH ROW INSERT INTO audit VALUES ()",
				"AFTER DELETE ON %s FOR EACH ROW INSERT INTO audit VALUES ()", "BEFORE UPDATE ON %s FOR EACH ROW SET NEW.n = NEW.n + 1"), table)))
		}
	default:
		h.try(alter + "MODIFY " + definition)
	}
}

func (h *history) value(column string) string {
	n := h.next()
	switch {
	case h.random.IntN(10) == 0:
		return "NULL"
	case column == "d", column == "total":
		return fmt.Sprint(n) + h.pick("", ".5", ".25", ".1")
	case column == "s":
		return fmt.Sprintf("'%s%d%s'", h.pick("a", "é"), n, h.pick("", "    "))
	case column == "e":
		return h.pick("'a'", "'b'")
	case column == "ts", column == "m", column == "day":
		return fmt.Sprintf("'2020-01-02 %s:00:00%s' + INTERVAL %d SECOND", h.pick("03", "12", "22"), h.pick("", ".5"), n)
	}
	return fmt.Sprint(n)
}

// anyID is that of one of a table's rows.
func (h *history) anyID(table string) string {
	ids := []string{"NULL"}
	for _, row := range h.Rows(h.t, "SELECT id FROM "+table+" ORDER BY id") {
		ids = append(ids, row[0], row[0], row[0])
	}
	return h.pick(ids...)
}

func (h *history) insert(s *state, table string, id int, up string) string {
	assignments := []string{fmt.Sprintf("uid = %d, id = %d, up = %s", h.next(), id, up)}
	for _, column := range s.writable[table] {
		assignments = append(assignments, column+" = "+h.value(column))
	}
	return "INSERT INTO " + table + " SET " + strings.Join(assignments, ", ")
}

func (h *history) write(s *state) {
	r := references[h.random.IntN(len(references))]
	table, parent, id := r[0], r[2], h.next()
	where := " WHERE id " + h.pick("=", "=", "<=") + " " + h.anyID(table)
	switch h.random.IntN(12) {
	case 0, 1:
		h.try(h.insert(s, table, id, h.pick(h.anyID(parent), h.anyID(parent), fmt.Sprint(id))))
	case 2, 3, 4:
		h.try("DELETE FROM " + table + where)
	case 5:
		h.try(fmt.Sprintf("UPDATE %s SET id = %d WHERE id = %s", table, id, h.anyID(table)))
	case 6:
		h.try("UPDATE " + table + " SET up = " + h.anyID(parent) + where)
	case 7:
		old := h.anyID(parent)
		steps := [][]string{
			{h.insert(s, table, h.next(), fmt.Sprint(id)), h.insert(s, parent, id, "NULL")},
			{"DELETE FROM " + parent + " WHERE id = " + old, "UPDATE " + table + " SET up = NULL WHERE up = " + old},
			{fmt.Sprintf("UPDATE %s SET id = %d WHERE id = %s", parent, id, old), fmt.Sprintf("UPDATE %s SET up = %d WHERE up = %s", table, id, old)},
		}[h.random.IntN(3)]
		if !h.calm && h.random.IntN(4) == 0 {
			steps = steps[:1] // It leaves orphans.
		}
		h.try("SET foreign_key_checks = 0")
		h.try(steps...)
		h.try("SET foreign_key_checks = 1")
	default:
		column := h.pick(s.writable[table]...)
		h.try("UPDATE " + table + " SET " + column + " = " + h.value(column) + where)
	}
}

// state is what the tables hold.
type state struct {
	// rows has each row's cells, by table and uid.
	rows                map[string]map[string]string
	writable, generated map[string][]string
	orphans             map[string]bool
}

func (h *history) state() *state {
	s := &state{rows: map[string]map[string]string{}, writable: map[string][]string{}, generated: map[string][]string{}, orphans: map[string]bool{}}
	all := map[string][]string{}
	for _, c := range h.Rows(h.t, "SELECT table_name, column_name, extra REGEXP 'STORED|VIRTUAL' FROM information_schema.columns WHERE table_schema = 'd' ORDER BY 1, 2") {
		all[c[0]] = append(all[c[0]], c[1])
		if c[2] == "1" {
			s.generated[c[0]] = append(s.generated[c[0]], c[1])
		} else if types[c[1]] != nil {
			s.writable[c[0]] = append(s.writable[c[0]], c[1])
		}
	}
	for table, columns := range all {
		for _, cells := range h.Rows(h.t, "SELECT uid, "+strings.Join(columns, ", ")+" FROM "+table) {
			row := map[string]string{}
			for i, cell := range cells[1:] {
				if strings.Contains(cell, ".") { // A longer fraction holds the same value.
					cell = strings.TrimSuffix(strings.TrimRight(cell, "0"), ".")
				}
				row[columns[i]] = cell
			}
			name := table + " " + cells[0]
			if s.rows[name] != nil {
				h.t.Fatalf("%s is there twice", name)
			}
			s.rows[name] = row
		}
	}
	for _, k := range h.Rows(h.t, "SELECT table_name, referenced_table_name FROM information_schema.referential_constraints WHERE constraint_schema = 'd'") {
		for _, row := range h.Rows(h.t, fmt.Sprintf("SELECT uid FROM %s WHERE up NOT IN (SELECT id FROM %s) AND up IS NOT NULL", k[0], k[1])) {
			s.orphans[k[0]+" "+row[0]] = true
		}
	}
	return s
}

// later does some DDL and writes. A column that it drops is struck from the earlier states, since another can take its name.
func (h *history) later(steps int, writes bool, earlier ...*state) {
	for range steps {
		if writes && h.random.IntN(2) == 0 {
			h.write(h.state())
			continue
		}
		h.alter()
		last := strings.Fields(h.statements[len(h.statements)-1])
		for _, s := range earlier {
			for name, row := range s.rows {
				if len(last) == 5 && last[3] == "DROP" && strings.HasPrefix(name, last[2]+" ") {
					delete(row, last[4])
				}
			}
		}
	}
}

// run tells whether the mistake was undone.
func (h *history) run() bool {
	h.zone = h.pick("+00:00", "+00:00", "+09:00")
	h.try("SET sql_mode = 'STRICT_ALL_TABLES', time_zone = '" + h.zone + "'")
	h.create()
	for range h.random.IntN(4) {
		h.alter()
	}
	s := h.state()
	for _, r := range [...]int{2, 0, 1, 3} {
		for range 4 {
			h.try(h.insert(s, references[r][0], h.next(), h.anyID(references[r][2])))
		}
	}
	h.write(s)

	before, where := h.state(), "transaction_id = '"+h.Place(h.t)+"'"
	h.try("BEGIN")
	for n := 1 + h.random.IntN(6); n > 0 || sameRows(before, h.state()); n-- {
		h.write(s)
	}
	h.try("COMMIT")
	after := h.state()
	if !h.calm {
		h.later(h.random.IntN(5), true, before, after)
	}
	if h.calm && h.zone != "+00:00" || h.random.IntN(2) == 0 {
		h.undoOptions.ScriptZone = h.zone
	}
	o := h.bench.try(h.t, where, false)
	h.try("DO 'the script is written'")
	if !h.calm {
		h.later(h.random.IntN(3), false, before, after)
	}
	if h.isLive { // It reads the logs as they are now, and so has the warnings of a script that is written now.
		o = h.bench.try(h.t, where, false)
	}

	found := h.state()
	// The warning is the documented limit of a server that does not log cascades.
	refused := o.err != nil || !h.logsCascades() && strings.Contains(o.warnings, "was not logged, and undo does not revert it")
	printed := fmt.Sprint(o.err, o.warnings)
	if h.isLive && (!refused || o.err != nil && h.logsCascades()) {
		printed = h.runLive(where)
	} else if !refused {
		printed, _ = h.client(o.script, h.pick("--force", "--skip-force"))
	}
	left := h.state()
	if !strings.Contains(printed, "changes undone: ") {
		h.t.Logf("not undone: %.250s", strings.ReplaceAll(printed[max(0, strings.Index(printed, "ERROR")):], "\n", " "))
		if !sameRows(found, left) {
			h.t.Errorf("the script failed, but changed rows:\n%s", o.script)
		}
		if h.calm && len(before.orphans) == 0 {
			h.t.Errorf("nothing was in the way, but: %s\n%s", printed, blamed(o.script, printed))
		}
		return false
	}
	h.compare(before, after, found, left)
	return true
}

// runLive says what a script would print. A second run must change nothing.
func (h *history) runLive(where string) string {
	if o := h.tryLive(h.t, where, false); o.err != nil {
		return "ERROR " + o.err.Error()
	}
	once := h.state()
	if o := h.tryLive(h.t, where, true); o.result.Reverted != 0 || !sameRows(once, h.state()) {
		h.t.Errorf("a second run gives %+v and %v", o.result, o.err)
	}
	return "changes undone: some"
}

func sameRows(a, b *state) bool { return maps.EqualFunc(a.rows, b.rows, maps.Equal) }

// compare holds what the undo left against the rows before and after the mistake, and those that it found.
func (h *history) compare(before, after, found, left *state) {
	want := map[string]map[string]string{}
	for name, row := range found.rows {
		was, became := before.rows[name], after.rows[name]
		if was == nil && became != nil {
			continue
		}
		want[name] = maps.Clone(row)
		for column, cell := range was {
			if row[column] == became[column] {
				want[name][column] = cell
			}
		}
	}
	for name, row := range before.rows {
		if after.rows[name] == nil {
			want[name] = row
		}
	}
	if got, want := slices.Sorted(maps.Keys(left.rows)), slices.Sorted(maps.Keys(want)); !slices.Equal(got, want) {
		h.t.Fatalf("the rows are %q, not %q", got, want)
	}
	for name, row := range want {
		table, _, _ := strings.Cut(name, " ")
		for column, cell := range row {
			if got := left.rows[name][column]; got != cell && !slices.Contains(left.generated[table], column) {
				h.t.Errorf("%s of %s is %q, not %q", column, name, got, cell)
			}
		}
		if left.orphans[name] && !found.orphans[name] {
			h.t.Errorf("%s has become an orphan", name)
		}
	}
	for table, columns := range left.generated {
		for _, column := range columns {
			h.holds(h.t, fmt.Sprintf("SELECT uid, %s FROM %s WHERE NOT %[1]s <=> %[3]s AND NOT ABS(%[1]s - (%[3]s)) < 0.001", column, table, expressions[column]), "")
		}
	}
}
