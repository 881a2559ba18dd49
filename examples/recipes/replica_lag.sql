-- On a replica's own logs: how long after the source did it commit each transaction? It needs MySQL 8.0 on both.
SELECT DATE_FORMAT(commit_time, '%Y-%m-%d %H:%i') AS minute, COUNT(*) AS transactions,
       ROUND(AVG(micros) / 1000000) AS mean_seconds, ROUND(MAX(micros) / 1000000) AS most_seconds
FROM (SELECT commit_time, TIMESTAMPDIFF(MICROSECOND, original_commit_time, commit_time) AS micros FROM transactions) AS t
WHERE micros <> 0 -- The server's own transactions have none.
GROUP BY minute
ORDER BY minute;
