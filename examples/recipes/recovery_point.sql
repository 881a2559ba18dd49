-- The first transaction that did the damage: here, one that shrank amounts. Restore a backup, then replay
-- the logs up to that file with mysqlbinlog --stop-position, which applies to the last file named.
SELECT t.file, t.position AS stop_position, t.start_time, COUNT(*) AS damaged_rows
FROM shop.orders AS o
JOIN transactions AS t USING (transaction_id)
WHERE o.new_amount < o.old_amount / 10
GROUP BY t.file, t.position, t.start_time
ORDER BY t.file, t.position
LIMIT 1;
