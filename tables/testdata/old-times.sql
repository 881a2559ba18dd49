-- MariaDB's old temporal format, whose sizes only the definition in the first file gives.
CREATE DATABASE d;
USE d;
CREATE TABLE old (at DATETIME(3));
CREATE TABLE plain (id INT);
FLUSH BINARY LOGS;
INSERT INTO old VALUES ('2026-01-02 03:04:05.678'), (NULL);
INSERT INTO plain VALUES (1);
