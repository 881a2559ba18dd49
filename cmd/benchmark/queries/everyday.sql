-- Everyday queries on the other workloads, each valid in binlogsql and in DuckDB. They show how queries fare
-- that nothing was tuned to. suite.go describes the comments.

-- oltp: messages by their first characters
SELECT new_topic, LEFT(new_body, 2) shard, COUNT(*), MAX(new_id), SUM(LENGTH(new_body)) FROM bank.outbox GROUP BY 1, 2 ORDER BY 1, 2;

-- oltp: payments without a message
SELECT p.new_region, COUNT(*), SUM(p.new_amount) FROM bank.payments p LEFT JOIN bank.outbox o ON o.new_id = p.new_id WHERE o.new_id IS NULL GROUP BY 1;

-- oltp: owners who made a large payment
SELECT a.new_owner FROM bank.accounts a WHERE a.type = 'INSERT' AND EXISTS (SELECT 1 FROM bank.payments p WHERE p.new_payer = a.new_id AND p.new_amount > 99.5) ORDER BY 1;

-- zstd: orders by size and day
SELECT new_placed_on, CASE WHEN new_amount < 100 THEN 'small' WHEN new_amount < 800 THEN 'medium' ELSE 'large' END band, COUNT(*), SUM(new_amount) FROM shop.orders WHERE type = 'INSERT' GROUP BY 1, 2 ORDER BY 1, 2;

-- zstd: orders of customers who deleted a large one
SELECT new_status, COUNT(*), AVG(new_amount) FROM shop.orders WHERE new_customer_id IN (SELECT old_customer_id FROM shop.orders WHERE type = 'DELETE' AND old_amount > 900) GROUP BY 1;

-- wide: how full some columns are
SELECT new_status, COUNT(new_c0), MAX(new_c41), MIN(new_c102), COUNT(DISTINCT new_c197), SUM(CASE WHEN new_c199 IS NULL THEN 1 ELSE 0 END) FROM shop.orders GROUP BY 1;

-- wide: distinct customers of updated rows
SELECT DISTINCT new_customer_id, new_status FROM shop.orders WHERE type = 'UPDATE' AND new_amount BETWEEN 100 AND 600;

-- blobs: bytes and first prices by status
SELECT new_status, COUNT(*), SUM(OCTET_LENGTH(new_scan)), MAX(CAST(new_items->>'$[0].price' AS DECIMAL(12,4))) FROM shop.orders GROUP BY 1;

-- tables: customers of three tables
SELECT new_customer_id FROM shop.t7 UNION SELECT new_customer_id FROM shop.t8 UNION SELECT new_customer_id FROM shop.t19 ORDER BY 1;

-- files: running total of each payer
SELECT new_payer, new_id, SUM(new_amount) OVER (PARTITION BY new_payer ORDER BY new_id) paid FROM bank.payments;

-- files: money moved by the minute
SELECT HOUR(new_touched_at) h, MINUTE(new_touched_at) m, COUNT(DISTINCT new_id), SUM(ABS(new_balance - old_balance)) FROM bank.accounts WHERE type = 'UPDATE' GROUP BY 1, 2 ORDER BY 1, 2;

-- huge: takings by day, and their running total
SELECT placed, n, total, SUM(total) OVER (ORDER BY placed) FROM (SELECT CAST(new_placed_at AS DATE) placed, COUNT(*) n, SUM(new_amount) total FROM shop.orders GROUP BY 1) d ORDER BY placed;

-- huge: customers by notes with a prefix
SELECT new_customer_id, COUNT(*) n, MIN(new_note) FROM shop.orders WHERE new_note LIKE 'a%' AND new_status IN (1, 3) GROUP BY 1 HAVING COUNT(*) > 1 ORDER BY n DESC, 1 LIMIT 100;

-- mariadb: the three largest orders of each month
SELECT m, new_id, new_amount FROM (SELECT MONTH(new_placed_on) m, new_id, new_amount, RANK() OVER (PARTITION BY MONTH(new_placed_on) ORDER BY new_amount DESC, new_id) r FROM shop.orders WHERE type = 'INSERT') t WHERE r <= 3 ORDER BY m, r;

-- mariadb: what became of each order
SELECT i.new_status, COALESCE(u.new_status, 'untouched') later, COUNT(*), SUM(COALESCE(u.new_amount, i.new_amount)) FROM shop.orders i LEFT JOIN shop.orders u ON u.old_id = i.new_id AND u.type = 'UPDATE' WHERE i.type = 'INSERT' GROUP BY 1, 2;
