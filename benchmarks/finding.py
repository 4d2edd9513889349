"""How soon `suggest(find=...)` finds a class, and how well it tells how many rows are left."""

from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

import numpy as np
import polars as pl
from asreview import ActiveLearningCycle
from asreview.models.models import get_ai_config
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn.ensemble import RandomForestClassifier

from benchmarks.common import parser, publish, read_table
from fewlabel import AutoClassifier
from fewlabel.features import TableEncoder
from fewlabel.suggestion.choosing import choose
from fewlabel.suggestion.hunting import hunt
from fewlabel.suggestion.remaining import Bands, Prior, remaining
from fewlabel.targets.labels import Labels

SEEDS, BATCH, RECALL = range(3), 10, 0.95
SHAPES = [(2000, 0.03), (2000, 0.01), (1000, 0.2), (12_000, 0.01), (2000, 0.03), (12_000, 0.05)]
"""The most rows of other classes, and the sought ones for each of them, in the estimate's hunts."""
STAGES = {"Under half": (0, 0.5), "50% to 90%": (0.5, 0.9), "Over 90%": (0.9, 1), "All": (1, 2)}


@dataclass
class Case:
    name: str
    frame: pl.DataFrame
    sought: np.ndarray

    @classmethod
    def screening(cls, path):
        frame = pl.read_parquet(path)
        return cls(path.stem, frame.drop("label"), (frame["label"] == "include").to_numpy())

    @classmethod
    def rare(cls, path, n_others=2000, share=0.03):
        """The smallest class that has 50 rows, cut down to be rare."""
        frame, truth = read_table(path)
        sizes, rng = np.bincount(truth), np.random.default_rng(0)
        sought = truth == np.argmin(np.where(sizes >= 50, sizes, np.inf))
        others = rng.permutation(np.flatnonzero(~sought))[:n_others]
        own = rng.permutation(np.flatnonzero(sought))[: max(10, round(share * len(others)))]
        rows = rng.permutation(np.r_[own, others])
        return cls(path.stem, frame[rows], sought[rows])

    def starts(self, seed):
        """The labeled rows that people may begin with."""
        order = np.random.default_rng(seed).permutation(len(self.sought))
        own, others = order[self.sought[order]], order[~self.sought[order]]
        return {
            "one of each": np.r_[others[0], own[0]],
            "one example": own[:1],
            "many examples": own[: len(own) // 4],
            "five of each": np.r_[own[:5], others[:5]],
            "some at random": np.union1d(order[:60], own[0]),
            "many at random": np.union1d(order[: min(500, len(order) // 3)], own[0]),
        }


def ours(case):
    model = AutoClassifier(warm_start=True, random_state=0)

    def ask(seen):
        y = np.full(len(case.sought), np.nan)
        y[seen] = case.sought[seen]
        return choose(model, case.frame, y, BATCH, None, (), find=1).rows

    return ask


def asreview(case):
    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    X = cycle.transform(_as_papers(case.frame))

    def ask(seen):
        cycle.fit(X[seen], case.sought[seen].astype(int))
        free = np.setdiff1d(np.arange(len(case.sought)), seen)
        return free[cycle.rank(X[free])[:BATCH]]

    return ask


def _as_papers(frame):
    """ASReview reads the columns "title" and "abstract"."""
    names = dict(zip(frame.columns, ["title", "abstract"], strict=False))
    return frame.rename(names).to_pandas().reindex(columns=["title", "abstract"]).fillna("")


def random_forest(case):
    X = TableEncoder().fit_transform(case.frame)
    forest = RandomForestClassifier(class_weight="balanced", random_state=0)

    def ask(seen):
        free = np.setdiff1d(np.arange(len(X)), seen)
        chances = forest.fit(X[seen], case.sought[seen]).predict_proba(X[free])[:, 1]
        return free[np.argsort(-chances, kind="stable")[:BATCH]]

    return ask


def rows_read(case, method):
    """The mean number of rows up to the one that brings the recall to its goal."""
    ask, goal, counts = method(case), RECALL * case.sought.sum(), []
    for seed in SEEDS:
        seen = case.starts(seed)["one of each"]
        while case.sought[seen].sum() < goal:
            seen = np.r_[seen, ask(seen)]
        counts.append(np.argmax(np.cumsum(case.sought[seen]) >= goal) + 1)
    return np.mean(counts)


def speed_rows(cases, peer, peer_name, parallel):
    ours_, theirs = (
        np.array(parallel(delayed(rows_read)(case, method) for case in cases))
        for method in (ours, peer)
    )
    rows = [
        [c.name, f"{c.sought.sum()} of {len(c.sought):,}", f"{a:,.0f}", f"{peer_name}: {b:,.0f}"]
        for c, a, b in zip(cases, ours_, theirs, strict=True)
    ]
    rows = [[*row, f"{ratio:.2f}"] for row, ratio in zip(rows, ours_ / theirs, strict=True)]
    return [*rows, ["**Geometric mean**", "", "", "", f"**{gmean(ours_ / theirs):.2f}**"]]


@dataclass
class Moment:
    """What the estimate is made from at one step of a hunt, and the truth."""

    bands: Bands
    found: int
    left: int


def moments(case, seeds):
    """Each seed takes another way to start. Batches grow, so early steps are not outnumbered."""
    model, found = AutoClassifier(warm_start=True, random_state=0), []
    for seed in seeds:
        starts, rng = list(case.starts(seed).values()), np.random.default_rng(seed)
        seen = starts[seed % len(starts)]
        while len(seen) < min(0.6 * len(case.sought), 1500):
            labels = Labels(np.arange(2), np.full(len(case.sought), -1))
            labels.codes[seen] = case.sought[seen]
            scores, free = hunt(model, case.frame, labels, None, rng).scores, labels.unlabeled
            counts = case.sought[seen].sum(), case.sought[free].sum()
            found.append(Moment(Bands.of(scores, labels), *counts))
            seen = np.r_[seen, free[np.argsort(-scores[free])[: max(BATCH, len(seen) // 4)]]]
    return found


def estimates(some, prior):
    return np.array([astuple(remaining(moment.bands, prior)) for moment in some])


def estimate_rows(name, some):
    found, left = np.array([[moment.found, moment.left] for moment in some]).T
    (estimate, low, high), recall, rows = estimates(some, Prior()).T, found / (found + left), []
    for stage, (least, most) in STAGES.items():
        at = (recall >= least) & (recall < most)
        medians = (f"{np.median(each[at]):.0f}" for each in (left, estimate, low, high))
        shares = (f"{np.mean(each[at]):.0%}" for each in (left > high, left < low))
        ratio = np.median(((estimate + 1) / (left + 1))[at])
        rows.append([name, stage, "{} / {} ({} to {})".format(*medians), f"{ratio:.2f}", *shares])
    return rows


def loss(some, prior):
    """The quantile loss of the three figures as logarithms, weighted so that they count alike.

    The upper bound is judged at 97.5%, not 95%, since one that is too low ends a hunt early.
    """
    misses = np.log1p([[moment.left] for moment in some]) - np.log1p(estimates(some, prior))
    levels = np.array([0.5, 0.05, 0.975])
    return np.maximum(levels * misses, (levels - 1) * misses).mean(axis=0) @ [1, 4, 6]


def fit_prior(some):
    """Change one constant at a time, by ever smaller factors, for as long as that helps."""
    prior, least = Prior(), loss(some, Prior())
    for step in (1.6, 1.25):
        for field in fields(Prior):
            for factor in (step, 1 / step):
                while True:
                    value = float(f"{getattr(prior, field.name) * factor:.2g}")
                    tried = replace(prior, **{field.name: value})
                    if (found := loss(some, tried)) > least - 0.002:
                        break
                    prior, least = tried, found
    return prior


def varied_moments(paths, parallel):
    cases = [Case.rare(path, *SHAPES[i % len(SHAPES)]) for i, path in enumerate(paths)]
    # The shapes and the ways to start both come round in six, so the seeds shift in each round.
    jobs = (
        delayed(moments)(case, range(i + i // 6, i + i // 6 + 3)) for i, case in enumerate(cases)
    )
    return [moment for each in parallel(jobs) for moment in each]


if __name__ == "__main__":
    options = parser(__doc__)
    for name in ("screening", "text", "tables"):
        options.add_argument(
            f"--{name}", type=Path, required=True, help="a folder of Parquet files"
        )
    options.add_argument("--fit", action="store_true", help="print the best Prior, and stop")
    arguments, parallel = options.parse_args(), Parallel(-1)
    papers, texts, tables = (
        sorted(folder.glob("*.parquet"))
        for folder in (arguments.screening, arguments.text, arguments.tables)
    )
    varied = varied_moments(texts + tables, parallel)
    if arguments.fit:
        print(fit_prior(varied[::3]))  # Neighboring steps of a hunt say much the same.
        raise SystemExit
    screening = list(map(Case.screening, papers))
    rows = speed_rows(screening, asreview, "ASReview", parallel)
    rows += speed_rows(list(map(Case.rare, texts)), asreview, "ASReview", parallel)
    rows += speed_rows(list(map(Case.rare, tables[2::4])), random_forest, "Random forest", parallel)
    header = ["Table", "Sought rows", "Rows read for 95% of them", "The peer's", "Ratio"]
    publish("finding", header, rows, arguments.write)

    aside = [m for each in parallel(delayed(moments)(c, range(6)) for c in screening) for m in each]
    rows = estimate_rows("Text and tables", varied) + estimate_rows("Screening, kept aside", aside)
    header = ["Hunts", "Found so far", "Median left / estimate (interval)", "Estimate over truth"]
    header += ["Truth above the interval", "Truth below it"]
    publish("left", header, rows, arguments.write)
