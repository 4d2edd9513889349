"""Which sentence encoder suits a column, by the languages in it."""

from functools import cache
from typing import Any

from fewlabel.defaults import ENGLISH_MODEL, MULTILINGUAL_MODEL
from fewlabel.features.parsing.cells import Cells

# Each foreign row in a hundred adds most of a point to the English model's error, as
# `benchmarks.languages` shows. Up to one in a hundred English rows is taken for foreign.
_FOREIGN_SHARE = 0.04
# Names and codes resemble some language a little. Sentences resemble theirs by far more than this.
_ODDS = 100
_ROWS, _CHARACTERS = 500, 500
_NO_LANGUAGE = "zxx"


def model_for(texts: Cells) -> str:
    return MULTILINGUAL_MODEL if foreign_share(texts) >= _FOREIGN_SHARE else ENGLISH_MODEL


def foreign_share(texts: Cells) -> float:
    """The share of the texts that are clearly in another language than English."""
    some = texts.sort().gather_every(len(texts) // _ROWS + 1).str.head(_CHARACTERS)
    return sum(map(is_foreign, some)) / max(1, len(some))


def is_foreign(text: str) -> bool:
    chances = dict(_identifier().rank(text))
    return max(chances.values()) > _ODDS * max(chances["en"], chances[_NO_LANGUAGE])


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
