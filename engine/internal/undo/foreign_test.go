package undo_test

import (
	"testing"
)

const family = "SELECT 'p', id, NULL FROM p UNION ALL SELECT 'c', id, p FROM c UNION ALL SELECT 'g', id, c FROM g"

func (b *bench) family(t *testing.T, rules string) {
	b.Exec(t, "CREATE TABLE p (id INT PRIMARY KEY)",
		"CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) "+rules+")",
		"CREATE TABLE g (id INT PRIMARY KEY, c INT, FOREIGN KEY (c) REFERENCES c (id) "+rules+")",
		"INSERT INTO p VALUES (1)", "INSERT INTO c VALUES (2, 1)", "INSERT INTO g VALUES (3, 2)")
}

func (b *bench) restoresFamily(t *testing.T, where string) {
	t.Helper()
	if o := b.undo(t, where); o.warnings != "" {
		t.Error(o.warnings)
	}
	b.holds(t, family, "p | 1 | NULL\nc | 2 | 1\ng | 3 | 2")
}

func deleteSparesChildren(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE parents (id INT PRIMARY KEY, boss INT, FOREIGN KEY (boss) REFERENCES parents (id) ON DELETE CASCADE)",
		"CREATE TABLE children (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE)")
	script := b.script(t, b.mistake(t, "INSERT INTO parents VALUES (1, 1), (2, 1)", "INSERT INTO children VALUES (1, 2)")).script
	b.Exec(t, "INSERT INTO children VALUES (2, 1)")
	b.fails(t, script, "parents, children", "rows of d.children refer to a row that would be deleted or change its key: d.parents [1]")
	b.Exec(t, "DELETE FROM children WHERE id = 2")
	b.apply(t, script)
	b.holds(t, "SELECT id FROM parents UNION SELECT id FROM children", "")
}

func cascadeSparesLaterRows(t *testing.T, b *bench) {
	b.family(t, "ON DELETE SET NULL")
	// The key's definition has the column's old name.
	b.Exec(t, "ALTER TABLE p CHANGE id code INT NOT NULL")
	script := b.script(t, b.mistake(t, "INSERT INTO p VALUES (5)")).script
	b.Exec(t, "INSERT INTO c VALUES (6, 5)")
	b.fails(t, script, "p, c", "rows of d.c refer to a row that would be deleted: d.p [5]")
	b.Exec(t, "DELETE FROM c WHERE id = 6", "CREATE TABLE late (p INT, CONSTRAINT unseen FOREIGN KEY (p) REFERENCES p (code) ON DELETE CASCADE)",
		"INSERT INTO late VALUES (5)")
	b.fails(t, script, "p, late", "the foreign key unseen of d.late is not known")
	b.Exec(t, "DROP TABLE late")
	b.apply(t, script)
}

func loggedCascades(t *testing.T, b *bench) {
	b.family(t, "ON DELETE CASCADE ON UPDATE CASCADE")
	b.restoresFamily(t, b.mistake(t, "DELETE FROM p"))
	update := b.mistake(t, "UPDATE p SET id = 7", "UPDATE c SET id = 8")
	b.fails(t, b.script(t, update+" AND table_name = 'p'").script, "p, c", "rows of d.c refer to a row that would be deleted or change its key: d.p [7]")
	b.restoresFamily(t, update)

	// These keys do not name their parents' columns.
	b.Exec(t, "DROP TABLE g, c, p", "CREATE TABLE p (id INT PRIMARY KEY)",
		"CREATE TABLE c (id INT PRIMARY KEY, p INT REFERENCES p ON DELETE CASCADE)", "CREATE TABLE g (id INT PRIMARY KEY, c INT REFERENCES c ON DELETE CASCADE)",
		"INSERT INTO p VALUES (1)", "INSERT INTO c VALUES (2, 1)", "INSERT INTO g VALUES (3, 2)")
	b.restoresFamily(t, b.mistake(t, "DELETE FROM p"))

	// The server logs a row twice if its delete comes back to it, through other tables or at once.
	b.Exec(t, "ALTER TABLE p ADD g INT REFERENCES g (id) ON DELETE CASCADE", "UPDATE p SET g = 3")
	b.restoresFamily(t, b.mistake(t, "DELETE FROM p"))
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, boss INT REFERENCES t (id) ON DELETE CASCADE)", "INSERT INTO t VALUES (1, 1), (2, 1)")
	b.undo(t, b.mistake(t, "DELETE FROM t", "INSERT INTO t VALUES (1, 1)", "DELETE FROM t"))
	b.holds(t, "SELECT * FROM t ORDER BY id", "1 | 1\n2 | 1")
}

func unloggedCascades(t *testing.T, b *bench) {
	b.family(t, "ON DELETE CASCADE ON UPDATE CASCADE")
	update := b.mistake(t, "UPDATE p SET id = 7")
	b.Exec(t, "INSERT INTO p VALUES (4)", "INSERT INTO c VALUES (5, 4)", "DELETE FROM c WHERE id = 5", "DELETE FROM p WHERE id = 4")
	b.undo(t, update)
	b.holds(t, family, "p | 1 | NULL\nc | 2 | 1\ng | 3 | 2")

	update = b.mistake(t, "UPDATE p SET id = 7")
	later := b.mistake(t, "INSERT INTO c VALUES (9, 7)")
	b.refuses(t, update, "this later INSERT made d.c [9] refer to a key that undo would change back")
	b.undo(t, update+" OR "+later)
	b.holds(t, family, "p | 1 | NULL\nc | 2 | 1\ng | 3 | 2")

	// The cascade goes on to far, until its key is dropped.
	b.Exec(t, "CREATE TABLE near (p INT PRIMARY KEY, FOREIGN KEY (p) REFERENCES p (id) ON UPDATE CASCADE)", "INSERT INTO near VALUES (1)",
		"CREATE TABLE far (p INT, CONSTRAINT on_to FOREIGN KEY (p) REFERENCES near (p) ON UPDATE CASCADE)", "INSERT INTO far VALUES (1)")
	b.undo(t, b.mistake(t, "UPDATE p SET id = 7"))
	b.holds(t, "SELECT * FROM far", "1")
	update = b.mistake(t, "UPDATE p SET id = 7")
	script := b.script(t, update).script
	b.Exec(t, "ALTER TABLE far DROP FOREIGN KEY on_to")
	b.fails(t, script, "p", "the foreign key on_to of d.far is gone")
	contains(t, b.script(t, update).warnings, "cascades from d.near to d.far: what it did there was not logged")

	contains(t, b.script(t, b.mistake(t, "DELETE FROM near", "DELETE FROM p")).warnings, "cascades from d.p to d.c: what it did there was not logged")
}

func checksOff(t *testing.T, b *bench) {
	b.family(t, "")
	b.Exec(t, "SET foreign_key_checks = 0")
	defer b.Exec(t, "SET foreign_key_checks = 1")
	deletion := b.mistake(t, "DELETE FROM p", "DELETE FROM c", "DELETE FROM g")
	b.fails(t, b.script(t, deletion+" AND table_name <> 'p'").script, "p, c, g", "rows of d.c refer to a row that is missing: d.p [1]")
	b.restoresFamily(t, deletion)
	b.restoresFamily(t, b.mistake(t, "INSERT INTO c VALUES (5, 4)", "INSERT INTO p VALUES (4)", "UPDATE p SET id = 7 WHERE id = 1", "UPDATE c SET p = 7 WHERE p = 1"))

	// These take several checks, and the one orphan is in the middle.
	const digits = "(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7)"
	b.Exec(t, "INSERT INTO p SELECT 1000 + a.n * 64 + b.n * 8 + c.n FROM "+digits+" a, "+digits+" b, "+digits+" c", "INSERT INTO c SELECT id, id FROM p WHERE id > 9")
	deletion = b.mistake(t, "DELETE FROM c WHERE id > 9")
	b.Exec(t, "DELETE FROM p WHERE id = 1300")
	b.fails(t, b.script(t, deletion).script, "c", "refer to a row that is missing: d.p [1300]")

	// The server checks no key meanwhile, so the script must know them all.
	script := b.script(t, b.mistake(t, "INSERT INTO p VALUES (4)")).script
	b.Exec(t, "CREATE TABLE late (p INT, CONSTRAINT unseen FOREIGN KEY (p) REFERENCES p (id))", "INSERT INTO late VALUES (4)")
	b.fails(t, script, "p", "the foreign key unseen of d.late is not known")
}

func rowRefersToItself(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (site VARCHAR(5), id INT, boss INT, PRIMARY KEY (site, id), FOREIGN KEY (site, boss) REFERENCES t (site, id))",
		"INSERT INTO t VALUES ('x', 1, 1)")
	b.undo(t, b.mistake(t, "INSERT INTO t VALUES ('é', 1, 1), ('é', 2, 1), ('x', 2, NULL)"))
	b.holds(t, "SELECT * FROM t", "x | 1 | 1")
	mistake := b.mistake(t, "INSERT INTO t VALUES ('y', 1, 1)")
	b.Exec(t, "INSERT INTO t VALUES ('Y', 2, 1)")
	b.fails(t, b.script(t, mistake).script, "t", "d.t [Y, 1]")
}

// A session of the user's own with the checks off must not turn them off for the script.
func sessionWithChecksOff(t *testing.T, b *bench) {
	b.family(t, "")
	script := b.script(t, b.mistake(t, "INSERT INTO p VALUES (4)")).script
	b.Exec(t, "INSERT INTO c VALUES (5, 4)")
	b.fails(t, "SET foreign_key_checks = 0;\n"+script, "p", "foreign key constraint fails")
}
