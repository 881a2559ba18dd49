-- The ten partitions that take the most writes. A move counts in its target.
SELECT schema_name, table_name, partition_name,
       inserts + updates + deletes + moves_in AS changes,
       CAST(100 * share AS DECIMAL(4,1)) AS percent_of_table
FROM partition_stats
WHERE partition_id IS NOT NULL
ORDER BY changes DESC, table_name, partition_name
LIMIT 10;
