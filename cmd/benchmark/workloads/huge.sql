-- One transaction, of one statement, of over 2 GB: 12,000,000 inserts.
CREATE DATABASE shop;
USE shop;
CREATE TABLE orders (id BIGINT PRIMARY KEY, customer_id INT, status TINYINT, amount DECIMAL(12,2), placed_at DATETIME, note VARCHAR(250))
  ENGINE = BLACKHOLE;
SET sql_log_bin = 0;
CREATE TABLE seq (n INT PRIMARY KEY);
INSERT INTO seq WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 999) SELECT n FROM s;
SET sql_log_bin = 1;
INSERT INTO orders
  SELECT id, CRC32(id) % 200000, 1 + id % 3, (CRC32(-id) % 100000) / 100, '2026-01-01' + INTERVAL id SECOND, REPEAT(MD5(id), 5)
  FROM (SELECT a.n * 1000000 + b.n * 1000 + c.n AS id FROM seq a, seq b, seq c WHERE a.n < 12) AS batch;
