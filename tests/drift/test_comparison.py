import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom

from fewlabel.drift.comparison import compare, smaller_tails
from fewlabel.drift.space import as_reference, spans_of
from fewlabel.drift.strangers import Strangers
from fewlabel.features import TableEncoder

WORDS = np.array(
    [a + b + c for a in "bdfgklmnpr" for b in "aeiou" for c in ("nt", "rk", "ld", "s")]
)


def table(size, seed, month=1):
    """Skewed, tied, rare and missing values, with words of which many are rare."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=size)
    return pl.DataFrame(
        {
            "x": x,
            "twin": x + 0.2 * rng.normal(size=size),
            "amount": np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(size=size)),
            "children": rng.poisson(0.3, size),
            "city": WORDS[rng.zipf(1.7, size) % 60],
            "day": [f"2026-{month:02}-{day:02}" for day in rng.integers(1, 29, size)],
            "note": [" ".join(WORDS[rng.zipf(1.3, 8) % 200]) for _ in range(size)],
        }
    )


def drift(old, new):
    encoder = TableEncoder(text_model=None).fit(old)
    return compare(as_reference(encoder.matrix(old)), encoder.matrix(new), spans_of(encoder))


def test_later_files_from_the_same_source_seldom_drift():
    alarms = [drift(table(400, seed), table(150, 100 + seed, 2)).drifted for seed in range(30)]
    assert sum(alarms) <= 2


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("amount", pl.col("amount") * 2),
        ("amount", pl.when(pl.int_range(pl.len()) % 3 > 0).then("amount")),
        ("children", pl.col("children") + (pl.int_range(pl.len()) % 4 == 0)),
        ("city", pl.when(pl.int_range(pl.len()) % 4 > 0).then("city").otherwise(pl.lit("oslo"))),
        ("note", pl.col("note") + " bars bars bent bent"),
    ],
)
def test_the_column_that_changed_is_named(column, change):
    found = drift(table(1000, 0), table(300, 1).with_columns(change.alias(column)))
    assert (found.drifted, found.columns) == (True, [column])


def test_columns_that_no_longer_go_together_are_drift_in_none_of_them():
    old, new = (table(size, seed).select("x", "twin") for size, seed in ((1000, 0), (300, 1)))
    found = drift(old, new.with_columns(-pl.col("twin")))
    assert (found.drifted, found.columns) == (True, [])


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_few_rows_are_compared_too(size):
    assert not drift(table(200, 0), table(size, 1)).drifted


def test_strangers_are_marked_and_few_others_whichever_rows_come_with_them():
    old, new = (table(size, seed).select("x", "twin") for size, seed in ((1000, 0), (2000, 1)))
    encoder = TableEncoder().fit(old)
    strangers = Strangers.of(encoder.matrix(old), spans_of(encoder))
    marked = strangers(X := encoder.matrix(new))
    assert 0.005 < marked.mean() < 0.04
    assert strangers(X[:50]).tolist() == marked[:50].tolist()
    assert strangers(X + np.array([0, 2])).mean() > 0.95


@pytest.mark.parametrize("drawn", [1, 40, 299])
def test_the_tails_are_those_of_scipy(drawn):
    marked = np.array([0, 1, 7, 7, 150, 299, 300])
    law = hypergeom(300, marked, drawn)
    for found in (*law.support(), law.median().astype(int)):
        expected = np.minimum(law.cdf(found), law.sf(found - 1))
        np.testing.assert_allclose(smaller_tails(found, marked, drawn, 300), expected, rtol=1e-9)
