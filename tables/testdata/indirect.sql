-- Writes whose effect is not where their text says, on a MariaDB that ignores the case of names and logs ALTER in two phases.
-- The last SELECT shows what the server keeps: (2, 111, 222) in swapped, and 3, 6 in saved.
CREATE DATABASE d;
USE d;
DROP TABLE IF EXISTS swapped;
CREATE TABLE swapped (id INT PRIMARY KEY, a INT, b INT);
ALTER TABLE swapped CHANGE a b INT, CHANGE b a INT;
INSERT INTO swapped (id, a, b) VALUES (2, 111, 222);

CREATE TABLE saved (id INT);
CREATE TABLE plain (id INT) ENGINE = MyISAM;
BEGIN;
INSERT INTO saved VALUES (3);
SAVEPOINT é;
INSERT INTO saved VALUES (4);
INSERT INTO plain VALUES (5);
ROLLBACK TO E;
INSERT INTO saved VALUES (6);
COMMIT;

CREATE TABLE Orders (id INT);
CREATE TABLE parts (id INT) PARTITION BY HASH (id) PARTITIONS 1;
CREATE TABLE spare (id INT);
CREATE TABLE audit (id INT);
INSERT INTO Orders VALUES (1);
INSERT INTO parts VALUES (1);
INSERT INTO audit VALUES (1);
TRUNCATE Orders;
ALTER TABLE parts EXCHANGE PARTITION p0 WITH TABLE spare;
CREATE TRIGGER audited AFTER INSERT ON spare FOR EACH ROW INSERT INTO audit VALUES (NEW.id);
CREATE VIEW seen AS SELECT * FROM audit;

SET binlog_format = STATEMENT;
FLUSH BINARY LOGS;
INSERT INTO spare VALUES (2);
FLUSH BINARY LOGS;
INSERT INTO seen VALUES (3);
SELECT id, a, b, (SELECT GROUP_CONCAT(id) FROM saved) FROM swapped;
