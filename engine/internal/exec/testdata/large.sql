-- Each query is followed by the number of rows that MySQL 8.4 gave, and a digest of them. See large_test.go.

-- Groups
SELECT k, COUNT(*), SUM(amount), MIN(note), MAX(day), AVG(id) FROM a GROUP BY k
	-- 40287 rows, 9ec9f4fe
SELECT id DIV 2, day, COUNT(k), BIT_XOR(id) FROM a GROUP BY 1, 2
	-- 89558 rows, 3689e7a3
SELECT LOWER(word), COUNT(DISTINCT k), COUNT(DISTINCT note), SUM(DISTINCT amount), COUNT(*) FROM a GROUP BY 1
	-- 5 rows, 6f2bb2e0
SELECT COUNT(DISTINCT note), COUNT(DISTINCT k, day), COUNT(DISTINCT word), SUM(huge), MAX(huge) FROM a
	-- 1 rows, dc0da5cb
SELECT k % 5000, GROUP_CONCAT(id ORDER BY amount DESC, id), GROUP_CONCAT(DISTINCT day) FROM a GROUP BY 1
	-- 5001 rows, 5d088c02
SELECT huge, COUNT(*) FROM a GROUP BY huge
	-- 90000 rows, e72398db
SELECT day, k % 7 AS r, SUM(amount), COUNT(DISTINCT k), GROUPING(day) FROM a GROUP BY day, r WITH ROLLUP
	-- 811 rows, da483947
SELECT DISTINCT k, day FROM a
	-- 74615 rows, 02d59f25
SELECT n, COUNT(*) FROM (SELECT COUNT(*) n FROM a GROUP BY k) g GROUP BY n
	-- 10 rows, a3a9feb1
SELECT note, COUNT(*) n FROM a GROUP BY note ORDER BY n DESC, note LIMIT 30
	-- 30 rows, eefdd5be

-- Sorts and limits
SELECT id, note FROM a ORDER BY amount DESC, id
	-- 90000 rows, 3986f940
SELECT id FROM a ORDER BY word, note DESC, id
	-- 90000 rows, 965d538d
SELECT id, huge FROM a ORDER BY huge DESC, id LIMIT 20000
	-- 20000 rows, b79ff887
SELECT id FROM a ORDER BY CONCAT(REPEAT('x', 200), k), id DESC
	-- 90000 rows, 27865397
SELECT id, day FROM a ORDER BY day DESC, id LIMIT 7 OFFSET 50000
	-- 7 rows, b85ca03e
SELECT id FROM a WHERE k > 100 ORDER BY id LIMIT 30000 OFFSET 11111
	-- 30000 rows, daed12fe

-- Joins
SELECT a.id, b.id, b.note FROM a JOIN b ON a.k = b.k
	-- 29829 rows, 609ec985
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND a.amount > b.amount
	-- 91643 rows, 6ed4f926
SELECT a.id, b.id FROM b LEFT JOIN a ON a.k = b.k AND a.day <> b.day
	-- 32562 rows, 8e21d322
SELECT x.id, y.id FROM a x JOIN a y ON x.note = y.note AND x.id < y.id
	-- 58197 rows, f39a21d2
SELECT x.id, y.note FROM a x LEFT JOIN a y ON y.k = x.id
	-- 131392 rows, 4db8c59c
SELECT a.id, b.id FROM b JOIN a ON a.k = b.k OR a.id = b.id WHERE b.id < 60
	-- 155 rows, 1f4af140
SELECT a.id, b.id FROM b LEFT JOIN a ON a.id IN (b.k, b.id * 7, b.id) WHERE b.id < 60
	-- 176 rows, 60f47919
SELECT a.id, b.id FROM b JOIN a ON a.id BETWEEN b.k AND b.k + b.id % 4 WHERE b.id < 60
	-- 145 rows, 2b5bd18a
SELECT b.id, COUNT(a.id) FROM b LEFT JOIN a ON a.k = b.k AND a.amount >= b.amount AND a.day < b.day GROUP BY b.id
	-- 20000 rows, eca4d93a
SELECT b.id, COUNT(*), SUM(a.id) FROM b JOIN a ON a.word = b.word AND a.id % 1000 = b.id WHERE b.id < 20 GROUP BY b.id
	-- 16 rows, 009d2141
SELECT x.id, y.id FROM a x JOIN a y ON IF(x.id < 4, 0, x.id) = IF(y.id % 2 = 0, 0, y.id)
	-- 179998 rows, e0ebe86c
SELECT g.k, g.n, b.id FROM (SELECT k, COUNT(*) n FROM a GROUP BY k) g JOIN b ON g.k = b.id JOIN a ON a.id = b.k + g.n
	-- 14619 rows, 9636c82d

-- Subqueries
SELECT id FROM a WHERE k IN (SELECT k FROM b WHERE amount > 300)
	-- 18359 rows, 012eb027
SELECT id FROM b WHERE k IN (SELECT k FROM a WHERE amount > 900)
	-- 2722 rows, d25f64d0
SELECT id FROM b WHERE NOT EXISTS (SELECT 1 FROM a WHERE a.k = b.k)
	-- 5322 rows, d2988a91
SELECT id, EXISTS (SELECT 1 FROM a y WHERE y.k = x.k AND y.day <> x.day AND y.id > x.id) FROM a x
	-- 90000 rows, 545d94fb
SELECT id, k IN (SELECT k FROM b), k NOT IN (SELECT id FROM b) FROM a
	-- 90000 rows, d3b338c1
SELECT id, (k % 9, day) IN (SELECT k % 9, day FROM a WHERE id < 300) FROM b WHERE id < 300
	-- 299 rows, fe9d5be5
SELECT id, amount > ALL (SELECT amount FROM a WHERE a.k = b.k) FROM b
	-- 20000 rows, a6586aad
SELECT id, (SELECT SUM(amount) FROM a WHERE a.k = b.k), (SELECT COUNT(*) FROM a WHERE a.k = b.id) FROM b
	-- 20000 rows, 44284a22
SELECT id, (SELECT y.id FROM a y WHERE y.k = x.k ORDER BY y.amount DESC, y.id LIMIT 1) FROM a x
	-- 90000 rows, 5028c7d2
SELECT id, (SELECT y.note FROM a y WHERE y.k = x.k AND y.id < x.id ORDER BY y.id DESC LIMIT 1) FROM a x
	-- 90000 rows, ff83cc99
SELECT id, (SELECT COUNT(*) FROM a WHERE a.k <= b.k), (SELECT SUM(amount) FROM a WHERE a.k > b.k) FROM b WHERE id < 60
	-- 59 rows, fc692c0b
SELECT id, (SELECT MAX(a.amount + b.amount) FROM a WHERE a.k = b.k) FROM b
	-- 20000 rows, 6a1ca406
SELECT b.id, l.id FROM b, LATERAL (SELECT id FROM a WHERE a.k = b.k ORDER BY id DESC LIMIT 2) l
	-- 23498 rows, 8b44b470

-- Windows
SELECT id, ROW_NUMBER() OVER w, LAG(note) OVER w, SUM(amount) OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY id)
	-- 90000 rows, d10eed37
SELECT id, RANK() OVER (PARTITION BY word ORDER BY day), COUNT(*) OVER (PARTITION BY day) FROM a
	-- 90000 rows, eea7ced3
SELECT id, SUM(amount) OVER (ORDER BY id ROWS BETWEEN 5000 PRECEDING AND 10 FOLLOWING), NTILE(7) OVER (ORDER BY id) FROM a
	-- 90000 rows, ee167e65
SELECT id, SUM(amount) OVER (), COUNT(*) OVER () FROM a WHERE k > 5
	-- 81671 rows, 0d00883c
SELECT id, note FROM (SELECT id, note, ROW_NUMBER() OVER (PARTITION BY k ORDER BY day DESC, id) r FROM a) t WHERE r = 1
	-- 40287 rows, bca7ed45

-- Set operations and recursion
SELECT k FROM a UNION SELECT id FROM b
	-- 44208 rows, 9a796b7d
SELECT k, COUNT(*) FROM a GROUP BY k UNION ALL SELECT id, k FROM b
	-- 60287 rows, 2994bc50
SELECT k FROM a INTERSECT ALL SELECT k FROM b
	-- 15501 rows, cd8090cb
SELECT k FROM a EXCEPT ALL SELECT k FROM b
	-- 74499 rows, ccfe195c
WITH RECURSIVE r (id) AS (SELECT id FROM b WHERE id < 5000 UNION SELECT a.k FROM r JOIN a ON a.id = r.id) SELECT id FROM r
	-- 16894 rows, c81aef4b
