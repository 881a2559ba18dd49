-- Hostile names, a thousand partitions, 60,000 updates, and statements whose times are set far back.
--   go run ./cmd/record 8.4.2 record.sql . --binlog-transaction-compression=ON --binlog-row-image=MINIMAL > answers.tsv
SET time_zone = '+00:00', timestamp = UNIX_TIMESTAMP('2026-10-25 00:20:00'), cte_max_recursion_depth = 2000;
CREATE DATABASE `"><b>db`;
USE `"><b>db`;
CREATE TABLE `</title><script>alert('t\')</script>` (
  k VARCHAR(80), side INT, n INT, PRIMARY KEY (k, side)
) COMMENT '</pre><iframe src=x>' PARTITION BY LIST (side) (
  PARTITION `<img src=x onerror=1>` VALUES IN (1), PARTITION `" onmouseover="alert(1)` VALUES IN (2));
INSERT INTO `</title><script>alert('t\')</script>` VALUES (CONCAT('</code><svg onload=alert(1)>', _utf8mb4 X'E280AE'), 1, 0);
CREATE TABLE keyless (n INT);
INSERT INTO keyless VALUES (1);

CREATE DATABASE big;
USE big;
CREATE TABLE spread (id INT, shard INT, PRIMARY KEY (id, shard)) PARTITION BY HASH (shard) PARTITIONS 1000;
CREATE TABLE counters (id INT PRIMARY KEY, n INT);
INSERT INTO spread WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 999) SELECT n, n FROM s;
INSERT INTO counters SELECT id, 0 FROM spread WHERE id < 600;
SET timestamp = UNIX_TIMESTAMP('2026-10-25 00:50:00');
INSERT INTO spread SELECT id + 1000, 777 FROM counters;
SET timestamp = UNIX_TIMESTAMP('2026-10-25 01:10:00');
UPDATE spread SET shard = shard + 500 WHERE id < 30;

SET sql_log_bin = 0;
DELIMITER //
CREATE PROCEDURE count_up(rounds INT)
BEGIN
  START TRANSACTION;
  WHILE rounds > 0 DO
    UPDATE counters SET n = n + 1 WHERE rounds <= 100 OR id = 42 OR id = 7 AND rounds <= 350;
    UPDATE `"><b>db`.`</title><script>alert('t\')</script>` SET n = n + 1 WHERE rounds <= 150;
    SET rounds = rounds - 1;
  END WHILE;
  COMMIT;
END//
DELIMITER ;
SET sql_log_bin = 1, timestamp = UNIX_TIMESTAMP('2026-10-25 01:40:00');
CALL count_up(400);
UPDATE `"><b>db`.`</title><script>alert('t\')</script>` SET side = 2;

SELECT 'hot_rows' AS answer;
SELECT id, n FROM counters WHERE n > 100 ORDER BY n DESC;
