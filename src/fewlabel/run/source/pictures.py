"""Where the paths of a source's pictures start, here and on workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from fewlabel.features.parsing.pictures import pictures_in
from fewlabel.run.workers import Map
from fewlabel.tables.picture_folder import holds_pictures


def picture_base(source: Path) -> Path:
    """The folder that holds the source. A frame is in no folder, so it has the working one."""
    if source.suffix == ".parquet":
        from fewlabel.tables.parquet import is_saved_frame

        if is_saved_frame(source):
            return Path.cwd()
    return source.resolve() if holds_pictures(source) else source.absolute().parent


@contextmanager
def pictures_of(source: Path, spread: Map) -> Iterator[Map]:
    """Gives a way to `spread` work under which the workers find the pictures too."""
    base = picture_base(source)

    def spread_there(work: Callable[..., Any], calls: Sequence[tuple]) -> list[Any]:
        return spread(partial(_work_in, base, work), calls)

    with pictures_in(base):
        yield spread_there


def _work_in(base: Path, work: Callable[..., Any], *arguments: Any) -> Any:
    with pictures_in(base):
        return work(*arguments)
