"""Prints what an ODBC driver makes of d.items. The arguments are its library, the encoding of its text, and the port."""
import datetime
import decimal
import os
import sys

import pyodbc

library, encoding, port = sys.argv[1:]
wide = encoding == "utf-16le"
text_type = pyodbc.SQL_WCHAR if wide else pyodbc.SQL_CHAR


def show(*values):
    print(ascii(values))


for options in ("", "NO_SSPS=1;PREPONCLIENT=1;"):
    db = pyodbc.connect(
        f"DRIVER={library};SERVER=127.0.0.1;PORT={port};UID=binlog;PWD={os.environ['MYSQL_PWD']};DATABASE=d;{options}", ansi=not wide)
    db.setencoding(encoding, text_type)
    for kind in (pyodbc.SQL_CHAR, pyodbc.SQL_WCHAR):
        db.setdecoding(kind, encoding, text_type)
    db.add_output_converter(pyodbc.SQL_UNKNOWN_TYPE, bytes)  # MariaDB's driver has no type for JSON.
    cursor = db.cursor()

    show("session", db.getinfo(pyodbc.SQL_DATABASE_NAME), cursor.execute("SELECT @@character_set_client, @@character_set_results").fetchall())
    show("tables", sorted(row.table_name for row in cursor.tables(catalog="d") if row.table_name in ("items", "greeting")))
    show("views", [tuple(row)[:4] for row in cursor.tables(catalog="d", table="greeting", tableType="VIEW")])
    for row in cursor.columns(catalog="d", table="items").fetchall():
        show("column", tuple(row)[3:10], row[16])
    for lists in (cursor.primaryKeys, cursor.statistics, cursor.foreignKeys, cursor.rowIdColumns):
        show(lists.__name__, lists("items", catalog="d").fetchall())
    show("procedures", cursor.procedures("%", catalog="d").fetchall())

    for row in cursor.execute("SELECT * FROM items").fetchall():
        show("row", tuple(row))
    for column in cursor.description:
        show("described", column[:6])
    show("arguments", cursor.execute(
        "SELECT id FROM items WHERE prénom = ? AND price = ? AND day = ? AND moment > ? AND span = ? AND raw = ? AND ratio = ? AND flag = ?",
        "Zoë €", decimal.Decimal("12.50"), datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 12, 34, 56),
        datetime.time(10, 20, 30), b"\x00\xe9\xff", 0.25, True).fetchall())
    show("escapes", cursor.execute(
        "SELECT {fn UCASE(a.western)}, {fn CONVERT(a.id, SIGNED)}, {fn TIMESTAMPADD(SQL_TSI_DAY, 1, {d '2024-02-29'})} "
        "FROM {oj items a LEFT OUTER JOIN items b ON a.id = b.id} WHERE a.stamp > {ts '2024-01-01 00:00:00'} AND a.span = {t '10:20:30'}").fetchall())
    db.commit()
    try:
        cursor.execute("SELECT * FROM nosuch")
    except pyodbc.Error as error:
        show("error", error.args[0])
    db.rollback()
    db.close()
