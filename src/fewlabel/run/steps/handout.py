"""What `suggest`, `audit` and `review` have in common: each hands out rows to a person."""

from dataclasses import dataclass

import polars as pl

from fewlabel.display import Displayed


@dataclass(frozen=True)
class Handout[Result: Displayed]:
    """The `rows` with their keys, and what the step has to say of them."""

    rows: pl.DataFrame
    result: Result
