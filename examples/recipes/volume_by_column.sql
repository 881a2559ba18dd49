-- Which columns fill the log with updates? value_bytes is their own old and new values, as text. row_bytes is the whole
-- rows that were logged when they changed: where that is far more, a table of their own or a minimal row image would help.
SELECT schema_name, table_name, column_name, COUNT(*) AS changes,
       SUM(COALESCE(LENGTH(old_value), 0) + COALESCE(LENGTH(new_value), 0)) AS value_bytes, SUM(size) AS row_bytes
FROM column_changes
GROUP BY schema_name, table_name, column_name
ORDER BY row_bytes DESC, schema_name, table_name, column_name
LIMIT 20;
