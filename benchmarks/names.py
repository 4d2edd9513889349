"""A start from the classes' names, and a column of guesses."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import gmean

from benchmarks.common import error, parser, publish
from benchmarks.habits import suggested
from benchmarks.labeling import Table
from fewlabel import AutoClassifier
from fewlabel.features import TableEncoder
from fewlabel.targets.listed import Names

TEXTS = "ag_news", "clinc150", "banking77"


@dataclass(frozen=True)
class NamedTable:
    table: Table
    names: np.ndarray

    @classmethod
    def read(cls, path, change=Table.sample):
        frame = pl.read_parquet(path)
        table = change(Table(frame, np.unique(frame["label"].to_numpy(), return_inverse=True)[1]))
        names = np.unique(table.frame["label"].cast(pl.String).to_numpy())
        return cls(Table(table.frame.drop("label"), table.truth), names)

    def meaningless(self, seed):
        rng = np.random.default_rng(seed)
        words = ["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 6)) for _ in self.names]
        return replace(self, names=np.array(words, object))

    def with_guesses(self, guesses):
        frame = self.table.frame.with_columns(guess=pl.Series(self.names[guesses].tolist()))
        return replace(self, table=Table(frame, self.table.truth))

    def spelled(self, y):
        return np.where(y >= 0, self.names[np.nan_to_num(y).astype(int)], None)

    def fit(self, model, y):
        """The true error, and the estimated one."""
        model.fit(self.table.frame, self.spelled(y))
        wrong = error(model.transduction_, self.names[self.table.truth], y)
        return wrong, model.summary_.estimated_error

    def nearest_name(self):
        encoder, frame = TableEncoder().fit(self.table.frame), self.table.frame
        names = pl.DataFrame(dict.fromkeys(frame.columns, Names.of(self.names, {}).in_words()))
        scores = encoder.parts(frame).vectors @ encoder.parts(names).vectors.T
        return np.mean(scores.argmax(axis=1) != self.table.truth)


def noisy(table, right, rng):
    """Guesses that are right for about this share of the rows, and any other class elsewhere."""
    shifts = rng.integers(1, table.n_classes, len(table.truth))
    return (table.truth + shifts * (rng.random(len(shifts)) > right)) % table.n_classes


def warm(**settings):
    return AutoClassifier(warm_start=True, random_state=0, **settings)


def names_errors(named):
    table, model = named.table, warm()
    none = named.fit(warm(classes=named.names), np.full(len(table.truth), np.nan))[0]
    few = []
    for seed in range(5 if table.n_classes < 20 else 2):
        y, junk = table.uniform(table.budgets["few"], seed), named.meaningless(seed)
        without = error(model.set_params(classes=None).fit_predict(table.frame, y), table.truth, y)
        ours = named.fit(model, y)[0]
        few.append([without, ours, junk.fit(model.set_params(classes=junk.names), y)[0]])
    return np.array([named.nearest_name(), none, *np.mean(few, axis=0)])


def names_rows(paths):
    found = {path.stem: names_errors(NamedTable.read(path)) for path in paths}
    yield from ([name, *(f"{each:.1%}" for each in own)] for name, own in found.items())
    nearest, none, without, ours, junk = gmean(list(found.values()))
    ratios = "", f"{none / nearest:.2f}", "", f"{ours / without:.2f}", f"{junk / without:.2f}"
    yield ["Ratio of geometric means", *ratios]


def suggested_rows(path, counts):
    named = NamedTable.read(path)
    plain, listed = warm(), warm(classes=range(len(named.names)), class_names=named.names)
    for name, model in {"without": plain, "with": listed}.items():
        cells = []
        for y in suggested(model, named.table, counts):
            wrong = error(model.fit_predict(named.table.frame, y), named.table.truth, y)
            cells.append(f"{wrong:.0%} ({model.summary_.estimated_error:.0%})")
        yield [f"{path.stem}, {name} `classes`", *cells]


def guesses_row(path, rights):
    """Two labels of each class. Names that are not words keep the texts out of it."""
    named, rng = NamedTable.read(path).meaningless(0), np.random.default_rng(0)
    labelings, cells = [named.table.quota(2, seed) for seed in range(3)], []
    for own in (named, *(named.with_guesses(noisy(named.table, each, rng)) for each in rights)):
        model = warm()
        wrong, estimated = np.mean([own.fit(model, y) for y in labelings], axis=0)
        cells.append(f"{wrong:.0%} ({estimated:.0%})")
    return [path.stem, *cells]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--data", type=Path, required=True, help="has text, languages and tables")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    data, counts, rights = arguments.data, (20, 40, 100, 200), (0.3, 0.6, 0.9)
    paths = [
        *(data / f"text/{n}.parquet" for n in TEXTS),
        *sorted(data.glob("languages/*.parquet")),
    ]
    header = ["Error", "Nearest name", "No label", "Few labels, no names", "Names", "Random names"]
    publish("names", header, list(names_rows(paths)), arguments.write)
    paths = data / "text/banking77.parquet", data / "languages/english.parquet"
    rows = [row for path in paths for row in suggested_rows(path, counts)]
    header = ["Error (estimate)", *(f"{count} labels" for count in counts)]
    publish("names-suggested", header, rows, arguments.write)
    paths = (data / f"tables/{name}.parquet" for name in ("phoneme", "covertype", "letter"))
    header = ["Error (estimate)", "No guesses", *(f"{1 - each:.0%} wrong" for each in rights)]
    publish("guesses", header, [guesses_row(path, rights) for path in paths], arguments.write)
