-- Wide, sparse rows: 400,000 inserts and 100,000 updates on 204 columns, of which a row fills about 24.
CREATE DATABASE shop;
USE shop;
SET group_concat_max_len = 100000, cte_max_recursion_depth = 1000;
SET sql_log_bin = 0;
CREATE TABLE seq (n INT PRIMARY KEY);
INSERT INTO seq WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 999) SELECT n FROM s;
SELECT GROUP_CONCAT('c', n, ELT(1 + n % 4, ' INT', ' VARCHAR(40)', ' DATETIME', ' DOUBLE') ORDER BY n),
       GROUP_CONCAT('IF((id + ', n, ') % 10 = 0, ', ELT(1 + n % 4, 'id', 'MD5(id)', 'NOW()', 'id / 7'), ', NULL)' ORDER BY n)
  INTO @columns, @cells FROM seq WHERE n < 200;
SET @fill = CONCAT('INSERT INTO orders SELECT id, CRC32(id) % 200000, 1 + id % 3, (CRC32(-id) % 100000) / 100, ', @cells,
                   ' FROM (SELECT @first + n AS id FROM seq) AS batch');
DELIMITER //
CREATE PROCEDURE traffic(batches INT)
BEGIN
  SET @first = 0;
  PREPARE fill FROM @fill;
  WHILE @first < batches * 1000 DO
    SET timestamp = 1767225600 + @first DIV 100;
    EXECUTE fill;
    UPDATE orders SET amount = amount + 1 WHERE id BETWEEN @first AND @first + 249;
    SET @first = @first + 1000;
  END WHILE;
END//
DELIMITER ;
SET sql_log_bin = 1;
SET @create = CONCAT('CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, status TINYINT, amount DECIMAL(12,2), ', @columns,
                     ') PARTITION BY HASH (id DIV 100) PARTITIONS 8');
PREPARE make FROM @create;
EXECUTE make;
CALL traffic(400);
