-- Everyday queries, each valid in binlogsql and in DuckDB. suite.go describes the comments.

-- bulk: sum by status
-- also: tenfold
SELECT new_status, COUNT(*), SUM(new_amount) FROM shop.orders GROUP BY 1;

-- bulk: top customers
-- also: tenfold
SELECT new_customer_id, SUM(new_amount) s FROM shop.orders GROUP BY 1 ORDER BY s DESC LIMIT 10;

-- bulk: count distinct
-- also: tenfold
SELECT COUNT(DISTINCT new_id), COUNT(DISTINCT new_customer_id) FROM shop.orders;

-- bulk: hot keys
-- also: tenfold
SELECT COALESCE(new_id, old_id) k, COUNT(*) n FROM shop.orders GROUP BY 1 ORDER BY n DESC, k LIMIT 10;

-- bulk: like
SELECT COUNT(*) FROM shop.orders WHERE new_note LIKE '%abc1%';

-- bulk: arithmetic
SELECT SUM(new_amount - old_amount), MAX(new_amount * 1.19) FROM shop.orders WHERE new_amount > 10;

-- bulk: latest
SELECT position, new_id FROM shop.orders ORDER BY new_updated_at DESC, new_id DESC LIMIT 20;

-- bulk: sort
-- also: tenfold
SELECT new_id, new_amount FROM shop.orders ORDER BY new_amount, new_id;

-- bulk: self join
SELECT COUNT(*), SUM(i.new_amount - d.old_amount) FROM shop.orders i JOIN shop.orders d ON d.old_id = i.new_id WHERE i.type = 'INSERT' AND d.type = 'DELETE';

-- bulk: last version
-- also: tenfold
SELECT COUNT(*), SUM(new_amount) FROM (SELECT new_amount, ROW_NUMBER() OVER (PARTITION BY COALESCE(new_id, old_id) ORDER BY position DESC) r FROM shop.orders) t WHERE r = 1;

-- bulk: JSON column
SELECT new_attrs->>'$.channel', COUNT(*) FROM shop.orders GROUP BY 1;

-- bulk: by month
SELECT MONTH(new_placed_on), COUNT(DISTINCT new_customer_id), AVG(new_amount) FROM shop.orders GROUP BY 1;

-- oltp: lag
SELECT COUNT(*) FROM (SELECT old_balance, LAG(new_balance) OVER (PARTITION BY new_id ORDER BY position) p FROM bank.accounts) t WHERE p <> old_balance;

-- oltp: join by transaction
SELECT COUNT(*), SUM(p.new_amount) FROM bank.payments p JOIN bank.accounts a ON a.transaction_id = p.transaction_id AND a.new_id = p.new_payer;

-- oltp: group by transaction
SELECT transaction_id, SUM(new_balance - old_balance) d FROM bank.accounts GROUP BY 1 HAVING d <> 0;
