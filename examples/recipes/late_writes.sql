-- Who still writes to a daily partition more than two days after its day? Ask before archiving one.
SELECT partition_name, thread_id, COUNT(*) AS changes, MAX(days_late) AS most_days_late, MAX(timestamp) AS latest
FROM (SELECT *, DATEDIFF(timestamp, COALESCE(new_placed_on, old_placed_on)) AS days_late FROM shop.orders) AS o
WHERE days_late > 2
GROUP BY partition_name, thread_id
ORDER BY partition_name, thread_id;
