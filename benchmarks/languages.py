"""The same sentences in several languages, and English mixed with a share of the others."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import auto_error, parser, publish
from benchmarks.labeling import Table
from fewlabel.defaults import ENGLISH_MODEL, MULTILINGUAL_MODEL
from fewlabel.features.encoders.languages import foreign_share, model_for

SHARES = 0.05, 0.1, 0.2, 0.85


def mixed(tables, share):
    """English, with that share of its rows in another language each."""
    english, rng = tables["english"], np.random.default_rng(0)
    others = [table.frame.to_series() for table in tables.values() if table is not english]
    texts = [
        others[rng.integers(len(others))][row] if rng.random() < share else text
        for row, text in enumerate(english.frame.to_series())
    ]
    return Table(pl.DataFrame({"text": texts}), english.truth)


def row(name, table):
    texts = table.frame.to_series()
    errors = {
        model: f"{auto_error(table, table.budgets['few'], text_model=model):.3f}"
        for model in (ENGLISH_MODEL, MULTILINGUAL_MODEL)
    }
    return [name, f"{foreign_share(texts):.0%}", errors[model_for(texts)], *errors.values()]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument(
        "--languages", type=Path, required=True, help="a folder with english.parquet and others"
    )
    arguments = options.parse_args()
    tables = {path.stem: Table.read(path) for path in sorted(arguments.languages.glob("*.parquet"))}
    rows = [row(name.title(), table) for name, table in tables.items()]
    rows += [row(f"English, {share:.0%} others", mixed(tables, share)) for share in SHARES]
    header = ["Text", "Found foreign", "Default", "English encoder", "Multilingual encoder"]
    publish("languages", header, rows, arguments.write)
