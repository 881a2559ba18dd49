-- One table's writes on one day, by hour and partition.
SELECT DATE_FORMAT(timestamp, '%Y-%m-%d %H:00') AS hour, partition_name,
       SUM(type = 'INSERT') AS inserts, SUM(type = 'UPDATE') AS updates, SUM(type = 'DELETE') AS deletes
FROM shop.orders
WHERE timestamp >= '2026-03-06' AND timestamp < '2026-03-07'
GROUP BY hour, partition_name
ORDER BY hour, partition_name;
