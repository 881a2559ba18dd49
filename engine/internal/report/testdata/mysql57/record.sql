-- go run ./cmd/record 5.7.20 record.sql .
CREATE DATABASE hr;
USE hr;
CREATE TABLE employees (id INT NOT NULL, store_id INT NOT NULL) PARTITION BY RANGE (store_id)
  (PARTITION p0 VALUES LESS THAN (6), PARTITION p1 VALUES LESS THAN (11), PARTITION p2 VALUES LESS THAN (16));
INSERT INTO employees VALUES (1, 2), (3, 7), (4, 12);
UPDATE employees SET store_id = 8 WHERE store_id > 11;
