"""Which of a source's columns is the target, which identify a row, and which are learned from."""

from dataclasses import dataclass
from difflib import get_close_matches

from fewlabel.errors import InputError, listing, unknown_column
from fewlabel.run.options import Source
from fewlabel.run.source.keys import Identity
from fewlabel.tables import Table
from fewlabel.tables.picture_folder import DIGEST, PictureFolder


@dataclass(frozen=True)
class Columns:
    """The part that each column plays. `target` is None if the file has no such column yet."""

    all: list[str]
    target: str | None
    features: list[str]
    left_out: dict[str, str]
    identity: Identity

    @classmethod
    def of(cls, table: Table, source: Source) -> Columns:
        names = table.cells.columns
        target = table.get(source.target)
        if not target:  # A near name with few labels is the target, mistyped.
            near = get_close_matches(source.target, names, cutoff=0.75)
            if any(table.cells[name].null_count() > len(table.cells) / 2 for name in near):
                raise unknown_column(source.target, names)
        own = [name for name in names if name != target]
        left_out = {_named(table, name, "ignore"): "--ignore" for name in source.ignore}
        left_out |= {DIGEST: "identifier"} if isinstance(table, PictureFolder) else {}
        identity = Identity(tuple(sorted(own)), is_id=False)
        if source.id:
            identity = Identity((_named(table, source.id, "id"),), is_id=True)
            left_out[identity.columns[0]] = "--id"
        if source.features:
            wanted = {_named(table, name, "features") for name in source.features}
            if clash := wanted & {target, *left_out}:
                raise InputError(
                    f"--features names {listing(clash)}, but it is the target, --id or ignored."
                )
            left_out = {name: "not in --features" for name in own if name not in wanted} | left_out
        features = [name for name in own if name not in left_out]
        if not features and not (source.edges and own):
            raise InputError(
                f"There is no column to learn from besides {source.target!r}. Add one."
            )
        return cls(names, target, features, left_out, identity)

    @property
    def own(self) -> list[str]:
        return [name for name in self.all if name != self.target]


def _named(table: Table, name: str, option: str) -> str:
    try:
        return table.find(name)
    except InputError as error:
        raise InputError(f"{error} Change --{option}, or pass --forget {option}.") from error
