"""What a user should know of the columns that the default took for someone else's guesses."""

from collections.abc import Iterator, Mapping

import polars as pl

from fewlabel.auto.hints.trust import GUESSES
from fewlabel.errors import listing
from fewlabel.features.parsing.categories import as_category
from fewlabel.run.learning.problem import Problem
from fewlabel.run.phrasing import for_shell
from fewlabel.run.source.keys import as_text

_SURPRISING_AGREEMENT = 15
"""Guesses that are 80% right agree with so many labels in a row less than one time in twenty."""


def guess_notes(problem: Problem, weights: Mapping[str, float]) -> Iterator[str]:
    cells, labels = problem.data.cells, problem.labels
    classes = as_category(pl.Series(labels.classes.tolist(), dtype=pl.String))
    for name in (each for each in cells.columns if GUESSES + each in weights):
        guesses = as_category(texts := as_text(cells[name]))
        others = texts.filter(~guesses.is_in(classes.implode()) & (texts != ""))
        unmatched = f" These values name no class: {listing(others.unique().sort(), 3)}."
        yield f"Column {name!r} counts as guesses at the classes.{unmatched * bool(len(others))}"
        agree = guesses.gather(labels.labeled).eq_missing(classes.gather(labels.given))
        if len(agree) >= _SURPRISING_AGREEMENT and agree.all():
            yield (
                f"Column {name!r} agrees with every label. If it was corrected where the labels "
                "are, it is trusted too far, and the estimate is far too low. Then restore its "
                f"old values, or pass --ignore {for_shell(name)}."
            )
