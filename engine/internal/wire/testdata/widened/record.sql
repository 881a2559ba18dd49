-- A table that gains a column in the second log, and has no changes in the third.
CREATE DATABASE d;
CREATE TABLE d.t (a INT PRIMARY KEY);
INSERT INTO d.t VALUES (1);
FLUSH BINARY LOGS;
ALTER TABLE d.t ADD b INT;
INSERT INTO d.t VALUES (2, 2);
FLUSH BINARY LOGS;
