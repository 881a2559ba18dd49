-- go run ./cmd/record 8.4.2 mysql.sql mysql --binlog-row-metadata=FULL > mysql.txt
-- Each SELECT prints the row that the statement before it logged.
CREATE DATABASE d;
USE d;
SET time_zone = '+00:00';
CREATE TABLE t (
  id BIGINT UNSIGNED, y YEAR, n MEDIUMINT, amount DECIMAL(20,4), ratio DOUBLE, day DATE, clock TIME(3), at DATETIME(6),
  stamp TIMESTAMP(2), status ENUM('new', 'payé') CHARSET latin1, tags SET('a', 'b', 'c'), code CHAR(100),
  note VARCHAR(20) CHARSET sjis, body TEXT CHARSET utf16, doc JSON, PRIMARY KEY (code(4), id)
) PARTITION BY HASH (id) PARTITIONS 4;
INSERT INTO t VALUES (18446744073709551615, 2024, -8388608, -1234567890123.45, 1.5e-20, '2024-02-29', '-100:00:00.25',
  '2024-02-29 23:59:59.000001', '2038-01-19 03:14:07.99', 'payé', 'a,c', 'für', '日本語', '😀',
  JSON_OBJECT('a', JSON_ARRAY(1, 2.0, 1.10, 'x', NULL), 'when', DATE '2020-01-02', 'pad', REPEAT('p', 60)));
SELECT * FROM t;
UPDATE t SET id = 2, n = NULL, note = NULL;
SELECT * FROM t;
SET binlog_row_value_options = PARTIAL_JSON;
UPDATE t SET doc = JSON_REMOVE(JSON_SET(doc, '$.a[9]', TRUE, '$."b c"', 70000, '$.a[3]', 'longer'), '$.when');
SELECT * FROM t;
DELETE FROM t;
