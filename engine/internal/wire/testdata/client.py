"""Browses and queries the employees log through PyMySQL, SQLAlchemy and pandas."""
import os
import sys

import pandas
import sqlalchemy

url = sqlalchemy.engine.URL.create(
    "mysql+pymysql", "binlog", os.environ["MYSQL_PWD"], "127.0.0.1", int(sys.argv[1]), "binlog")
engine = sqlalchemy.create_engine(url)

inspector = sqlalchemy.inspect(engine)
print("schemas", "hr" in inspector.get_schema_names(), inspector.get_table_names("hr"), inspector.get_view_names())

metadata = sqlalchemy.MetaData()
metadata.reflect(engine)
changes = metadata.tables["changes"]
print("types", *(type(changes.c[name].type).__name__ for name in ("position", "commit_time", "row_after")))
print("uncommented", [column.name for column in changes.c if not column.comment])

with engine.connect() as connection:
    query = sqlalchemy.select(changes.c.row_after).where(changes.c.type == "UPDATE")
    print("image", connection.execute(query).scalar())
    frame = pandas.read_sql(sqlalchemy.text("SELECT new_id, new_store_id, commit_time FROM hr.employees"), connection)
    print("frame", frame.new_store_id.tolist(), *(dtype.kind for dtype in frame.dtypes))
    print("table", len(pandas.read_sql_table("changes", connection)))
