"""How often a file of 300 rows is said to have drifted, with and without classes that are new."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.common import parser, publish, read_table
from benchmarks.labeling import Table
from fewlabel.drift.comparison import compare
from fewlabel.drift.space import as_reference, reference_rows, spans_of
from fewlabel.drift.strangers import Strangers
from fewlabel.features import TableEncoder

SETS = ["text/ag_news", "text/banking77", "text/clinc150", "text/emotion", "text/trec"]
SETS += ["tables/covertype", "tables/letter", "tables/pendigits", "tables/segment", "tables/splice"]
SPLITS, FILES, ROWS, NEW = 10, 4, 300, 60


def trials(table, seed):
    """A fifth of the classes are kept from the fit, and files are drawn from the unfitted rows."""
    rng, sizes = np.random.default_rng(seed), np.bincount(table.truth)
    unseen = np.zeros(len(table.truth), bool)
    while not NEW <= unseen.sum() < len(unseen) / 2:
        unseen = np.isin(table.truth, rng.choice(len(sizes), max(1, len(sizes) // 5), False))
    known = rng.permutation(np.flatnonzero(~unseen))
    fitted, spare = np.split(known, [min(2000, len(known) // 2)])
    encoder = TableEncoder().fit(table.frame[fitted])
    X, spans = encoder.matrix(table.frame), spans_of(encoder)
    reference = as_reference(X[fitted[: reference_rows(encoder)]])
    strangers = Strangers.of(reference, spans)
    for _ in range(FILES):
        same = rng.choice(spare, ROWS, False)
        new = rng.choice(np.flatnonzero(unseen), NEW, False)
        files = same, rng.permutation(np.r_[same[NEW:], new])
        drifted = [compare(reference, X[rows], spans).drifted for rows in files]
        yield [*drifted, strangers(X[same]).mean(), strangers(X[new]).mean()]


def measure(path):
    table = Table(*read_table(path)).sample(5000)
    return np.mean([each for seed in range(SPLITS) for each in trials(table, seed)], axis=0)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--data", type=Path, required=True, help="with tables/ and text/ in it")
    arguments = options.parse_args()
    found = Parallel(-1)(delayed(measure)(arguments.data / f"{name}.parquet") for name in SETS)
    named = [*zip((Path(n).name for n in SETS), found, strict=True), ("**All**", np.mean(found, 0))]
    header = ["Table", "Files flagged, same source", "Files flagged, a fifth new"]
    header += ["Rows marked, known classes", "Rows marked, new classes"]
    rows = [[name, *(f"{share:.1%}" for share in shares)] for name, shares in named]
    publish("drift", header, rows, arguments.write)
