-- A week of a small shop, from Monday 2026-03-02, on MySQL 8.4 with its default logging:
--
--   LD_PRELOAD=libfaketimeMT.so.1 FAKETIME_TIMESTAMP_FILE=audit/clock.CSV FAKETIME_FMT=%s FAKETIME_NO_CACHE=1 \
--     FAKETIME_DONT_FAKE_MONOTONIC=1 TZ=UTC go run ./cmd/record 8.4.2 examples/shop/record.sql examples/shop \
--     --binlog-ignore-db=audit --performance-schema=ON --secure-file-priv= > examples/shop/answers.tsv
--
--   orders     a partition a day, one added and one dropped each night; late refunds; redated orders move
--   shipments  a partition a depot, most in central; rerouted ones move
--   stock      eight HASH partitions and one best seller
--   customers  not partitioned
--
-- On Friday, connection 52 deletes order 600. On Sunday, connection 77 forgets a WHERE.
-- friday.sql is a dump from the start of Friday. No session can set a commit time, so the
-- server's clock is libfaketime's, which reads it from the file of the table audit.clock.
--
-- Triggers copy each change into the database audit, which is not logged. From that copy the
-- server prints the answers to ../recipes, and writes payments.csv.
SET time_zone = '+00:00';
SET sql_log_bin = 0;
CREATE DATABASE audit;
CREATE TABLE audit.unset (seconds DECIMAL(13,3) NOT NULL) ENGINE = CSV SELECT UNIX_TIMESTAMP('2026-03-02') AS seconds;
RENAME TABLE audit.unset TO audit.clock; -- An empty file would end the server.
RESET BINARY LOGS AND GTIDS;
CREATE TABLE audit.writes (
  n SERIAL, at DATETIME DEFAULT CURRENT_TIMESTAMP, transaction_id VARCHAR(40), thread_id INT, query TEXT,
  table_name VARCHAR(20), type CHAR(6), id INT, source VARCHAR(20), part VARCHAR(20), placed_on DATE,
  old_status VARCHAR(10), new_status VARCHAR(10), old_amount DECIMAL(10,2), new_amount DECIMAL(10,2));
CREATE TABLE audit.parts (table_name VARCHAR(20), part VARCHAR(20), PRIMARY KEY (table_name, part));
CREATE TABLE audit.starts (n SERIAL, file VARCHAR(20), position INT);
CREATE TABLE audit.numbers (n INT PRIMARY KEY);
INSERT INTO audit.numbers WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 200) SELECT n FROM s;

DELIMITER //
-- The next transaction is that of a connection, begins at a time, and commits some seconds later.
CREATE PROCEDURE audit.next(thread INT, at DATETIME, seconds INT)
BEGIN
  SET sql_log_bin = 0;
  SELECT local->>'$.binary_log_file', local->>'$.binary_log_position' INTO @file, @position FROM performance_schema.log_status;
  INSERT INTO starts (file, position) VALUES (@file, @position);
  UPDATE clock SET clock.seconds = UNIX_TIMESTAMP(at) + seconds + 0.005;
  SET sql_log_bin = 1;
  SET @transaction = CONCAT(@file, ':', @position), @query = NULL, pseudo_thread_id = thread, timestamp = UNIX_TIMESTAMP(at);
  SET original_commit_timestamp = (UNIX_TIMESTAMP(at) + seconds) * 1000000 + 4000;
END//
CREATE PROCEDURE audit.note(name TEXT, kind TEXT, k INT, was TEXT, now TEXT)
  INSERT INTO writes (transaction_id, thread_id, query, table_name, type, id, source, part)
  VALUES (@transaction, CONNECTION_ID(), @query, name, kind, k, was, now)//
CREATE PROCEDURE audit.note_order(kind TEXT, k INT, was DATE, now DATE, s0 TEXT, s1 TEXT, a0 DECIMAL(10,2), a1 DECIMAL(10,2))
BEGIN
  CALL note('orders', kind, k, DATE_FORMAT(was, 'p%m%d'), DATE_FORMAT(now, 'p%m%d'));
  UPDATE writes SET placed_on = now, old_status = s0, new_status = s1, old_amount = a0, new_amount = a1 WHERE n = LAST_INSERT_ID();
END//
CREATE PROCEDURE audit.note_partitions()
BEGIN
  SET sql_log_bin = 0;
  INSERT IGNORE INTO parts SELECT table_name, partition_name FROM information_schema.partitions
    WHERE table_schema = 'shop' AND partition_name IS NOT NULL;
  SET sql_log_bin = 1;
END//
DELIMITER ;

CALL audit.next(8, '2026-03-02 00:00:00', 0);
CREATE DATABASE shop;
USE shop;
CALL audit.next(8, '2026-03-02 00:00:01', 0);
CREATE TABLE orders (
  id INT UNSIGNED NOT NULL,
  placed_on DATE NOT NULL,
  customer_id INT UNSIGNED NOT NULL,
  status ENUM('new', 'paid', 'refunded') NOT NULL,
  amount DECIMAL(10,2) NOT NULL,
  PRIMARY KEY (id, placed_on)
) PARTITION BY RANGE COLUMNS (placed_on) (
  PARTITION p0302 VALUES LESS THAN ('2026-03-03'),
  PARTITION p0303 VALUES LESS THAN ('2026-03-04'),
  PARTITION future VALUES LESS THAN (MAXVALUE));
CALL audit.next(8, '2026-03-02 00:00:02', 0);
CREATE TABLE shipments (order_id INT UNSIGNED NOT NULL, depot CHAR(1) NOT NULL, PRIMARY KEY (order_id, depot))
PARTITION BY LIST COLUMNS (depot) (
  PARTITION central VALUES IN ('C'), PARTITION north VALUES IN ('N'), PARTITION east VALUES IN ('E'),
  PARTITION south VALUES IN ('S'), PARTITION west VALUES IN ('W'));
CALL audit.next(8, '2026-03-02 00:00:03', 0);
CREATE TABLE stock (sku INT NOT NULL PRIMARY KEY, quantity INT NOT NULL) PARTITION BY HASH (sku) PARTITIONS 8;
CALL audit.next(8, '2026-03-02 00:00:04', 0);
CREATE TABLE customers (id INT UNSIGNED NOT NULL PRIMARY KEY, country CHAR(2) NOT NULL, points INT NOT NULL);
CALL audit.note_partitions();

SET sql_log_bin = 0;
CREATE FUNCTION audit.depot(code CHAR(1)) RETURNS TEXT DETERMINISTIC RETURN ELT(LOCATE(code, 'CNESW'), 'central', 'north', 'east', 'south', 'west');
CREATE FUNCTION audit.dice(seed TEXT, sides INT) RETURNS INT DETERMINISTIC RETURN CONV(LEFT(MD5(seed), 7), 16, 10) % sides;
CREATE TRIGGER oi AFTER INSERT ON orders FOR EACH ROW CALL audit.note_order('INSERT', NEW.id, NULL, NEW.placed_on, NULL, NEW.status, NULL, NEW.amount);
CREATE TRIGGER ou AFTER UPDATE ON orders FOR EACH ROW CALL audit.note_order('UPDATE', NEW.id, OLD.placed_on, NEW.placed_on, OLD.status, NEW.status, OLD.amount, NEW.amount);
CREATE TRIGGER od AFTER DELETE ON orders FOR EACH ROW CALL audit.note_order('DELETE', OLD.id, NULL, OLD.placed_on, OLD.status, NULL, OLD.amount, NULL);
CREATE TRIGGER hi AFTER INSERT ON shipments FOR EACH ROW CALL audit.note('shipments', 'INSERT', NEW.order_id, NULL, audit.depot(NEW.depot));
CREATE TRIGGER hu AFTER UPDATE ON shipments FOR EACH ROW CALL audit.note('shipments', 'UPDATE', NEW.order_id, audit.depot(OLD.depot), audit.depot(NEW.depot));
CREATE TRIGGER hd AFTER DELETE ON shipments FOR EACH ROW CALL audit.note('shipments', 'DELETE', OLD.order_id, NULL, audit.depot(OLD.depot));
CREATE TRIGGER si AFTER INSERT ON stock FOR EACH ROW CALL audit.note('stock', 'INSERT', NEW.sku, NULL, CONCAT('p', NEW.sku % 8));
CREATE TRIGGER su AFTER UPDATE ON stock FOR EACH ROW CALL audit.note('stock', 'UPDATE', NEW.sku, CONCAT('p', OLD.sku % 8), CONCAT('p', NEW.sku % 8));
CREATE TRIGGER ci AFTER INSERT ON customers FOR EACH ROW CALL audit.note('customers', 'INSERT', NEW.id, NULL, NULL);
CREATE TRIGGER cu AFTER UPDATE ON customers FOR EACH ROW CALL audit.note('customers', 'UPDATE', NEW.id, NULL, NULL);

DELIMITER //
-- Runs one statement as typed, and has the server log its text.
CREATE PROCEDURE by_hand(thread INT, at DATETIME, seconds INT, text TEXT)
BEGIN
  CALL audit.next(thread, at, seconds);
  SET @query = text, binlog_rows_query_log_events = ON;
  PREPARE typed FROM @query;
  EXECUTE typed;
  SET binlog_rows_query_log_events = OFF;
END//

CREATE PROCEDURE night(at DATETIME)
BEGIN
  CALL by_hand(9, at + INTERVAL 1 MINUTE, 2, CONCAT(
    'ALTER TABLE orders REORGANIZE PARTITION future INTO (PARTITION ', DATE_FORMAT(at + INTERVAL 1 DAY, 'p%m%d'),
    ' VALUES LESS THAN (''', DATE(at + INTERVAL 2 DAY), '''), PARTITION future VALUES LESS THAN (MAXVALUE))'));
  CALL audit.note_partitions();
  IF at >= '2026-03-07' THEN
    CALL by_hand(9, at + INTERVAL 2 MINUTE, 1, CONCAT('ALTER TABLE orders DROP PARTITION ', DATE_FORMAT(at - INTERVAL 5 DAY, 'p%m%d')));
  END IF;
  CALL audit.next(9, at + INTERVAL 3 MINUTE, 6 + audit.dice(at, 9));
  START TRANSACTION;
  UPDATE customers SET points = points + 10 WHERE id IN (SELECT customer_id FROM orders WHERE placed_on = DATE(at) - INTERVAL 1 DAY AND amount > 150);
  DELETE FROM shipments WHERE order_id <= @orders - 300 ORDER BY order_id LIMIT 40;
  COMMIT;
END//

CREATE PROCEDURE business_hour(at DATETIME)
BEGIN
  DECLARE fresh INT DEFAULT ROUND(ELT(1 + HOUR(at) DIV 2, 1, 0, 0, 2, 6, 9, 11, 8, 9, 14, 10, 4) * (0.7 + audit.dice(at, 60) / 100));
  IF fresh > 0 THEN
    CALL audit.next(21 + HOUR(at) % 3, at + INTERVAL 300 + audit.dice(at, 600) SECOND, 0);
    START TRANSACTION;
    INSERT INTO orders SELECT @orders + n, DATE(at), 1 + audit.dice(@orders + n, 60), 'new', 5 + audit.dice(-@orders - n, 19500) / 100
      FROM audit.numbers WHERE n <= fresh;
    UPDATE stock SET quantity = quantity - 1 WHERE sku IN (1003, 1001 + audit.dice(at, 6), 1001 + audit.dice(CONCAT(at, '.'), 40));
    COMMIT;
    SET @orders = @orders + fresh;
  END IF;

  CALL audit.next(31, at + INTERVAL 30 MINUTE, 0);
  START TRANSACTION;
  UPDATE orders SET status = 'paid' WHERE status = 'new' AND HOUR(at) > 5 AND audit.dice(CONCAT(id, at), 100) < IF(id % 4 = 0, 6, 70);
  INSERT INTO shipments SELECT id, MID('CCCCCCCCCCCNNNEEESSW', 1 + audit.dice(CONCAT('depot', id), 20), 1)
    FROM (SELECT id FROM audit.numbers JOIN orders ON id = @orders + 1 - n WHERE n <= fresh) AS placed;
  COMMIT;

  IF HOUR(at) IN (9, 13, 17) THEN
    CALL audit.next(32, at + INTERVAL 40 MINUTE, 1);
    UPDATE shipments SET depot = MID(REPLACE('CCCNNNESSW', depot, ''), 1 + audit.dice(CONCAT(order_id, at), 7), 1)
      WHERE order_id > @orders - 60 AND audit.dice(CONCAT(at, order_id), 7) = 0;
  END IF;
  IF HOUR(at) IN (11, 16) THEN
    CALL audit.next(33, at + INTERVAL 45 MINUTE, 0);
    UPDATE orders SET status = 'refunded' WHERE status = 'paid' AND placed_on < DATE(at) AND audit.dice(CONCAT(at, 'refund', id), 90) = 0;
  END IF;
  IF HOUR(at) = 23 AND at < '2026-03-08' THEN
    CALL audit.next(31, at + INTERVAL 55 MINUTE, 0);
    UPDATE orders SET placed_on = placed_on + INTERVAL 1 DAY WHERE status = 'new' AND placed_on = DATE(at) AND id > @orders - 25;
  END IF;
END//

CREATE PROCEDURE trade(at DATETIME, until_time DATETIME)
  WHILE at < until_time DO
    IF HOUR(at) = 0 AND at >= '2026-03-03' THEN CALL night(at); END IF;
    CALL business_hour(at);
    SET at = at + INTERVAL 1 HOUR;
  END WHILE//
DELIMITER ;

SET @orders = 0;
CALL audit.next(8, '2026-03-02 00:01:00', 0);
INSERT INTO stock SELECT 1000 + n, 500 FROM audit.numbers WHERE n <= 40;
CALL audit.next(8, '2026-03-02 00:02:00', 0);
INSERT INTO customers SELECT n, ELT(1 + n % 5, 'DE', 'FR', 'NL', 'DE', 'ES'), 0 FROM audit.numbers WHERE n <= 60;
CALL trade('2026-03-02', '2026-03-04');
FLUSH BINARY LOGS;
CALL trade('2026-03-04', '2026-03-06');
FLUSH BINARY LOGS;
\! $MYSQLDUMP --single-transaction --source-data=2 --skip-triggers --skip-dump-date --databases shop > $LOGS/friday.sql
CALL trade('2026-03-06', '2026-03-06 16:00');
CALL by_hand(52, '2026-03-06 15:58:12', 0, 'DELETE FROM orders WHERE id = 600');
CALL trade('2026-03-06 16:00', '2026-03-08');
FLUSH BINARY LOGS;
CALL trade('2026-03-08', '2026-03-08 11:00');
CALL by_hand(77, '2026-03-08 10:52:40', 3, 'UPDATE orders SET amount = amount / 100');
CALL trade('2026-03-08 11:00', '2026-03-09');
CALL audit.next(8, '2026-03-09', 0);

SET sql_log_bin = 0;
USE audit;

-- Wednesday's payments, with three faults: a wrong amount, a missing line, and a line too many.
CREATE TABLE paid AS SELECT id, new_amount AS amount FROM writes WHERE old_status = 'new' AND new_status = 'paid' AND DATE(at) = '2026-03-04';
CREATE TABLE payments AS SELECT * FROM paid;
UPDATE payments SET amount = amount - 9 WHERE id > 330 AND amount > 20 ORDER BY id LIMIT 1;
DELETE FROM payments WHERE id > 370 ORDER BY id LIMIT 1;
INSERT INTO payments VALUES (9001, 49.90);
SELECT 'order_id', 'paid_on', 'amount' UNION ALL (SELECT id, '2026-03-04', amount FROM payments ORDER BY id LIMIT 1000)
  INTO OUTFILE '../logs/payments.csv' FIELDS TERMINATED BY ',';

CREATE VIEW loads AS SELECT table_name, part, COUNT(n) AS changes FROM parts LEFT JOIN writes USING (table_name, part) GROUP BY 1, 2;

SELECT 'hot_partitions' AS answer;
SELECT 'shop' AS schema_name, table_name, part AS partition_name, changes,
  ROUND(100 * changes / (SELECT COUNT(*) FROM writes w WHERE w.table_name = loads.table_name), 1) AS percent_of_table
FROM loads ORDER BY changes DESC, 2, 3 LIMIT 10;

SELECT 'skewed_tables' AS answer;
SELECT 'shop' AS schema_name, table_name, COUNT(*) AS partitions, SUM(changes = 0) AS quiet, MAX(changes) AS busiest,
  ROUND(MAX(changes) / AVG(changes), 2) AS times_average
FROM loads GROUP BY table_name ORDER BY times_average DESC;

SELECT 'writes_per_hour' AS answer;
SELECT DATE_FORMAT(at, '%Y-%m-%d %H:00') AS hour, part AS partition_name,
  SUM(type = 'INSERT') AS inserts, SUM(type = 'UPDATE') AS updates, SUM(type = 'DELETE') AS deletes
FROM writes WHERE table_name = 'orders' AND DATE(at) = '2026-03-06' GROUP BY 1, 2 ORDER BY 1, 2;

SELECT 'move_matrix' AS answer;
SELECT source, SUM(part = 'central') AS central, SUM(part = 'north') AS north, SUM(part = 'east') AS east,
  SUM(part = 'south') AS south, SUM(part = 'west') AS west, COUNT(*) AS total
FROM writes WHERE table_name = 'shipments' AND source <> part GROUP BY 1 ORDER BY total DESC, 1;

SELECT 'late_writes' AS answer;
SELECT part AS partition_name, thread_id, COUNT(*) AS changes, MAX(DATEDIFF(at, placed_on)) AS most_days_late, MAX(at) AS latest
FROM writes WHERE DATEDIFF(at, placed_on) > 2 GROUP BY 1, 2 ORDER BY 1, 2;

SELECT 'who_deleted' AS answer;
SELECT at AS timestamp, thread_id, transaction_id, query, old_status, old_amount FROM writes WHERE table_name = 'orders' AND type = 'DELETE' AND id = 600;

SELECT 'row_history' AS answer;
SELECT at AS timestamp, type, thread_id, part AS partition_name, new_status, new_amount FROM writes WHERE table_name = 'orders' AND id = 436 ORDER BY n;

SELECT 'largest_transactions' AS answer;
SELECT transaction_id, MIN(at) AS start_time, thread_id, SUM(type = 'INSERT') AS inserts, SUM(type = 'UPDATE') AS updates, SUM(type = 'DELETE') AS deletes,
  (SELECT MIN(position) FROM starts WHERE file = LEFT(transaction_id, 13) AND position > 0 + MID(transaction_id, 15)) - MID(transaction_id, 15) AS size
FROM writes GROUP BY transaction_id, thread_id ORDER BY COUNT(*) DESC, start_time LIMIT 5;

SELECT 'recovery_point' AS answer;
SELECT LEFT(transaction_id, 13) AS file, MID(transaction_id, 15) AS stop_position, MIN(at) AS start_time, COUNT(*) AS damaged_rows
FROM writes WHERE thread_id = 77 GROUP BY transaction_id;

SELECT 'reconcile' AS answer;
SELECT id AS order_id, paid.amount AS logged, payments.amount AS reported FROM paid LEFT JOIN payments USING (id) WHERE NOT paid.amount <=> payments.amount
UNION ALL SELECT id, NULL, amount FROM payments WHERE id NOT IN (SELECT id FROM paid) ORDER BY 1;

-- For the tests of the HTML report.
SELECT 'hot_rows' AS answer;
SELECT table_name, id, COUNT(*) AS updates FROM writes WHERE type = 'UPDATE' AND table_name = 'stock' GROUP BY 1, 2 ORDER BY 3 DESC, 2 LIMIT 5;
SELECT 'totals' AS answer;
SELECT table_name, COUNT(*) AS changes FROM writes GROUP BY 1 ORDER BY 2 DESC;
