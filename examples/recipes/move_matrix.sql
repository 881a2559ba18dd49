-- Rows that updates moved between partitions: a line for each source, a column for each target.
-- For a plain list over all tables: SELECT * FROM partition_moves ORDER BY moves DESC
SELECT source_partition_name AS source,
       SUM(IF(target_partition_name = 'central', moves, 0)) AS central,
       SUM(IF(target_partition_name = 'north', moves, 0)) AS north,
       SUM(IF(target_partition_name = 'east', moves, 0)) AS east,
       SUM(IF(target_partition_name = 'south', moves, 0)) AS south,
       SUM(IF(target_partition_name = 'west', moves, 0)) AS west,
       SUM(moves) AS total
FROM partition_moves
WHERE schema_name = 'shop' AND table_name = 'shipments'
GROUP BY source
ORDER BY total DESC, source;
