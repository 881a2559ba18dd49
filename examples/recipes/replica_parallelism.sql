-- How many transactions could a replica of this server be applying at once, given workers enough?
-- It starts them in order, and each only after all up to its last_committed are done.
SELECT DATE_FORMAT(commit_time, '%Y-%m-%d %H:%i') AS minute, COUNT(*) AS transactions,
       ROUND(AVG(at_once), 1) AS mean_at_once, ROUND(100 * AVG(at_once = 1)) AS percent_alone
FROM (SELECT commit_time, sequence_number - MAX(last_committed) OVER (PARTITION BY file ORDER BY position) AS at_once
      FROM transactions WHERE sequence_number > 0) AS t
GROUP BY minute
ORDER BY minute;
