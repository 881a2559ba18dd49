-- The five transactions that changed the most rows. Order by size for the most bytes.
SELECT transaction_id, start_time, thread_id, inserts, updates, deletes, size
FROM transactions
ORDER BY inserts + updates + deletes DESC, start_time
LIMIT 5;
