package schema_test

import (
	"testing"

	"github.com/binlogsql/binlogsql/internal/schema"
)

func TestAWriteIsSuspectedOfCallsThatAreNotBuiltIn(t *testing.T) {
	for text, want := range map[string]bool{
		"INSERT INTO o.t (a) VALUES (NOW()), (1) AS new (b) ON DUPLICATE KEY UPDATE a = VALUES(a)":      false,
		"INSERT INTO t PARTITION (p) SET a = 'f(1)' /* g() */":                                          false,
		"UPDATE t USE INDEX (i) JOIN u USING (a) SET a = CAST(b AS DECIMAL(9, 2)) WHERE a NOT IN (1)":   false,
		"WITH c (n) AS (SELECT 1) DELETE FROM t WHERE EXISTS (SELECT JSON_LENGTH(j) FROM c)":            false,
		"LOAD DATA INFILE 'f' INTO TABLE t CHARACTER SET utf8 IGNORE 1 LINES (a, @b) SET b = UNHEX(@b)": false,
		"CREATE TABLE t (a VARBINARY(9), KEY k (a)) SELECT MAX(a) FROM u":                               false,

		"INSERT INTO t VALUES (nextval('s'))":                true,
		"REPLACE t SELECT `my f` (1)":                        true,
		"UPDATE t JOIN u ON f(a) SET a = 1":                  true,
		"DELETE FROM t WHERE o.length(a)":                    true,
		"WITH c AS (SELECT f()) UPDATE t, c SET a = 1":       true,
		"LOAD DATA INFILE 'f' INTO TABLE t (@a) SET a = f()": true,
		"CREATE TEMPORARY TABLE t SELECT f()":                true,
	} {
		if e := schema.Describe(statements(text)[0]); e.CallsFunction != want || !e.Writes {
			t.Errorf("%s: %+v", text, e)
		}
	}
}

func TestAlterIgnoreIsSuspectedOnlyOfClausesThatRowsCanFail(t *testing.T) {
	for clauses, want := range map[string]bool{
		"ADD PRIMARY KEY (a)": true, "ADD b INT NOT NULL KEY": true, "ADD b SERIAL": true, "MODIFY a CHAR(1)": true, "DROP COLUMN a": true,
		"CONVERT TO CHARACTER SET latin1": true, "PARTITION BY RANGE (a) (PARTITION p VALUES LESS THAN (1))": true,
		"ADD FOREIGN KEY (a) REFERENCES u (a)": true,

		"ADD b INT COMMENT 'unique', ADD KEY (b)": false, "DROP INDEX i, DROP KEY k": false, "RENAME TO u": false,
	} {
		if e := schema.Describe(statements("ALTER IGNORE TABLE t " + clauses)[0]); e.RemovesRows != want || (e.Doubt == schema.Skips) != want {
			t.Errorf("%s: %+v", clauses, e)
		}
		if schema.Describe(statements("ALTER TABLE t " + clauses)[0]).RemovesRows {
			t.Errorf("%s removes rows without IGNORE", clauses)
		}
	}
}

func TestATablespaceBringsRowsAsWellAsTakingThem(t *testing.T) {
	for _, clause := range []string{"IMPORT TABLESPACE", "IMPORT PARTITION p TABLESPACE", "CONVERT TABLE u TO PARTITION p VALUES LESS THAN (1)"} {
		if e := schema.Describe(statements("ALTER TABLE t " + clause)[0]); !e.ReplacesRows {
			t.Errorf("%s: %+v", clause, e)
		}
	}
}
