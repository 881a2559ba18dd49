-- Three minutes of a blog's replica, on MySQL 8.4 with its default logging:
--
--   go run ./cmd/record 8.4.2 examples/replica/record.sql examples/replica --binlog-ignore-db=audit > examples/replica/answers.tsv
--
-- In the first minute readers view many posts. In the second most view post 7, and the replica falls behind.
-- In the third it catches up, while some posts are edited.
--
-- One server plays both parts: each transaction sets original_commit_timestamp, as a replica's applier does.
-- Each also notes what it did in the database audit, which is not logged. From that the server prints the answers to ../recipes.
SET time_zone = '+00:00';
CREATE DATABASE audit;
USE audit;
CREATE TABLE audit.transactions (n INT PRIMARY KEY, at DATETIME, behind INT, post INT);
CREATE TABLE audit.cells (name VARCHAR(10), old_text TEXT, new_text TEXT, row_bytes INT);

CREATE DATABASE blog;
USE blog;
CREATE TABLE blog.posts (id INT PRIMARY KEY, title VARCHAR(40) NOT NULL, body TEXT NOT NULL, views INT NOT NULL);
INSERT INTO blog.posts WITH RECURSIVE ids (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 40)
SELECT id, CONCAT('Post ', id), REPEAT('text ', 10 + id % 7), 0 FROM ids;
-- Those were the log's first three transactions, and each waits for the one before.
INSERT INTO audit.transactions VALUES (1, NOW(), NULL, NULL), (2, NOW(), NULL, NULL), (3, NOW(), NULL, NULL);

USE audit;
DELIMITER //
CREATE PROCEDURE write_post(post INT, behind INT, edit BOOL)
BEGIN
  DECLARE old_title, old_body TEXT;
  DECLARE old_views, bytes INT;
  SELECT title, body, views INTO old_title, old_body, old_views FROM blog.posts WHERE id = post;
  SET original_commit_timestamp = CAST((UNIX_TIMESTAMP(NOW(6)) - behind) * 1000000 AS UNSIGNED);
  IF edit THEN
    UPDATE blog.posts SET body = CONCAT(body, 'more '), title = IF(post % 2, CONCAT(title, '!'), title) WHERE id = post;
  ELSE
    UPDATE blog.posts SET views = views + 1 WHERE id = post;
  END IF;
  INSERT INTO transactions SELECT MAX(n) + 1, NOW(), behind, post FROM transactions;
  -- An image has a byte for NULLs, two INTs, and a length of one byte and of two.
  SELECT 2 * 12 + LENGTH(CONCAT(old_title, old_body, title, body)) INTO bytes FROM blog.posts WHERE id = post;
  INSERT INTO cells SELECT 'title', old_title, title, bytes FROM blog.posts WHERE id = post AND title <> old_title;
  INSERT INTO cells SELECT 'body', old_body, body, bytes FROM blog.posts WHERE id = post AND body <> old_body;
  INSERT INTO cells SELECT 'views', old_views, views, bytes FROM blog.posts WHERE id = post AND views <> old_views;
END//
CREATE PROCEDURE traffic()
BEGIN
  DECLARE i INT DEFAULT 0;
  WHILE i < 120 DO
    IF i % 40 = 0 THEN DO SLEEP(62 - SECOND(NOW())); END IF;
    CASE i DIV 40
      WHEN 0 THEN CALL write_post(1 + i * 7 % 23, 1 + i % 3 DIV 2, FALSE);
      WHEN 1 THEN CALL write_post(IF(i % 4 = 0, 1 + i % 3 * 11, 7), 2 + i - 40 + i % 4 DIV 3, FALSE);
      ELSE CALL write_post(1 + i * 3 % 11, GREATEST(1, 40 - (i - 80) * 2), i % 3 = 0);
    END CASE;
    SET i = i + 1;
  END WHILE;
END//
DELIMITER ;
CALL traffic();

SELECT 'replica_lag' AS answer;
SELECT DATE_FORMAT(at, '%Y-%m-%d %H:%i') AS minute, COUNT(*) AS transactions, ROUND(AVG(behind)) AS mean_seconds, MAX(behind) AS most_seconds
FROM transactions WHERE behind IS NOT NULL GROUP BY 1 ORDER BY 1;

-- By MySQL's rule, a transaction waits for the last one that wrote its row. Every post was first written by the third.
CREATE TABLE waits SELECT t.*, IF(n <= 3, n - 1, COALESCE((SELECT MAX(n) FROM transactions e WHERE e.n < t.n AND e.post = t.post), 3)) AS awaited
FROM transactions t;

SELECT 'replica_parallelism' AS answer;
SELECT DATE_FORMAT(at, '%Y-%m-%d %H:%i') AS minute, COUNT(*) AS transactions, ROUND(AVG(at_once), 1) AS mean_at_once, ROUND(100 * AVG(at_once = 1)) AS percent_alone
FROM (SELECT at, n - (SELECT MAX(awaited) FROM waits e WHERE e.n <= w.n) AS at_once FROM waits w) a GROUP BY 1 ORDER BY 1;

SELECT 'replica_blocking_keys' AS answer;
SELECT 'blog' AS schema_name, 'posts' AS table_name, JSON_ARRAY(post) AS primary_key, COUNT(*) AS waits, ROUND(AVG(n - awaited), 1) AS mean_distance
FROM waits WHERE post IS NOT NULL AND n - awaited <= 16 GROUP BY post ORDER BY waits DESC, mean_distance, post LIMIT 5;

SELECT 'volume_by_column' AS answer;
SELECT 'blog' AS schema_name, 'posts' AS table_name, name AS column_name, COUNT(*) AS changes,
  SUM(LENGTH(old_text) + LENGTH(new_text)) AS value_bytes, SUM(row_bytes) AS row_bytes
FROM cells GROUP BY name ORDER BY row_bytes DESC;
