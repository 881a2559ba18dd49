-- No partition ids, no commit times, and the hour that Paris lives twice.
--   go run ./cmd/record 5.7.20 record.sql .
SET time_zone = '+00:00', timestamp = UNIX_TIMESTAMP('2026-10-25 00:20:00');
CREATE DATABASE hr;
USE hr;
CREATE TABLE employees (id INT NOT NULL, store_id INT NOT NULL) PARTITION BY RANGE (store_id)
  (PARTITION p0 VALUES LESS THAN (6), PARTITION p1 VALUES LESS THAN (11), PARTITION p2 VALUES LESS THAN (16));
INSERT INTO employees VALUES (1, 2);
SET timestamp = UNIX_TIMESTAMP('2026-10-25 00:40:00');
INSERT INTO employees VALUES (3, 7), (4, 12);
SET timestamp = UNIX_TIMESTAMP('2026-10-25 01:40:00');
UPDATE employees SET store_id = 8 WHERE store_id > 11;
