"""read.py READER,... PATH...: opens each Parquet file or folder with each reader's default options.

For each it prints a line of JSON: the rows, as objects whose values are spelled as MySQL would, with bytes in hex.
"""

import datetime
import json
import sys


def with_pandas(path):
    import pandas

    frame = pandas.read_parquet(path)
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def with_pyarrow(path):
    import pyarrow.parquet

    return pyarrow.parquet.read_table(path).to_pylist()


def with_polars(path):
    import polars

    return polars.read_parquet(path).to_dicts()


def with_spark(path):
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    return [row.asDict() for row in spark.read.parquet(path).collect()]


def spelled(value):
    if value is None:
        return "NULL"
    if isinstance(value, (bytes, bytearray)):
        return "0x" + value.hex().upper()
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat(" ", "microseconds")
    return str(value)


for reader in sys.argv[1].split(","):
    for path in sys.argv[2:]:
        rows = globals()["with_" + reader](path)
        print(json.dumps([{name: spelled(value) for name, value in row.items()} for row in rows]))
