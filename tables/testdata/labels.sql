-- The second log has rows from before and after a MODIFY, and from after one that is not logged.
CREATE DATABASE s;
USE s;
CREATE TABLE t (id INT, status ENUM('new','paid'), flag ENUM('0','1'), tags SET('','a'), PRIMARY KEY (id, status));
CREATE TABLE stale (e ENUM('a'));
FLUSH LOGS;
INSERT INTO t VALUES (1, 'paid', '0', 3);
ALTER TABLE t MODIFY status ENUM('new','paid','void'), MODIFY flag ENUM('0','1') COMMENT 'x';
INSERT INTO t VALUES (2, 'paid', '1', 2);
SET sql_log_bin = 0;
ALTER TABLE stale MODIFY e ENUM('a','b');
SET sql_log_bin = 1;
INSERT INTO stale VALUES ('b');
SHOW CREATE TABLE t;
SELECT * FROM t;
