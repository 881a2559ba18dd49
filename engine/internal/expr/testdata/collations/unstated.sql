-- Recorded on MySQL 5.7.20 with --binlog-format=ROW. The logs do not give the database's character set.
SET sql_log_bin = 0;
CREATE DATABASE t;
SET sql_log_bin = 1;
CREATE TABLE t.words (mixed VARCHAR(9), plain VARCHAR(9) PRIMARY KEY, known VARCHAR(9) COLLATE latin1_swedish_ci);
INSERT INTO t.words VALUES ('a', 'a', 'a'), ('A', 'b', 'A'), ('B', 'c', 'B');
