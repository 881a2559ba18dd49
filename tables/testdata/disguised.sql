-- Values that are read wrongly if MariaDB is taken for MySQL, which leaves YEAR out of its signs and GEOMETRY out of its collations.
CREATE DATABASE d;
CREATE TABLE d.t (y YEAR, n INT, g GEOMETRY, s VARCHAR(9) CHARSET latin1, u VARCHAR(9) CHARSET utf8mb4);
INSERT INTO d.t VALUES (2020, -1, NULL, 'é', 'é');
