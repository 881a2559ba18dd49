-- Writes in statement format and a DDL that fails half-way, on MySQL 5.7. Each case has a log of its own.
CREATE DATABASE d;
USE d;
CREATE TABLE clean (id INT);
CREATE TABLE audit (id INT);
CREATE TABLE orders (id INT);
CREATE TABLE parent (id INT PRIMARY KEY);
CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
CREATE TABLE dropped (id INT);
CREATE TABLE mysql.rds_heartbeat2 (id INT PRIMARY KEY, value BIGINT);
DELIMITER //
CREATE FUNCTION nextval() RETURNS INT DETERMINISTIC BEGIN INSERT INTO audit VALUES (1); RETURN 1; END//
CREATE PROCEDURE drop_both() BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; DROP TABLE dropped, parent; END//
DELIMITER ;
INSERT INTO clean VALUES (1);
SET binlog_format = STATEMENT;
-- 2: what Amazon RDS runs every few minutes.
FLUSH BINARY LOGS;
INSERT INTO mysql.rds_heartbeat2(id, value) values (1,1767268800000) ON DUPLICATE KEY UPDATE value = 1767268800000;
-- 3: only built-in functions.
FLUSH BINARY LOGS;
INSERT INTO orders (id) VALUES (COALESCE(LENGTH('nextval()'), 0));
-- 4: a stored function that writes to audit.
FLUSH BINARY LOGS;
INSERT INTO orders (id) VALUES (nextval());
-- 5
FLUSH BINARY LOGS;
DELETE FROM parent;
-- 6
FLUSH BINARY LOGS;
CREATE TABLE copied SELECT * FROM clean;
-- 7: the foreign key saves parent, with error 1217.
FLUSH BINARY LOGS;
CALL drop_both();
