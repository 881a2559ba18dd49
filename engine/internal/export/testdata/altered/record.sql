-- Tables whose names, columns and partitioning differ between two logs, on MySQL 8.4:
--
--   go run ./cmd/record 8.4.2 record.sql . --binlog-row-metadata=FULL > answers.tsv
--
-- Rows are only inserted, so the answers, which are the tables at the end, are also their changes' new_ values.
SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '';
CREATE DATABASE `My-DB`;
USE `My-DB`;
CREATE TABLE Acct (
  id BIGINT PRIMARY KEY, n INT UNSIGNED, money DECIMAL(20,2), price INT, ratio FLOAT, day DATE, at DATETIME(6), stamp TIMESTAMP(6) NULL,
  code INT, doc JSON, raw VARBINARY(8), gone INT
);
CREATE TABLE acct (id INT PRIMARY KEY);
CREATE TABLE `заказы 1` (id INT PRIMARY KEY, doc JSON)
  PARTITION BY LIST (id) (PARTITION `Север` VALUES IN (1, 3), PARTITION `größe` VALUES IN (2, 4));
CREATE TABLE later (id INT PRIMARY KEY);
INSERT INTO Acct VALUES
  (1, 4294967295, -123456789012345678.90, -7, 0.5, '1969-12-31', '1000-01-01 00:00:00.000001', '2026-03-01 10:00:00.5', 42, '{"a": ["é"]}', 0x00FF, 1),
  (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO acct VALUES (1);
INSERT INTO `заказы 1` VALUES (1, '[1]'), (2, NULL);
INSERT INTO later VALUES (1);
FLUSH BINARY LOGS;

ALTER TABLE Acct MODIFY n BIGINT UNSIGNED, MODIFY money DECIMAL(22,4), MODIFY price DECIMAL(12,2), MODIFY ratio DOUBLE,
  MODIFY day DATETIME(6), MODIFY code VARCHAR(9), DROP gone, ADD added TEXT;
ALTER TABLE later PARTITION BY HASH (id) PARTITIONS 2;
INSERT INTO Acct VALUES
  (9007199254740993, 18446744073709551615, 0.0001, 0.25, 0.1, '2026-03-02 01:02:03', '9999-12-31 23:59:59.999999', NULL, 'x', 'null', '', 'new');
INSERT INTO `заказы 1` VALUES (3, '{}');
INSERT INTO later VALUES (2), (3);

SELECT 'Acct' AS answer;
SELECT id, n, money, price, ratio, day, at, stamp, code, doc, CONCAT('0x', HEX(raw)), added FROM Acct ORDER BY id;
SELECT 'acct' AS answer;
SELECT * FROM acct ORDER BY id;
SELECT 'заказы 1' AS answer;
SELECT * FROM `заказы 1` ORDER BY id;
SELECT 'later' AS answer;
SELECT * FROM later ORDER BY id;
