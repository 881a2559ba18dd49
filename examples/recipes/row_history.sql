-- Everything that happened to one row, oldest first.
SELECT timestamp, type, thread_id, partition_name, new_status, new_amount
FROM shop.orders
WHERE 436 IN (old_id, new_id);
