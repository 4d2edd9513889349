"""A text file's bytes in UTF-8, and how to write them back as they were."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from bs4.dammit import UnicodeDammit

from fewlabel.errors import InputError

_BOM = "\ufeff"
_ASSUMED = (
    "The file is not in UTF-8, so it was read as Windows-1252. If its letters look wrong, name "
    "its encoding with --encoding, such as cp1250 or shift_jis."
)


@dataclass(frozen=True)
class Encoding:
    name: str
    bom: bytes

    @property
    def is_utf8(self) -> bool:
        return self.name == "utf-8"

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.name)


@dataclass(frozen=True)
class Decoded:
    utf8: bytes
    encoding: Encoding
    notes: list[str]


def decode(path: Path, named: str | None) -> Decoded:
    data = path.read_bytes()
    text, encoding = _as_named(data, named) if named else _as_found(data)
    # Some exports pad cells with NUL, but no header has one.
    if text is None or re.match(r"[^\n]*\n?\x00", text[:100_000]):
        raise InputError(
            f"{path} is not text in {named or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Name its encoding with --encoding, or save it in UTF-8."
        )
    utf8 = data.removeprefix(encoding.bom) if encoding.is_utf8 else text.encode()
    return Decoded(utf8, encoding, [_ASSUMED] if encoding.name == "windows-1252" else [])


def _as_found(data: bytes) -> tuple[str | None, Encoding]:
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    name = found.original_encoding or ""
    # Any other result is a guess by whichever detector happens to be installed.
    sure = name.startswith(("utf-", "windows-1252")) and not found.contains_replacement_characters
    text = found.unicode_markup if sure or not found.markup else None
    return text, Encoding(name, data[: len(data) - len(found.markup)])


def _as_named(data: bytes, named: str) -> tuple[str | None, Encoding]:
    try:
        name = codecs.lookup(named).name.removesuffix("-sig")
        text = data.decode(name)
    except LookupError as error:
        raise InputError(f"There is no encoding {named!r}. Try utf-8 or cp1252.") from error
    except UnicodeError:
        return None, Encoding(named, b"")
    bom = _BOM.encode(name) if text.startswith(_BOM) else b""
    return text.removeprefix(_BOM), Encoding(name, bom)
