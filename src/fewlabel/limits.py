"""How large an input may be. Each limit is far above what real tables need."""

from fewlabel.errors import InputError

COLUMNS = 50_000
CLASSES = 1000
CELL_CHARACTERS = 1_000_000
WORKBOOK_BYTES = 2_000_000_000
"""Of a workbook once it is unpacked."""
WORKBOOK_CELLS = 200_000_000
"""Of the rectangle that holds a sheet's cells."""


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise InputError(
            f"The file has {count:,} columns, and the limit is {COLUMNS:,}. "
            "Store an embedding as one column of lists, or pass a matrix to the library."
        )
