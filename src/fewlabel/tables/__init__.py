"""Users' files, read cell for cell and written back in the same form."""

from fewlabel.tables.reading import read_table
from fewlabel.tables.table import KEY, RESULT_PREFIX, NoRows, Table
from fewlabel.tables.values import spreadsheet_text

__all__ = ["KEY", "RESULT_PREFIX", "NoRows", "Table", "read_table", "spreadsheet_text"]
