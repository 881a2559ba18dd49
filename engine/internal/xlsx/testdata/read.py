"""read.py FILE: prints, as JSON, the rows that openpyxl reads. Each cell is its Python type and its value."""

import json
import sys

import openpyxl


def spelled(cell):
    kind = "formula" if cell.data_type == "f" else type(cell.value).__name__
    return f"{kind} {cell.value}"


print(json.dumps([[spelled(cell) for cell in row] for row in openpyxl.load_workbook(sys.argv[1]).active.iter_rows()]))
