-- Queries on which a simple plan is quadratic, or holds or formats the whole log. suite.go describes the comments.

-- bulk: the latest 20 rows
-- columns: position, row_index, old_id, new_id, old_amount, old_note
-- DuckDB: SELECT position, row_index, old_id, new_id, old_amount, old_note FROM shop.orders ORDER BY sequence DESC LIMIT 20
SELECT * FROM shop.orders ORDER BY position DESC, row_index DESC LIMIT 20;

-- bulk: a join on OR
-- DuckDB: WITH k AS (SELECT old_id id FROM shop.orders WHERE type = 'DELETE' ORDER BY sequence LIMIT 2000) SELECT COUNT(*) FROM k JOIN (SELECT unnest(list_distinct([old_id, new_id])) id FROM shop.orders) o USING (id)
SELECT COUNT(*) FROM (SELECT old_id id FROM shop.orders WHERE type = 'DELETE' LIMIT 2000) k JOIN shop.orders o ON o.old_id = k.id OR o.new_id = k.id;

-- oltp: a join on IN
-- DuckDB: SELECT COUNT(*) FROM (SELECT unnest(list_distinct([new_payer, new_payee])) new_id FROM bank.payments) p JOIN bank.accounts a USING (new_id) WHERE a.type = 'INSERT'
SELECT COUNT(*) FROM bank.payments p JOIN bank.accounts a ON a.new_id IN (p.new_payer, p.new_payee) WHERE a.type = 'INSERT';

-- oltp: the next transaction, by a subquery
-- DuckDB: SELECT MAX(gap) FROM (SELECT LEAD(start) OVER (ORDER BY start) - start gap FROM (SELECT DISTINCT split_part(transaction_id, ':', 2)::BIGINT AS start FROM bank.accounts))
SELECT MAX((SELECT MIN(b.position) FROM transactions b WHERE b.position > a.position) - a.position) FROM transactions a;

-- bulk: the latest version of each row
-- DuckDB: SELECT primary_key, row_after FROM changes WHERE sequence IN (SELECT MAX(sequence) FROM changes GROUP BY primary_key)
SELECT primary_key, row_after FROM (SELECT primary_key, row_after, ROW_NUMBER() OVER (PARTITION BY primary_key ORDER BY position DESC, row_index DESC) n FROM changes) x WHERE n = 1;

-- bulk: a total beside the first rows
-- columns: total, position, row_index, type, primary_key, row_before, row_after
-- DuckDB: SELECT (SELECT COUNT(*) FROM changes), position, row_index, type, primary_key, row_before, row_after FROM changes ORDER BY sequence LIMIT 10
SELECT COUNT(*) OVER () total, c.* FROM changes c LIMIT 10;

-- bulk: numbering the first rows
-- DuckDB: SELECT ROW_NUMBER() OVER (ORDER BY sequence) n, row_after FROM (FROM changes ORDER BY sequence LIMIT 10) ORDER BY n
SELECT ROW_NUMBER() OVER () n, row_after FROM changes LIMIT 10;

-- bulk: the busiest keys
-- also: tenfold
-- columns: table_name, n
-- DuckDB: SELECT table_name, COUNT(*) n FROM changes GROUP BY table_name, primary_key ORDER BY n DESC LIMIT 10
SELECT table_name, primary_key, COUNT(*) n FROM changes GROUP BY 1, 2 ORDER BY n DESC LIMIT 10;

-- bulk: one key of net_changes
-- columns: type, new_id, new_placed_on, new_status, new_amount, new_note
-- DuckDB: SELECT 'INSERT', new_id, new_placed_on, new_status, new_amount, new_note FROM shop.orders WHERE COALESCE(new_id, old_id) = 12345 ORDER BY sequence DESC LIMIT 1
SELECT * FROM net_changes('shop.orders') WHERE new_id = 12345;

-- bulk: images by commit time
-- DuckDB: SELECT position, row_after FROM changes ORDER BY commit_time, sequence
SELECT position, row_after FROM changes ORDER BY commit_time;

-- bulk: a large OFFSET
-- columns: position, row_index, type, primary_key, row_before, row_after
-- DuckDB: SELECT position, row_index, type, primary_key, row_before, row_after FROM changes WHERE sequence IN (SELECT sequence FROM changes ORDER BY 1 LIMIT 10 OFFSET 4000000) ORDER BY sequence
SELECT * FROM changes LIMIT 10 OFFSET 4000000;

-- bulk: LIKE on images
SELECT COUNT(*) FROM changes WHERE row_after LIKE '%c4ca4238a0b9%';

-- bulk: JSON_SEARCH on images
-- DuckDB: SELECT COUNT(*) FROM shop.orders WHERE new_note LIKE '%c4ca4238a0b9%'
SELECT COUNT(*) FROM changes WHERE JSON_SEARCH(row_after, 'one', '%c4ca4238a0b9%') IS NOT NULL;

-- bulk: JSON_REMOVE on images
-- DuckDB: SELECT printf('{"id": %d, "attrs": %s, "amount": %s, "status": "%s", "placed_on": "%s", "updated_at": "%s", "customer_id": %d}', new_id, new_attrs::VARCHAR, new_amount::VARCHAR, new_status, new_placed_on::VARCHAR, strftime(make_timestamp(epoch_us(new_updated_at)), '%Y-%m-%d %H:%M:%S.%f'), new_customer_id) FROM shop.orders WHERE type = 'INSERT'
SELECT JSON_REMOVE(row_after, '$.note') FROM changes WHERE type = 'INSERT';
