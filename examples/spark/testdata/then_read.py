"""then_read.py EXAMPLE READ FOLDERS ARG...: runs the example and then READ in one session, since Spark is slow to start."""

import json
import runpy
import sys

from pyspark.sql import SparkSession

example, read, folders, *arguments = sys.argv[1:]
stop, SparkSession.stop = SparkSession.stop, lambda session: None
sys.argv = [example, *arguments]
runpy.run_path(example, run_name="__main__")
print("---")
sys.argv = [read, "spark,pyarrow", *json.loads(folders)]
runpy.run_path(read)
stop(SparkSession.getActiveSession())
