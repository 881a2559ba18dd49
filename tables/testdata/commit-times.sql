-- Statements with a timestamp of their own, as a replica runs them. The first has no original commit time, as from a 5.7 source.
CREATE DATABASE d;
CREATE TABLE d.t (id INT);
SET original_commit_timestamp = 0, timestamp = 1600000001;
INSERT INTO d.t VALUES (1);
SET original_commit_timestamp = 1600000002500000, timestamp = 1600000002;
INSERT INTO d.t VALUES (2);
SET timestamp = DEFAULT;
SELECT UTC_TIMESTAMP(6);
