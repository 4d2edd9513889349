"""The pictures that the page was told of. No other file can be asked for by name."""

from hashlib import sha256
from threading import Lock

from fewlabel.features.parsing.pictures import Source
from fewlabel.features.parsing.pixels import thumbnail
from fewlabel.run.sitting.cards import Shown

_SIDE, _KEPT = 800, 1000


class Gallery:
    def __init__(self) -> None:
        self._sources, self._lock = dict[str, Source](), Lock()

    def name(self, picture: Shown) -> str:
        """Only the latest are kept, since a picture may be a table's own bytes."""
        name = sha256(bytes(picture.source)).hexdigest()
        with self._lock:
            self._sources.pop(name, None)
            self._sources[name] = picture.source
            if len(self._sources) > _KEPT:
                del self._sources[next(iter(self._sources))]
        return name

    def jpeg(self, name: str) -> bytes | None:
        return thumbnail(self._sources.get(name), _SIDE)
