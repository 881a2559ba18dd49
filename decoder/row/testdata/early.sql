-- go run ./cmd/record 8.0.19 early.sql early
CREATE DATABASE d;
CREATE TABLE d.t (y YEAR, a INT UNSIGNED, b INT);
INSERT INTO d.t VALUES (2000, 4000000000, -1);
