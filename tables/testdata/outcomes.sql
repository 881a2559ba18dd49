-- Rows that are logged and never take effect, or take effect later.
-- The last SELECT of t shows the ids that a server keeps: 1, 3, 6, 7, 9, 11.
CREATE DATABASE d;
USE d;
CREATE TABLE t (id INT PRIMARY KEY) ENGINE = InnoDB;
CREATE TABLE plain (id INT) ENGINE = MyISAM;

-- After a write that cannot be undone, the server leaves undone rows in the log.
BEGIN;
INSERT INTO t VALUES (1);
SAVEPOINT `a ``b`;
INSERT INTO t VALUES (2);
SAVEPOINT inner_one;
INSERT INTO plain VALUES (100);
INSERT INTO t VALUES (20);
ROLLBACK TO inner_one;
INSERT INTO t VALUES (21);
ROLLBACK TO `A ``B`;
INSERT INTO t VALUES (3);
COMMIT;

-- So does a temporary table. UUID() has the insert logged as a row.
SET binlog_format = MIXED;
BEGIN;
CREATE TEMPORARY TABLE scratch (id INT);
INSERT INTO t VALUES (4 + 0 * LENGTH(UUID()));
ROLLBACK;
DROP TEMPORARY TABLE scratch;
SET binlog_format = ROW;

XA START 'rolled', 'back', 7;
INSERT INTO t VALUES (5);
XA END 'rolled', 'back', 7;
XA PREPARE 'rolled', 'back', 7;
XA ROLLBACK 'rolled', 'back', 7;

XA START 'one phase';
INSERT INTO t VALUES (6);
XA END 'one phase';
XA COMMIT 'one phase' ONE PHASE;

-- An id can be used again, and its outcome can be in a later file.
XA START 'rolled', 'back', 7;
INSERT INTO t VALUES (7);
XA END 'rolled', 'back', 7;
XA PREPARE 'rolled', 'back', 7;
connect;
FLUSH BINARY LOGS;
INSERT INTO d.t VALUES (9);
XA COMMIT 'rolled', 'back', 7;

XA START 'waiting';
INSERT INTO d.t VALUES (10);
XA END 'waiting';
XA PREPARE 'waiting';
connect;
INSERT INTO d.t VALUES (11);
SELECT GROUP_CONCAT(id ORDER BY id) FROM d.t;
