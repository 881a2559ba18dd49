-- Thousands of tables: 5,000 CREATEs, 5,000 ALTERs, and 200,000 inserts of 10 rows spread over the tables.
CREATE DATABASE shop;
USE shop;
SET sql_log_bin = 0;
CREATE TABLE seq (n INT PRIMARY KEY);
INSERT INTO seq VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
DELIMITER //
CREATE PROCEDURE run(statement TEXT)
BEGIN
  SET @statement = statement;
  PREPARE one FROM @statement;
  EXECUTE one;
END//
CREATE PROCEDURE traffic(count INT, inserts INT)
BEGIN
  DECLARE i INT DEFAULT 0;
  WHILE i < count DO
    CALL run(CONCAT('CREATE TABLE t', i, ' (id INT PRIMARY KEY, customer_id INT, status TINYINT, amount DECIMAL(12,2)) ENGINE = BLACKHOLE'));
    CALL run(CONCAT('ALTER TABLE t', i, ' ADD note VARCHAR(60)'));
    SET i = i + 1;
  END WHILE;
  SET i = 0;
  WHILE i < inserts DO
    SET timestamp = 1767225600 + i DIV 10;
    CALL run(CONCAT('INSERT INTO t', CRC32(i) % count, ' SELECT id, CRC32(id) % 200000, 1 + id % 3, (CRC32(-id) % 100000) / 100, MD5(id)',
                    ' FROM (SELECT ', i * 10, ' + n AS id FROM seq) AS batch'));
    SET i = i + 1;
  END WHILE;
END//
DELIMITER ;
SET sql_log_bin = 1;
CALL traffic(5000, 200000);
