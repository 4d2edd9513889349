"""How large an input may be. Each limit is far above what real tables need."""

from collections.abc import Iterator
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
_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def check_memory(path: Path, needed: int) -> None:
    memory = min([psutil.virtual_memory().total, *_container_limits()])
    if needed > memory:
        raise InputError(
            f"{path} needs about {needed / 1e9:.0f} GB of memory, and there is "
            f"{memory / 1e9:.0f} GB. {PARTITIONS}"
        )


def _container_limits() -> Iterator[int]:
    """The memory limits of this process's cgroups and of those above them, in version 2 or 1."""
    groups = [Path()]
    with suppress(OSError):
        groups += [Path(line.partition(":/")[2]) for line in _OWN_GROUPS.read_text().splitlines()]
    for group in {above for own in groups for above in (own, *own.parents)}:
        for file in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                yield int((_GROUPS / file).read_text())


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise InputError(
            f"The file has {count:,} columns, and the limit is {COLUMNS:,}. "
            "Store an embedding as one column of lists, or pass a matrix to the library."
        )
