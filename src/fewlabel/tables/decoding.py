"""A text file's bytes in UTF-8, and how to write them back as they were."""

from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from fewlabel.errors import InputError

_BOM = "\ufeff"


@dataclass(frozen=True)
class Decoded:
    utf8: bytes
    encoding: str
    bom: str


def decode(path: Path, encoding: str | None) -> Decoded:
    data = path.read_bytes()
    # Left to choose among all code pages, the detector reads a Windows "£" as Japanese.
    match = from_bytes(data, cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"])
    best = match.best()
    if best is None or "\0" in str(best)[:100_000]:
        raise InputError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Name its encoding with --encoding, or save it in UTF-8."
        )
    if best.encoding == "utf_8":
        return Decoded(data.removeprefix(_BOM.encode()), best.encoding, _BOM * best.bom)
    return Decoded(str(best).encode(), best.encoding, "")
