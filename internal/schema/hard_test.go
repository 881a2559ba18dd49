package schema_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/schema"
)

var everywhere = []string{
	`CREATE TABLE numbers (a TINYINT(1), b BOOL, c SMALLINT ZEROFILL, d MIDDLEINT SIGNED, e INTEGER(5) UNSIGNED ZEROFILL, f INT8, g SERIAL,
		h DEC, i NUMERIC(5), j FIXED(30,10) UNSIGNED, k FLOAT(24), l FLOAT(25), m FLOAT(7,3), n DOUBLE PRECISION(9,2), o REAL, p BIT, q BIT(33) DEFAULT b'101', r INT DEFAULT -1 NULL)`,
	`CREATE TABLE texts (a CHAR, b CHAR(0), c NATIONAL CHARACTER VARYING(9), d NCHAR(255), e CHAR(3) BYTE, f VARCHAR(4) ASCII BINARY, g CHAR(2) BINARY UNICODE,
		h LONG, i LONG VARBINARY, j TEXT(10), k BLOB(70000), l VARCHAR(70000), m VARCHAR(5) CHARACTER SET binary, n TINYTEXT CHARSET 'gbk', o BINARY,
		p VARCHAR(3) NOT NULL DEFAULT 'a,b' COLLATE utf8_bin COMMENT 'it''s (not) closed)', q ENUM('a ', 'b\\c', "d'e", 0x66, 'é'), r SET('1','2','3','4','5','6','7','8','9')) CHARSET latin1`,
	`CREATE TABLE times (a TIMESTAMP, b TIMESTAMP(3) NULL, c DATETIME(6) DEFAULT NOW(6) ON UPDATE NOW(6), d TIME(2), e YEAR(4), f DATE, g POINT, h JSON)`,
	"CREATE TABLE `select` (`key` INT KEY, `a``b` INT, status INT, 1st INT, año INT, period INT, `partition` INT, comment TEXT, first INT, KEY USING BTREE (status), CONSTRAINT CHECK (1st > 0))",
	"/* tool: 1.0 */ ALTER -- why\n TABLE `select` # more\n ADD /*!50100 later INT AFTER first, */ DROP comment, /*!99999 DROP status, */ ALGORITHM COPY, AUTO_INCREMENT 5, ORDER BY period, 1st",
	`CREATE UNIQUE INDEX u USING BTREE ON texts (p)`,
	`ALTER TABLE times ALTER COLUMN f SET DEFAULT '2024-01-01', COMMENT 'DROP COLUMN a', ENGINE InnoDB`,
	`SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'; CREATE TABLE "ansi" ("a b" REAL, e ENUM('x\', 'y')); SET sql_mode = ''`,
	`ALTER DATABASE CHARACTER SET cp1251`,
	`CREATE TABLE inherits (a VARCHAR(7), b TEXT) PARTITION BY KEY ALGORITHM = 2 (a) (PARTITION x, PARTITION y)`,
	`ALTER TABLE inherits CONVERT TO CHARACTER SET utf8mb4`,
	`CREATE TABLE sub (a INT NOT NULL) PARTITION BY LIST (a) SUBPARTITION BY KEY (a) (PARTITION x VALUES IN (1) (SUBPARTITION s1, SUBPARTITION s2))`,
	`ALTER TABLE sub ADD PARTITION (PARTITION y VALUES IN (0, -1, NULL))`,
	`CREATE TABLE plain (a INT NOT NULL)`,
	`CREATE TABLE hashed (a INT NOT NULL) PARTITION BY HASH (a)`,
	`ALTER TABLE hashed EXCHANGE PARTITION p0 WITH TABLE plain`,
}

var byVersion = map[mysqltest.Version][]string{
	mysqltest.MySQL57: nil,
	mysqltest.MySQL84: {
		`CREATE TABLE functional (a INT CHECK (a > 0) NOT ENFORCED, j JSON DEFAULT (JSON_ARRAY()), h INT INVISIBLE, INDEX ((a + 1)), INDEX m ((CAST(j->'$.z' AS UNSIGNED ARRAY))))`,
		`ALTER TABLE functional ADD z INT, ALTER h SET VISIBLE`,
		`SET sql_generate_invisible_primary_key = ON; CREATE TABLE keyless (a INT); SET sql_generate_invisible_primary_key = OFF`,
		`CREATE TABLE IF NOT EXISTS conditional (a INT)`,
	},
	mysqltest.MariaDB: {
		`CREATE OR REPLACE TABLE plain (a INT, u UUID, i INET6, f INET4, v VARCHAR(200) COMPRESSED, t TEXT COMPRESSED=zlib, d INT DEFAULT (1+1), p INT AS (a+1) PERSISTENT)`,
		`ALTER ONLINE TABLE plain NOWAIT ADD COLUMN IF NOT EXISTS a INT, ADD IF NOT EXISTS b INT, DROP COLUMN IF EXISTS zz`,
		`SET STATEMENT lock_wait_timeout = 5 FOR ALTER TABLE plain CHANGE IF EXISTS b c BIGINT`,
		`CREATE TABLE versioned (a INT, t TEXT, UNIQUE (t), w VARCHAR(3) COLLATE utf8mb4_uca1400_ai_ci) WITH SYSTEM VERSIONING`,
		`SET system_versioning_alter_history = KEEP; ALTER TABLE versioned ADD z INT`,
		`CREATE TABLE listed (a INT) ENGINE = Aria PAGE_CHECKSUM = 1 PARTITION BY LIST (a) (PARTITION p0 VALUES IN (1), PARTITION pd DEFAULT)`,
		`ALTER TABLE listed CONVERT PARTITION p0 TO TABLE detached`,
	},
}

func testHardDefinitions(t *testing.T, server *mysqltest.Server) {
	r := record(t, server, "hard")
	own, ok := byVersion[server.Version]
	if !ok {
		own = byVersion[mysqltest.MySQL84]
	}
	for _, statement := range slices.Concat(everywhere, own) {
		r.mustDefine(statement)
		r.fill()
	}
	r.rotate()
	r.fill()
	if server.Version != mysqltest.MySQL57 { // Table maps with names still gain from the definitions.
		r.Exec(t, "SET GLOBAL binlog_row_metadata = FULL", "FLUSH LOCAL TABLES")
		r.fill()
		r.Exec(t, "SET GLOBAL binlog_row_metadata = DEFAULT", "FLUSH LOCAL TABLES")
	}
	for _, options := range []decoder.Options{{Sources: r.files}, {Sources: r.files[1:], SchemaBefore: r.dump()}} {
		got := r.read(t, options)
		if got.requireAll(t); got.lost() != "" || got.knownDetails < got.details {
			t.Errorf("only these are known: %+v", got.tally)
		}
	}
}

func testDumpForms(t *testing.T, server *mysqltest.Server) {
	r := record(t, server, "forms")
	if _, err := r.Script(`USE forms;
		CREATE TABLE a (id INT PRIMARY KEY, note TEXT COMMENT 'semi; colon -- | \\n', e ENUM('x;', 'y\\z')) PARTITION BY HASH (id) PARTITIONS 2;
		CREATE TABLE b (id INT PRIMARY KEY, año INT UNSIGNED);
		CREATE VIEW v AS SELECT id FROM a;
		INSERT INTO a VALUES (1, 'x'');\nCREATE TABLE b (wrong INT, worse INT UNSIGNED); -- ', 1);
		DELIMITER //
		CREATE TRIGGER audit BEFORE INSERT ON b FOR EACH ROW BEGIN SET @x = ';'; SET NEW.año = 1; END //
		CREATE PROCEDURE p() BEGIN DROP TABLE b; CREATE TABLE b (wrong INT, worse INT UNSIGNED); END //`); err != nil {
		t.Fatal(err)
	}
	r.rotate()
	r.mustDefine()
	r.Exec(t, "INSERT INTO a VALUES (2, '', 2), (3, '', 1)", "INSERT INTO b VALUES (1, 1)")
	const show = "SHOW CREATE TABLE a; SHOW CREATE TABLE v; SHOW CREATE TABLE b"
	full := r.output("mysqldump", "--routines", "--databases", "forms")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(full)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"WithDataAndRoutines": full,
		"CRLFAndBOM":          "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n"),
		"UTF16":               wide,
		"NoUSE":               r.output("mysqldump", "--no-data", "forms"),
		"Compact":             r.output("mysqldump", "--compact", "--skip-quote-names", "forms"),
		"ANSI":                r.output("mysqldump", "--compatible=ansi", "forms"),
		"ShowBatch":           r.output("mysql", "--batch", "-e", show, "forms"),
		"ShowRawNoHeader":     r.output("mysql", "--batch", "--raw", "-N", "-e", show, "forms"),
		"ShowTable":           r.output("mysql", "--table", "-e", show, "forms"),
		"ShowVertical":        strings.ReplaceAll(r.output("mysql", "--vertical", "-e", show, "forms"), "\n", "\r\n"),
		"Pasted":              r.Rows(t, "SHOW CREATE TABLE a")[0][1] + "\n\n" + r.Rows(t, "SHOW CREATE TABLE b")[0][1],
	} {
		t.Run(name, func(t *testing.T) {
			got := r.read(t, decoder.Options{Sources: r.files[1:], Schema: r.save(text)})
			got.requireAll(t)
			if triggers := got.timeline.Final(schema.Name{Schema: "forms", Table: "b"}).Triggers; strings.Contains(text, "audit") && (len(triggers) != 1 || triggers[0].Event != "INSERT") {
				t.Errorf("triggers: %v", triggers)
			}
		})
	}
}
