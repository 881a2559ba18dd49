-- How unevenly each table's writes fall: 1.00 times the average is perfectly even.
SELECT schema_name, table_name, COUNT(*) AS partitions, SUM(changes = 0) AS quiet, MAX(changes) AS busiest,
       ROUND(MAX(changes) / AVG(changes), 2) AS times_average
FROM (SELECT *, inserts + updates + deletes + moves_in AS changes FROM partition_stats) AS p
WHERE partition_id IS NOT NULL
GROUP BY schema_name, table_name
ORDER BY times_average DESC;
