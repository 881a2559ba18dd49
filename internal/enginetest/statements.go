package enginetest

// SmallTable follows CREATE or CREATE TEMPORARY, and makes the table t that tests of syntax read.
const SmallTable = ` TABLE t AS SELECT * FROM (VALUES ROW(1, 10, 'a'), ROW(2, 20, 'B'), ROW(3, 20, 'c'), ROW(4, NULL, NULL)) v (id, k, s)`

// StatementRecording returns the Recording of a package's testdata, for statements that read SmallTable or the logs of
// the employees example. In place of those logs, MySQL gets a table with a row for each change, in the partition that
// the log names for it.
func StatementRecording(employees string, record bool) Recording {
	return Recording{
		Files: "testdata/*.txt", Logs: employees, Record: record, Database: "binlog",
		Setup: []string{"CREATE TEMPORARY" + SmallTable},
		Script: "CREATE DATABASE `binlog`; USE `binlog`; CREATE" + SmallTable + `; CREATE INDEX by_id ON t (id);
			CREATE DATABASE hr; CREATE TABLE hr.employees (new_id INT, new_store_id INT) PARTITION BY RANGE (new_store_id)
				(PARTITION p0 VALUES LESS THAN (6), PARTITION p1 VALUES LESS THAN (11), PARTITION p2 VALUES LESS THAN (16));
			INSERT INTO hr.employees VALUES (1, 2), (3, 7), (4, 12), (4, 8);`,
	}
}
