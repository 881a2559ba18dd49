-- Which rows keep a replica's 16 workers waiting? A transaction waits for a row if the last one to write it is
-- the one that it depends on, and is so recent that a worker may still have it.
WITH writes AS (
  SELECT DISTINCT t.file, sequence_number, last_committed, schema_name, table_name, primary_key
  FROM changes JOIN transactions AS t USING (transaction_id)
  WHERE primary_key IS NOT NULL)
SELECT schema_name, table_name, primary_key, COUNT(*) AS waits, ROUND(AVG(sequence_number - last_committed), 1) AS mean_distance
FROM (SELECT *, LAG(sequence_number) OVER (PARTITION BY file, schema_name, table_name, primary_key ORDER BY sequence_number) AS last_writer
      FROM writes) AS w
WHERE last_writer = last_committed AND sequence_number - last_committed <= 16
GROUP BY schema_name, table_name, primary_key
ORDER BY waits DESC, mean_distance, schema_name, table_name, primary_key
LIMIT 5;
