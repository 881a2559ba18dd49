"""Exports each server's logs in a Spark task, then prints statistics by partition.

    spark-submit partition_stats.py --out /shared/lake db1=/shared/logs/db1 db2=mysql://reader@db2

Every executor needs binlogsql, its sources, and the output folder at the same path.
A task that Spark repeats, like a second run of the job, continues the export.
"""

import argparse
import os
import re
import subprocess

from pyspark.sql import SparkSession

# Tables differ in their old_ and new_ columns. Naming the shared ones spares merging them.
COLUMNS = """schema_name STRING, table_name STRING, partition_name STRING, subpartition_name STRING,
    type STRING, size BIGINT, server STRING, schema STRING, table STRING, partition STRING"""

STATISTICS = """
SELECT server, schema_name, table_name, max(partition_name) AS partition_name,
       count_if(type = 'INSERT') AS inserts, count_if(type = 'UPDATE') AS updates, count_if(type = 'DELETE') AS deletes,
       count_if(type = 'MOVE_IN') AS moves_in, count_if(type = 'MOVE_OUT') AS moves_out,
       count_if(type IN ('INSERT', 'MOVE_IN')) - count_if(type IN ('DELETE', 'MOVE_OUT')) AS net_rows,
       sum(if(type = 'MOVE_OUT', 0, size)) AS bytes, max(subpartition_name) AS subpartition_name
FROM changes
GROUP BY server, schema_name, table_name, partition
ORDER BY server, schema_name, table_name, partition
"""


def server(text):
    name, _, source = text.partition("=")
    if not re.fullmatch(r"[a-z0-9_-]+", name) or not source:
        raise argparse.ArgumentTypeError("give NAME=SOURCE, with a name of a-z, 0-9, _ and -")
    return name, source


def export(program, out, threads, name, source):
    command = [program, "export", "--out", f"{out}/server={name}", "--threads", threads, "--", source]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{name}: {done.stderr}")
    return name, done.stderr


def check_locale(spark, out):
    """Outside a UTF-8 locale, Spark passes over the folders whose names are not ASCII, and says nothing."""
    if spark._jvm.System.getProperty("sun.jnu.encoding") == "UTF-8":
        return
    for folder, _, _ in os.walk(out):
        if not folder.isascii():
            raise SystemExit(f"Spark cannot read {ascii(folder)} in this locale: set LC_ALL=C.UTF-8 for the driver and the executors")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", required=True, help="absolute path of a folder that all machines share")
    parser.add_argument("--binlogsql", default="binlogsql", help="the program, on the executors")
    parser.add_argument("servers", nargs="+", type=server, metavar="NAME=SOURCE")
    args = parser.parse_args()

    spark = SparkSession.builder.appName("binlogsql partition statistics").getOrCreate()
    threads = spark.conf.get("spark.task.cpus", "1")
    tasks = spark.sparkContext.parallelize(args.servers, len(args.servers))
    for name, notes in tasks.map(lambda s: export(args.binlogsql, args.out, threads, *s)).collect():
        for line in notes.splitlines():
            print(f"# {name}: {line}")

    check_locale(spark, args.out)
    spark.read.schema(COLUMNS).parquet(f"file://{args.out}").createOrReplaceTempView("changes")
    statistics = spark.sql(STATISTICS)
    for row in [statistics.columns, *statistics.collect()]:
        print("\t".join("NULL" if value is None else str(value) for value in row))
    spark.stop()


if __name__ == "__main__":
    main()
