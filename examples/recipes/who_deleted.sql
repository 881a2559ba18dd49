-- When a row was deleted, by which connection, and what it held. A log names no user: look
-- thread_id up in the general or audit log. query needs binlog_rows_query_log_events.
SELECT timestamp, thread_id, transaction_id, query, old_status, old_amount
FROM shop.orders
WHERE type = 'DELETE' AND old_id = 600;
