package engine_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const livePassword = "s3cret word"

var liveSetup = []string{
	"SET NAMES utf8mb4, sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'",
	"CREATE DATABASE shop CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci", "CREATE DATABASE closed", "USE shop",
	"CREATE USER reader@'127.0.0.1' IDENTIFIED BY '" + livePassword + "'", "GRANT SELECT ON shop.* TO reader@'127.0.0.1'",
	`CREATE TABLE kinds (id INT PRIMARY KEY, tiny TINYINT, small SMALLINT UNSIGNED, middle MEDIUMINT, huge BIGINT UNSIGNED,
		money DECIMAL(30,4) COMMENT 'in euros', f FLOAT, d DOUBLE, fixed DOUBLE(8,2), bits BIT(64), y YEAR, day DATE, wall DATETIME(3), instant TIMESTAMP(6) NULL, span TIME(2),
		name VARCHAR(20), exact VARCHAR(20) COLLATE utf8mb4_bin, latin CHAR(5) CHARACTER SET latin1, essay TEXT, padded BINARY(3), bytes BLOB,
		size ENUM('s', 'it''s', 'a\\b,c'), tags SET('x', 'y', 'z'), mood ENUM('🙂', '🙁'), doc JSON, place POINT, ` + "`odd ``name?`" + ` INT)`,
	`INSERT INTO kinds VALUES
		(1, -128, 65535, -8388608, 18446744073709551615, 12345678901234567890.0001, 1.2345678, 1e300, 1.5, 18446744073709551615, 2155, '2024-02-29', '9999-12-31 23:59:59.999',
			'2024-10-27 00:30:00.000001', '-838:59:59', 'Zoë 🙂', 'Ab', 'é€', 'long', 'a', x'00ff', 'it''s', 'x,z', '🙁', '{"a": [1, 9007199254740993]}', POINT(1, 2), 7),
		(2, 0, 0, 0, 9007199254740993, 12345678901234567890.0002, 0.1, 0.1, 0, 0, 0, '0000-00-00', '2020-00-15 01:02:03', 0, '-00:00:00.5', 'ZOE ', 'ab', 'e', '', '', '', 'a\\b,c', '', '🙂', 'null', NULL, 0),
		(3, 1, 1, 1, 9007199254740992, -0.5, 3, -2, 3, 5, 1999, '2021-02-30', '2024-01-01', '2024-10-27 01:30:00', '12:00:00', '7 up', 'AB', 'E', 'x', 'abc', 'a', 's', 'y', NULL, '"s"', NULL, 1)`,
	"INSERT INTO kinds (id) VALUES (4)",
	"CREATE TABLE Customers (id INT PRIMARY KEY, name VARCHAR(20), secret TEXT)", "INSERT INTO Customers VALUES (1, 'Ann', 'a'), (2, 'Bo', 'b'), (3, 'Cy', 'c')",
	"CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, amount DECIMAL(8,2))", "INSERT INTO orders VALUES (10, 1, 5.25), (11, 2, 7.00), (12, 1, 1.10)",
	"UPDATE Customers SET name = 'Anna' WHERE id = 1",
	"CREATE TABLE digits (n INT)", "INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
	"CREATE VIEW endless AS SELECT a.n FROM digits a, digits b, digits c, digits d, digits e, digits f, digits g, digits h, digits i, digits j, digits k",
	"CREATE VIEW silent AS SELECT SUM(n) AS n FROM endless",
	// Defaults that would change a careless client's answers.
	"SET GLOBAL time_zone = '+09:00', GLOBAL sql_select_limit = 1, GLOBAL sql_mode = 'ANSI_QUOTES,PAD_CHAR_TO_FULL_LENGTH,NO_ZERO_DATE'",
	"SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON",
}

func TestLiveDatabase(t *testing.T) {
	t.Setenv("MYSQL_PWD", livePassword)
	for _, version := range []mysqltest.Version{mysqltest.MySQL84, mysqltest.MySQL57, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			s := liveShop{Server: mysqltest.Start(t, version)}
			s.Exec(t, liveSetup...)
			s.engine = s.open(t, engine.Options{})
			t.Run("values and types are the server's", s.valuesAndTypes)
			t.Run("filters give the server's rows", s.filtersAgree)
			t.Run("only needed columns and rows are asked for", s.statementsSent)
			t.Run("timestamps follow the session's zone", s.zones)
			t.Run("changes join with a report and today's rows", s.join)
			t.Run("a join fetches only the rows of its keys", s.joinKeys)
			t.Run("a logged schema gives way to a live one of its name", s.sameName)
			t.Run("abandoned queries stop on the server", s.abandon)
			t.Run("refusals say what to do", s.refusals)
			t.Run("a lost connection is an error", s.lostConnection)
		})
	}
}

type liveShop struct {
	*mysqltest.Server
	engine *engine.Engine
}

func (s liveShop) address(database string) string {
	return fmt.Sprintf("today=mysql://reader@127.0.0.1:%d/%s", s.Port, database)
}

func (s liveShop) open(t *testing.T, options engine.Options) *engine.Engine {
	options.Sources, options.Attach = []string{s.LogDir}, append(options.Attach, s.address("shop"))
	return openAttached(t, options)
}

// agree runs a query on the server and on the attached database.
func (s liveShop) agree(t *testing.T, query string) {
	t.Helper()
	want := enginetest.Text(s.Rows(t, strings.ReplaceAll(query, "'today'", "'shop'")))
	enginetest.Expect(t, s.engine, strings.ReplaceAll(query, "FROM kinds", "FROM today.kinds"), want)
}

func (s liveShop) valuesAndTypes(t *testing.T) {
	// The client shows numbers as the server writes them; the Go driver would parse them.
	t.Setenv("MYSQL_PWD", "")
	shown, err := s.Client("mysql", "--batch", "--raw", "--skip-column-names", "shop", "-e",
		"SET time_zone = '+00:00', sql_mode = '', sql_select_limit = 9; SELECT * FROM kinds ORDER BY id").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, shown)
	}
	enginetest.Expect(t, s.engine, "SELECT * FROM today.kinds ORDER BY id", strings.ReplaceAll(strings.TrimSuffix(string(shown), "\n"), "\t", " | "))
	s.agree(t, "SELECT COUNT(*) FROM kinds")
	s.agree(t, "SELECT id, CAST(f * 10000000 AS SIGNED) FROM kinds ORDER BY id")
	s.agree(t, `SELECT column_name, data_type, collation_name, column_comment FROM information_schema.columns WHERE table_schema = 'today'
		AND table_name = 'kinds' AND column_name NOT IN ('mood', 'place', 'doc') ORDER BY ordinal_position`)
	enginetest.Expect(t, s.engine, "SHOW TABLES FROM today LIKE 'C%s'", "Customers")
}

func (s liveShop) filtersAgree(t *testing.T) {
	for _, filter := range []string{
		"id > 1", "2 >= id", "id <> 2", "id = 1.5", "id < 2.5", "id = '2'", "id IN (1, 3, NULL)", "id NOT IN (1, 3)", "id BETWEEN 2 AND 3", "tiny < 1000", "small > -1",
		"huge = 9007199254740993", "huge > 9223372036854775808", "huge IN (18446744073709551615, 9007199254740992)",
		"money = 12345678901234567890.0001", "money IN (12345678901234567890.0002, -0.5)", "money < 0", "f = 0.1", "f > 0.1", "d = 0.1", "fixed = 1.5", "bits = 5", "y = 1999",
		"day < '2022-01-01'", "day = '2024-02-29'", "day > '2024-02-28 12:00:00'", "day <> '2024-02-29'", "day IS NULL", "day IN ('2024-02-29', '2000-01-01')", "DATE(wall) = '2024-01-01'", "CAST(money AS SIGNED) = -1", "name COLLATE utf8mb4_bin <> 'zoe'", "BINARY name <> 'zoe'", "wall >= '2024-01-01'", "wall < '2020-01-01'",
		"instant = '2024-10-27 01:30:00'", "instant < '2024-10-27 01:30:00'", "instant <> '2024-10-27 01:30:00'", "instant < '2100-01-01'", "span < '00:00:00'",
		"name = 'zoe'", "name > 'a'", "name = 7", "name = 'zoë 🙂'", "name IN ('ZOE', '7 UP')", "name <> 'zoe' COLLATE utf8mb4_bin", "name LIKE 'z%'", "name = \"x' OR '1' = '1\"",
		"exact = 'ab'", "exact = 'ab' COLLATE utf8mb4_general_ci", "latin = 'e'", "latin = 'é€'", "essay = ''", "padded = 'a'", "padded = x'610000'", "bytes = x'00ff'",
		"size = 'S'", "size > 'j'", "size = 2", "size = '2'", "size <> 's'", "size IN ('s', 'it''s')", "tags = 'x,z'", "doc IS NOT NULL",
		"NOT (id = 1 OR tiny = 0)", "NOT (id > 1 AND LENGTH(name) = 4)", "id = 1 OR LENGTH(name) = 4", "NOT (tiny IS NULL)", "tiny <=> NULL", "(id = 1 AND tiny < 0) OR name IS NULL",
		"EXISTS (SELECT 1 FROM kinds k WHERE k.id = 4 AND kinds.id = 2)", "id IN (SELECT tiny FROM kinds WHERE id = 3)",
	} {
		s.agree(t, "SELECT id FROM kinds WHERE "+filter+" ORDER BY id")
	}
	s.agree(t, "SELECT a.id, b.id FROM kinds a LEFT JOIN (SELECT * FROM kinds) b ON a.id = b.id AND b.tiny = 0 AND a.id > 1 WHERE b.id IS NULL OR a.id = 2 ORDER BY 1")
	enginetest.Expect(t, s.engine, "SELECT id FROM today.kinds WHERE latin = '🙂'", "")
	session := s.engine.Session()
	defer session.Close()
	enginetest.Query(t, session, "PREPARE named FROM 'SELECT name FROM today.customers WHERE id = ?'")
	for id, want := range []string{"", "Anna", "Bo"} {
		enginetest.Query(t, session, fmt.Sprint("SET @id = ", id))
		enginetest.Expect(t, session, "EXECUTE named USING @id", want)
	}
	plan := enginetest.Text(enginetest.Query(t, s.engine, "EXPLAIN SELECT name FROM today.customers WHERE id = 2").Rows)
	if !strings.Contains(plan, "sent: `id` = ?") {
		t.Errorf("EXPLAIN gave\n%s", plan)
	}
}

// statementsSent reads what was prepared from the server's own log.
func (s liveShop) statementsSent(t *testing.T) {
	for _, c := range []struct{ query, sent string }{
		{"SELECT name FROM today.customers WHERE id = 2", "SELECT `id`, `name` FROM `Customers` WHERE `id` = ?"},
		{"SELECT 1 FROM today.orders WHERE id >= 5 + 6 AND NOT (customer_id = 1.5)", "SELECT `id`, `customer_id` FROM `orders` WHERE `id` >= ? AND (`customer_id` <= ? OR `customer_id` >= ?)"},
		{"SELECT 1 FROM today.kinds WHERE wall > NOW() - INTERVAL 1 DAY", "SELECT `wall` FROM `kinds` WHERE `wall` > CAST(? AS DATETIME(6))"},
		{"SELECT COUNT(*) FROM today.customers", "SELECT 1 FROM `Customers`"},
		{"SELECT id FROM today.customers c WHERE c.id IN (1, 2) AND LENGTH(name) > 1 AND name <> 'bo'", "SELECT `id`, `name` FROM `Customers` WHERE `id` IN (?, ?) AND (`name` < ? OR `name` > ?)"},
		{"SELECT n.name FROM changes c LEFT JOIN today.customers n ON n.id = c.row_after->>'$.id' AND n.name = 'bo'", "SELECT `id`, `name` FROM `Customers` WHERE `name` = ?"},
		{"SELECT 1 FROM files WHERE size IN (SELECT id FROM today.orders WHERE amount > 5.2)", "SELECT `id`, `amount` FROM `orders` WHERE `amount` > CAST(? AS DECIMAL(65,2))"},
		{"SELECT 1 FROM today.kinds WHERE instant > '2024-01-01' OR day = '2024-02-29'", "SELECT `day`, `instant` FROM `kinds` WHERE (`instant` > CAST(? AS DATETIME(6)) OR `day` = CAST(? AS DATETIME(6)))"},
		{"SELECT 1 FROM today.kinds WHERE size = 's' AND bytes = x'61'", "SELECT `bytes`, CAST(`size` AS UNSIGNED) FROM `kinds` WHERE `size` = ? AND `bytes` = UNHEX(?)"},
	} {
		s.Exec(t, "TRUNCATE mysql.general_log")
		enginetest.Query(t, s.engine, c.query)
		sent := s.Rows(t, "SELECT argument FROM mysql.general_log WHERE command_type = 'Prepare' AND argument LIKE '%FROM `%'")
		if len(sent) != 1 || sent[0][0] != c.sent+" LIMIT ?" {
			t.Errorf("%s\nsent %q\nwant %s", c.query, sent, c.sent)
		}
	}
}

// zones uses the hour that Paris lives through twice: rows 1 and 3 are an hour apart.
func (s liveShop) zones(t *testing.T) {
	e := s.open(t, engine.Options{TimeZone: "Europe/Paris"})
	enginetest.Expect(t, e, "SELECT instant, wall FROM today.kinds WHERE id <= 3 ORDER BY id",
		"2024-10-27 02:30:00.000001 | 9999-12-31 23:59:59.999\n0000-00-00 00:00:00.000000 | 2020-00-15 01:02:03.000\n2024-10-27 02:30:00.000000 | 2024-01-01 00:00:00.000")
	enginetest.Expect(t, e, "SELECT id FROM today.kinds WHERE instant BETWEEN '2024-10-27 02:15:00' AND '2024-10-27 02:45:00' ORDER BY id", "1\n3")
	enginetest.Expect(t, s.open(t, engine.Options{TimeZone: "-05:00"}), "SELECT id FROM today.kinds WHERE instant = '2024-10-26 20:30:00'", "3")
}

func (s liveShop) join(t *testing.T) {
	e := s.open(t, engine.Options{Attach: []string{writeReport(t, "paid.csv", "order_id,amount\n10,5.25\n11,7.50\n12,1.1\n")}})
	enginetest.Expect(t, e, `SELECT n.name, COUNT(*), SUM(p.amount), SUM(p.amount <> c.row_after->>'$.amount') FROM changes c
		JOIN paid p ON p.order_id = c.row_after->>'$.id'
		JOIN today.customers n ON n.id = c.row_after->>'$.customer_id'
		WHERE c.table_name = 'orders' GROUP BY 1 ORDER BY 1`, "Anna | 2 | 6.35 | 0\nBo | 1 | 7.50 | 1")
	enginetest.Expect(t, e, "SELECT c.old_name FROM shop.Customers c JOIN today.customers n ON n.name = c.new_name WHERE c.type = 'UPDATE'", "Ann")
}

func (s liveShop) joinKeys(t *testing.T) {
	s.Exec(t, "SET sql_log_bin = 0", "CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(20), KEY (name))",
		"INSERT INTO people SELECT id, CONCAT('p', id) FROM (SELECT a.n * 1000 + b.n * 100 + c.n * 10 + d.n AS id FROM digits a, digits b, digits c, digits d) x",
		"INSERT INTO people VALUES (-1, 'ANNA')", "SET sql_log_bin = 1")
	bytesSent := func() int {
		n, err := strconv.Atoi(s.Rows(t, "SHOW GLOBAL STATUS LIKE 'Bytes_sent'")[0][1])
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	for query, want := range map[string]string{
		"SELECT p.name FROM shop.orders o JOIN today.people p ON p.id = o.new_customer_id ORDER BY 1":                "p1\np1\np2",
		"SELECT p.name FROM today.people p JOIN shop.orders o ON p.id = o.new_id ORDER BY 1":                         "p10\np11\np12",
		"SELECT p.id FROM shop.Customers c LEFT JOIN today.people p ON p.name = c.new_name WHERE c.type = 'UPDATE'":  "-1",
		"SELECT p.name FROM changes c JOIN today.people p ON p.id = c.row_after->>'$.id' WHERE c.type = 'UPDATE'":    "p1",
		"SELECT name FROM today.people WHERE id IN (SELECT new_id FROM shop.orders WHERE new_amount > 5) ORDER BY 1": "p10\np11",
	} {
		before := bytesSent()
		enginetest.Expect(t, s.engine, query, want)
		// The table takes over 150,000 bytes.
		if sent := bytesSent() - before; sent > 30_000 {
			t.Errorf("%s: the server sent %d bytes", query, sent)
		}
	}
}

func (s liveShop) sameName(t *testing.T) {
	e := s.open(t, engine.Options{Attach: []string{strings.Replace(s.address("shop"), "today=", "shop=", 1)}})
	enginetest.Expect(t, e, "SELECT l.old_name, n.name FROM shop_log.Customers l JOIN shop.Customers n ON n.id = l.old_id", "Ann | Anna")
	enginetest.Expect(t, e, "SELECT schema_name FROM information_schema.schemata WHERE schema_name LIKE 'shop%' ORDER BY 1", "shop\nshop_log")
}

func (s liveShop) abandon(t *testing.T) {
	enginetest.Expect(t, s.engine, "SELECT 1 FROM today.endless LIMIT 2", "1\n1")
	running := func() bool {
		return s.Rows(t, "SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'reader' AND info LIKE '%LIMIT%'")[0][0] != "0"
	}
	await := func(want bool) {
		for deadline := time.Now().Add(10 * time.Second); running() != want; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("a query running on the server: got %t", !want)
			}
		}
	}
	await(false)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := enginetest.Try(ctx, s.engine, "SELECT n FROM today.silent")
		failed <- err
	}()
	await(true)
	cancel()
	if <-failed == nil {
		t.Error("a cancelled query succeeded")
	}
	await(false)
	enginetest.Expect(t, s.engine, "SELECT COUNT(*) FROM today.digits", "10")
}

func (s liveShop) refusals(t *testing.T) {
	for _, statement := range []string{"DELETE FROM today.digits", "INSERT INTO today.digits VALUES (1)", "DROP TABLE today.digits", "SELECT * FROM today.missing"} {
		if _, err := enginetest.Try(t.Context(), s.engine, statement); err == nil {
			t.Errorf("%s succeeded", statement)
		}
	}
	wantAttachRefused(t, "GRANT SELECT ON `closed`.* TO `reader`", s.address("closed"))
	wantAttachRefused(t, `"today" is taken`, s.address("shop"), s.address("shop"))
	t.Setenv("MYSQL_PWD", "s3cret but wrong")
	wantAttachRefused(t, "MYSQL_PWD", s.address("shop"))
}

func (s liveShop) lostConnection(t *testing.T) {
	rows, err := s.engine.Query(t.Context(), "SELECT n FROM today.endless")
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	defer rows.Close()
	for s.Kill(); rows.Next(); {
	}
	if err := rows.Err(); err == nil || !strings.Contains(err.Error(), "hung up") {
		t.Errorf("got %v", err)
	}
}
