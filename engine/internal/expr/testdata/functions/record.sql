-- A column of each family of types, with ordinary values, awkward ones and NULL.
-- Recorded with --binlog-row-metadata=FULL.
SET NAMES utf8mb4, time_zone = '+00:00';
CREATE DATABASE t;
USE t;
CREATE TABLE samples (
  id INT PRIMARY KEY, i INT, u BIGINT UNSIGNED, n DECIMAL(12, 3), f DOUBLE,
  s VARCHAR(40), l VARCHAR(40) CHARACTER SET latin1, b VARBINARY(40), e ENUM('red', 'green', '7'), bits BIT(12),
  d DATE, dt DATETIME(3), tm TIME, j JSON
);
INSERT INTO samples VALUES
  (1, 2, 65, 2.5, 0.5, 'Héllo wörld', 'café', 'abc', 'green', b'1000001', '2024-02-29', '2024-01-02 03:04:05.678', '10:20:30', '{"a": [1, "x"], "b": null}'),
  (2, -7, 18446744073709551615, -1234.567, -35.75, '12.7 kg', '41', 0x00FF80, '7', b'100000000000', '1999-12-31', '2023-12-31 23:59:59', '-01:02:03', '3'),
  (3, 0, 0, 0, 0, '', '', '', 'red', 0, '2021-01-03', '1970-01-02 00:00:00', '00:00:00', '"7f"'),
  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE TABLE shapes (id INT PRIMARY KEY, g GEOMETRY);
INSERT INTO shapes VALUES
  (1, ST_GeomFromText('POINT(1 -2.5)')),
  (2, ST_GeomFromText('POINT(48.8584 2.2945)', 4326)),
  (3, ST_GeomFromText('POINT(255422.5 6250868.9)', 3857)),
  (4, ST_GeomFromText('LINESTRING(0 0, 3 4, 1e20 1.5e-7)')),
  (5, ST_GeomFromText('LINESTRING(10 20, 11 21)', 4326)),
  (6, ST_GeomFromText('POLYGON((0 0, 4 0, 4 4, 0 4, 0 0), (1 1, 1 2, 2 2, 1 1))')),
  (7, ST_GeomFromText('MULTIPOINT(1 1, 2 3)')),
  (8, ST_GeomFromText('MULTILINESTRING((0 0, 1 1), (2 2, 3 5, 2 2))')),
  (9, ST_GeomFromText('MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)), ((5 5, 7 5, 7 7, 5 5)))')),
  (10, ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 2), LINESTRING(0 0, 1 1))')),
  (11, ST_GeomFromText('GEOMETRYCOLLECTION EMPTY')),
  (12, ST_GeomFromText('POINT(40 -100)', 4269)),
  (13, NULL);
