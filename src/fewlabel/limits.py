"""How large an input may be. Each limit is far above what real tables need."""

from contextlib import suppress
from pathlib import Path

import psutil

from fewlabel.errors import PARTITIONS, InputError

COLUMNS = 50_000
CLASSES = 1000
CELL_CHARACTERS = 1_000_000
WORKBOOK_BYTES = 2_000_000_000
"""Of a workbook once it is unpacked."""
WORKBOOK_CELLS = 200_000_000
"""Of the rectangle that holds a sheet's cells."""


def check_memory(path: Path, needed: int) -> None:
    memory = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # A container may be allowed less than the machine has.
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if needed > memory:
        raise InputError(
            f"{path} needs about {needed / 1e9:.0f} GB of memory, and there is "
            f"{memory / 1e9:.0f} GB. {PARTITIONS}"
        )


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise InputError(
            f"The file has {count:,} columns, and the limit is {COLUMNS:,}. "
            "Store an embedding as one column of lists, or pass a matrix to the library."
        )
