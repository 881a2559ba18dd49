-- Each query is followed by the number of rows that MySQL 8.4 gave, and a digest of them. See large_test.go.

-- Groups
SELECT k, COUNT(*), SUM(amount), MIN(note), MAX(day), AVG(id) FROM a GROUP BY k
SELECT id DIV 2, day, COUNT(k), BIT_XOR(id) FROM a GROUP BY 1, 2
SELECT LOWER(word), COUNT(DISTINCT k), COUNT(DISTINCT note), SUM(DISTINCT amount), COUNT(*) FROM a GROUP BY 1
SELECT COUNT(DISTINCT note), COUNT(DISTINCT k, day), COUNT(DISTINCT word), SUM(huge), MAX(huge) FROM a
SELECT k % 5000, GROUP_CONCAT(id ORDER BY amount DESC, id), GROUP_CONCAT(DISTINCT day) FROM a GROUP BY 1
SELECT huge, COUNT(*) FROM a GROUP BY huge
SELECT day, k % 7 AS r, SUM(amount), COUNT(DISTINCT k), GROUPING(day) FROM a GROUP BY day, r WITH ROLLUP
SELECT DISTINCT k, day FROM a
SELECT n, COUNT(*) FROM (SELECT COUNT(*) n FROM a GROUP BY k) g GROUP BY n
SELECT note, COUNT(*) n FROM a GROUP BY note ORDER BY n DESC, note LIMIT 30

-- Sorts and limits
SELECT id, note FROM a ORDER BY amount DESC, id
SELECT id FROM a ORDER BY word, note DESC, id
SELECT id, huge FROM a ORDER BY huge DESC, id LIMIT 20000
SELECT id FROM a ORDER BY CONCAT(REPEAT('x', 200), k), id DESC
SELECT id, day FROM a ORDER BY day DESC, id LIMIT 7 OFFSET 50000
SELECT id FROM a WHERE k > 100 ORDER BY id LIMIT 30000 OFFSET 11111

-- Joins
SELECT a.id, b.id, b.note FROM a JOIN b ON a.k = b.k
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND a.amount > b.amount
SELECT a.id, b.id FROM b LEFT JOIN a ON a.k = b.k AND a.day <> b.day
SELECT x.id, y.id FROM a x JOIN a y ON x.note = y.note AND x.id < y.id
SELECT x.id, y.note FROM a x LEFT JOIN a y ON y.k = x.id
SELECT a.id, b.id FROM b JOIN a ON a.k = b.k OR a.id = b.id WHERE b.id < 60
SELECT a.id, b.id FROM b LEFT JOIN a ON a.id IN (b.k, b.id * 7, b.id) WHERE b.id < 60
SELECT a.id, b.id FROM b JOIN a ON a.id BETWEEN b.k AND b.k + b.id % 4 WHERE b.id < 60
SELECT b.id, COUNT(a.id) FROM b LEFT JOIN a ON a.k = b.k AND a.amount >= b.amount AND a.day < b.day GROUP BY b.id
SELECT b.id, COUNT(*), SUM(a.id) FROM b JOIN a ON a.word = b.word AND a.id % 1000 = b.id WHERE b.id < 20 GROUP BY b.id
SELECT x.id, y.id FROM a x JOIN a y ON IF(x.id < 4, 0, x.id) = IF(y.id % 2 = 0, 0, y.id)
SELECT g.k, g.n, b.id FROM (SELECT k, COUNT(*) n FROM a GROUP BY k) g JOIN b ON g.k = b.id JOIN a ON a.id = b.k + g.n

-- Subqueries
SELECT id FROM a WHERE k IN (SELECT k FROM b WHERE amount > 300)
SELECT id FROM b WHERE k IN (SELECT k FROM a WHERE amount > 900)
SELECT id FROM b WHERE NOT EXISTS (SELECT 1 FROM a WHERE a.k = b.k)
SELECT id, EXISTS (SELECT 1 FROM a y WHERE y.k = x.k AND y.day <> x.day AND y.id > x.id) FROM a x
SELECT id, k IN (SELECT k FROM b), k NOT IN (SELECT id FROM b) FROM a
SELECT id, (k % 9, day) IN (SELECT k % 9, day FROM a WHERE id < 300) FROM b WHERE id < 300
SELECT id, amount > ALL (SELECT amount FROM a WHERE a.k = b.k) FROM b
SELECT id, (SELECT SUM(amount) FROM a WHERE a.k = b.k), (SELECT COUNT(*) FROM a WHERE a.k = b.id) FROM b
SELECT id, (SELECT y.id FROM a y WHERE y.k = x.k ORDER BY y.amount DESC, y.id LIMIT 1) FROM a x
SELECT id, (SELECT y.note FROM a y WHERE y.k = x.k AND y.id < x.id ORDER BY y.id DESC LIMIT 1) FROM a x
SELECT id, (SELECT COUNT(*) FROM a WHERE a.k <= b.k), (SELECT SUM(amount) FROM a WHERE a.k > b.k) FROM b WHERE id < 60
SELECT id, (SELECT MAX(a.amount + b.amount) FROM a WHERE a.k = b.k) FROM b
SELECT b.id, l.id FROM b, LATERAL (SELECT id FROM a WHERE a.k = b.k ORDER BY id DESC LIMIT 2) l

-- Windows
SELECT id, ROW_NUMBER() OVER w, LAG(note) OVER w, SUM(amount) OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY id)
SELECT id, RANK() OVER (PARTITION BY word ORDER BY day), COUNT(*) OVER (PARTITION BY day) FROM a
SELECT id, SUM(amount) OVER (ORDER BY id ROWS BETWEEN 5000 PRECEDING AND 10 FOLLOWING), NTILE(7) OVER (ORDER BY id) FROM a
SELECT id, SUM(amount) OVER (), COUNT(*) OVER () FROM a WHERE k > 5
SELECT id, note FROM (SELECT id, note, ROW_NUMBER() OVER (PARTITION BY k ORDER BY day DESC, id) r FROM a) t WHERE r = 1

-- Set operations and recursion
SELECT k FROM a UNION SELECT id FROM b
SELECT k, COUNT(*) FROM a GROUP BY k UNION ALL SELECT id, k FROM b
SELECT k FROM a INTERSECT ALL SELECT k FROM b
SELECT k FROM a EXCEPT ALL SELECT k FROM b
WITH RECURSIVE r (id) AS (SELECT id FROM b WHERE id < 5000 UNION SELECT a.k FROM r JOIN a ON a.id = r.id) SELECT id FROM r
