-- Makes types.parquet: duckdb < types.sql
COPY (
  SELECT true AS flag, (-128)::TINYINT AS tiny, 4294967295::UINTEGER AS u32, 18446744073709551615::UBIGINT AS u64,
    0.1::FLOAT AS f, 1e300::DOUBLE AS d, (-12.30)::DECIMAL(9,2) AS small, '-12345678901234567890.1234'::DECIMAL(30,4) AS big,
    '007' AS code, '\x00\xFF'::BLOB AS bytes, DATE '1969-12-31' AS day, TIME '13:05:09.25' AS clock,
    TIMESTAMP '1960-01-02 03:04:05.678' AS wall, TIMESTAMPTZ '2024-03-15 13:05:09+02' AS instant,
    TIMESTAMP_NS '2024-03-15 13:05:09.123456789' AS nanos, UUID '123e4567-e89b-12d3-a456-426614174000' AS id,
    '{"a":[1,2.50]}'::JSON AS doc, [[1, NULL], [], NULL, [3]] AS lists,
    {'on': DATE '2024-01-02', 'parts': [{'n': 1.50, 's': 'x"y'}]} AS nested, MAP {'k': [1], 'l': NULL} AS pairs
  UNION ALL BY NAME SELECT 'NaN'::DOUBLE AS d, []::INT[][] AS lists
) TO 'types.parquet' (FORMAT parquet, COMPRESSION zstd);
