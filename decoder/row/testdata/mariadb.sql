-- go run ./cmd/record mariadb mariadb.sql mariadb --binlog-row-metadata=FULL --log-bin-compress > mariadb.txt
-- Each SELECT prints the row that the statement before it logged.
CREATE DATABASE d;
USE d;
CREATE TABLE t (n INT UNSIGNED, short VARCHAR(200) COMPRESSED CHARSET latin1, body TEXT COMPRESSED CHARSET utf8mb4, pad TEXT);
INSERT INTO t VALUES (4000000000, 'é', REPEAT('für ', 40), REPEAT('p', 300));
SELECT * FROM t;
UPDATE t SET short = REPEAT('é', 150), pad = '';
SELECT * FROM t;
