-- Large values: 6,000 inserts and 1,500 updates of rows with a BLOB of up to 64 KB and a JSON document of 100 items.
CREATE DATABASE shop;
USE shop;
CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, status TINYINT, amount DECIMAL(12,2), scan MEDIUMBLOB, items JSON)
  PARTITION BY KEY (id) PARTITIONS 4;
SET sql_log_bin = 0;
CREATE TABLE seq (n INT PRIMARY KEY);
INSERT INTO seq WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 99) SELECT n FROM s;
DELIMITER //
CREATE PROCEDURE traffic(count INT)
BEGIN
  DECLARE i INT DEFAULT 1;
  WHILE i <= count DO
    SET timestamp = 1767225600 + i;
    INSERT INTO orders SELECT i, CRC32(i) % 5000, 1 + i % 3, (CRC32(-i) % 100000) / 100, REPEAT(RANDOM_BYTES(1024), 1 + i % 64),
      JSON_ARRAYAGG(JSON_OBJECT('sku', MD5(i + n), 'count', n, 'price', (i + n) / 100)) FROM seq;
    IF i % 4 = 0 THEN UPDATE orders SET status = 4 WHERE id = i; END IF;
    SET i = i + 1;
  END WHILE;
END//
DELIMITER ;
SET sql_log_bin = 1;
CALL traffic(6000);
