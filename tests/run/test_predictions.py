"""The order and the digests of frozen predictions, on which an open audit depends."""

import hashlib

import numpy as np
import polars as pl
import pytest

from fewlabel.audit.procedure import by_confidence
from fewlabel.run.folder.predictions import fingerprint, ranked


def test_rows_are_ranked_as_the_library_s_audit_ranks_them():
    rng = np.random.default_rng(0)
    given, confidence = rng.random(5000) < 0.1, rng.random(5000, "f4").round(1)
    ranks = ranked(pl.DataFrame({"given": given, "confidence": confidence}), 7)["rank"].to_numpy()
    expected = by_confidence(confidence[~given], np.random.default_rng(7))
    assert ranks[~given].argsort().tolist() == expected.tolist()
    assert set(ranks[given]) == {-1}


@pytest.mark.parametrize(
    "rows", [[(3, 0, 1), (5, 0, 0), (9, 0, 1)], [(3, 0, 1), (3, 1, 0), (3, 2, 1)]]
)
def test_the_fingerprint_is_that_of_the_sorted_rows(rows):
    schema = {"exact": pl.UInt64, "copy": pl.UInt32, "code": pl.Int16}
    frame = pl.DataFrame(rows, schema, orient="row")
    expected = hashlib.sha256(b"['a', 'b']" + b"".join(c.to_numpy().tobytes() for c in frame))
    assert fingerprint(frame.reverse().with_columns(given=False), "ab") == expected.hexdigest()
