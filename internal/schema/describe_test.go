package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/schema"
)

func TestDescribeTellsTypeTablesAndEffects(t *testing.T) {
	for text, want := range map[string]string{
		"INSERT IGNORE INTO o.t PARTITION (p1, p2) VALUES (1)": "INSERT [o.t] [p1 p2] writes",
		"/* app */ replace `a b` SELECT * FROM u":              "REPLACE [d.a b] [] writes",
		"UPDATE t SET a = (SELECT 1 FROM u), b = 2":            "UPDATE [d.t] [] writes",
		"UPDATE t AS x JOIN (SELECT 1) s ON 1, o.u SET a = 1":  "UPDATE [d.t o.u] [] writes",
		"DELETE x.* FROM t x JOIN u USING (a) WHERE 1":         "DELETE [d.t d.u] [] writes",
		"DELETE FROM x USING (t AS x, u)":                      "DELETE [d.t d.u] [] writes",
		"WITH c AS (SELECT 1) DELETE FROM t":                   "DELETE [d.t] [] writes",
		"LOAD DATA INFILE 'into table' REPLACE INTO TABLE `t`": "LOAD DATA [d.t] [] writes",
		"SELECT `d`.`f`(1)":                                    "SELECT [] [] writes",
		"SET STATEMENT a = 1 FOR DELETE FROM t":                "DELETE [d.t] [] writes",
		"CREATE TABLE t AS SELECT * FROM u":                    "CREATE TABLE [d.t] [] defines writes",
		"CREATE TABLE t (a INT) START TRANSACTION":             "CREATE TABLE [d.t] [] defines",
		"CREATE OR REPLACE TABLE t (a INT)":                    "CREATE TABLE [d.t] [] defines removes",
		"truncate t":                                           "TRUNCATE TABLE [d.t] [] removes",
		"DROP TABLE IF EXISTS `a`,o.b /* generated */":         "DROP TABLE [d.a o.b] [] defines removes",
		"DROP /*!40005 TEMPORARY */ TABLE IF EXISTS `a`":       "DROP TABLE [d.a] [] defines",
		"DROP SCHEMA IF EXISTS o":                              "DROP DATABASE [o.] [] defines removes",
		"RENAME TABLE a TO b":                                  "RENAME TABLE [d.a d.b] [] defines",
		"ALTER TABLE t LOCK = NONE, DROP PARTITION a, b":       "ALTER TABLE [d.t] [a b] defines removes",
		"ALTER TABLE t TRUNCATE PARTITION ALL":                 "ALTER TABLE [d.t] [] defines removes",
		"ALTER TABLE t EXCHANGE PARTITION a WITH TABLE u":      "ALTER TABLE [d.t d.u] [a] defines removes",
		"ALTER TABLE t DISCARD TABLESPACE":                     "ALTER TABLE [d.t] [] defines removes",
		"ALTER TABLE t COALESCE PARTITION 2":                   "ALTER TABLE [d.t] [] defines",
		"CREATE UNIQUE INDEX i ON t (a)":                       "CREATE INDEX [d.t] [] defines",
		"CREATE DEFINER=`a`@`b` PROCEDURE p() DROP TABLE t":    "CREATE PROCEDURE [] []",
		"CREATE ALGORITHM=MERGE SQL SECURITY INVOKER VIEW v":   "CREATE VIEW [d.v] []",
		"GRANT CREATE ON t TO u":                               "GRANT [] []",
		"ANALYZE TABLE a, b":                                   "ANALYZE TABLE [d.a d.b] []",

		"ALTER TABLE t REORGANIZE PARTITION z INTO (PARTITION a VALUES LESS THAN (1), PARTITION z VALUES LESS THAN MAXVALUE)": "ALTER TABLE [d.t] [z a] defines",
	} {
		e := schema.Describe(statements(text)[0])
		got := fmt.Sprint(e.Type, " ", e.Tables, " ", e.Partitions)
		for i, set := range []bool{e.Defines, e.Writes, e.RemovesRows} {
			if set {
				got += []string{" defines", " writes", " removes"}[i]
			}
		}
		if got != want || e.Defines != schema.Defines([]byte(text)) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestOrdinaryStatementsCostNoAllocation(t *testing.T) {
	const text = "/* app */ INSERT INTO orders (user_id, note) VALUES (1, 'private')"
	bytes, create := []byte(text), []byte("CREATE UNIQUE INDEX i ON t (a)")
	if n := testing.AllocsPerRun(10, func() {
		if schema.Defines(bytes) || !schema.Defines(create) || schema.Mask(text) != text {
			t.Error("misjudged")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// In these, the secrets are marked «so».
var secrets = []string{
	`CREATE USER 'a'@'%' IDENTIFIED BY «'it''s'», b identified by «"x"» PASSWORD EXPIRE COMMENT 'kept'`,
	`CREATE USER 'a'@'%' IDENTIFIED WITH 'caching_sha2_password' AS «'$A$005$\'\\x'»`,
	`ALTER USER a IDENTIFIED WITH caching_sha2_password AS «0x24412430» RETAIN CURRENT PASSWORD`,
	`ALTER USER a IDENTIFIED BY «_utf8mb4 'new'» REPLACE «'old'»`,
	`CREATE USER a IDENTIFIED BY «'ends in \', b IDENTIFIED BY 'second'»`,
	`GRANT ALL ON *.* TO 'a'@'%' IDENTIFIED BY PASSWORD «'*81F5E21E35407D884A6CD4A731AEBFB6AF209E1B'»`,
	`CREATE USER a IDENTIFIED VIA ed25519 USING PASSWORD(«'x'») OR mysql_native_password USING «'*00'»`,
	`SET PASSWORD FOR 'a'@'%'=«'*00'»`,
	`SET PASSWORD = OLD_PASSWORD(«'x'»)`,
	`CHANGE MASTER TO MASTER_USER='r', MASTER_PASSWORD=«'x'», MASTER_PORT=1`,
	`CHANGE REPLICATION SOURCE TO SOURCE_PASSWORD = «'x'»`,
	`CREATE SERVER s FOREIGN DATA WRAPPER mysql OPTIONS (USER 'r', PASSWORD «'x'»)`,
	`CREATE TABLE t (a INT) ENGINE=FEDERATED CONNECTION=«'mysql://r:x@host/d/t'»`,
	`CREATE TABLE t (a INT) ENGINE=CONNECT CONNECTION=«'DSN=d;UID=r;PWD=x'»`,
	`CREATE TABLE t (a INT) ENGINE=SPIDER COMMENT=«'wrapper "mysql", password "x"'»`,
	`CREATE PROCEDURE p() BEGIN PREPARE s FROM «'CREATE USER a IDENTIFIED BY ''x'''»; END`,
	`CREATE PROCEDURE p() UPDATE mysql.user SET authentication_string = «'x'»`,
	`/*!80000 CREATE USER a IDENTIFIED /* why */ BY «'x'» */`,
	`UPDATE mysql.user SET authentication_string = «'x'» WHERE user = «'a'»`,
	"INSERT INTO `mysql`.`global_priv` VALUES («'%'», «x'7B7D'»)",
	`INSERT INTO user VALUES ('%', 'a', «'*81F5E21E35407D884A6CD4A731AEBFB6AF209E1B'»)`,
	`UPDATE accounts SET hash = PASSWORD(CONCAT(«'a'», «'b'»)) WHERE name = 'kept'`,
	`INSERT INTO notes VALUES ('IDENTIFIED BY ''kept''')`,
	`UPDATE app.user SET password = 'kept'`,
	`CREATE TABLE t (password VARCHAR(9) DEFAULT 'kept', identified INT COMMENT 'kept') CONNECTION='server/t'`,
}

func TestMaskHidesSecretsAndNothingElse(t *testing.T) {
	for _, marked := range secrets {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := marked
		for strings.Contains(want, "«") {
			want = want[:strings.Index(want, "«")] + "'<secret>'" + want[strings.Index(want, "»")+len("»"):]
		}
		if got := schema.Mask(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestMaskKnowsTheDefaultDatabase(t *testing.T) {
	if got := (schema.Statement{Schema: "mysql", Text: "INSERT INTO servers VALUES ('x')"}).Masked(); got != "INSERT INTO servers VALUES ('<secret>')" {
		t.Error(got)
	}
}

func FuzzMaskAndDescribe(f *testing.F) {
	for _, text := range secrets {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		schema.Describe(schema.Statement{Text: text})
		schema.Mask(text)
		for _, escapes := range []*strings.Replacer{strings.NewReplacer("'", "''"), strings.NewReplacer("'", `\'`, `\`, `\\`)} {
			if got := schema.Mask("CREATE USER a IDENTIFIED BY 'open" + escapes.Replace(text) + "sesame'"); strings.Contains(got, "sesame") {
				t.Error(got)
			}
		}
	})
}
