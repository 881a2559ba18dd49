-- A small log with one event of most kinds, for the tests that damage it.
CREATE DATABASE d;
USE d;
CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), j JSON) PARTITION BY HASH (id) PARTITIONS 2;
SET binlog_rows_query_log_events = ON;
INSERT INTO t VALUES (1, 'one', '{"a": [1]}'), (2, NULL, NULL);
SET binlog_rows_query_log_events = OFF, binlog_transaction_compression = ON;
UPDATE t SET id = 4, name = REPEAT('x', 9) WHERE id = 1;
SET binlog_transaction_compression = OFF, gtid_next = 'aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee:my_tag:4611686018427387905';
DELETE FROM t WHERE id = 2;
SET gtid_next = AUTOMATIC;
