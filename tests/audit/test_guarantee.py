from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from fewlabel.audit import Audit, Plan, error_bound
from fewlabel.audit.sampling import Sample


@pytest.mark.parametrize(
    ("case", "bound"),
    [((0, 59, 10_000), 0.0493), ((10, 100, 1400), 226 / 1400), ((3, 100, 100), 0.03)],
)
def test_known_bounds(case, bound):
    assert error_bound(*case) == pytest.approx(bound)


@given(st.lists(st.integers(0, 300), min_size=3, max_size=3), st.sampled_from([0.013, 0.047, 0.31]))
def test_the_bound_is_the_largest_count_that_scipy_finds_plausible(counts, risk):
    errors, checked, population = np.sort(counts).tolist()
    population += 1
    chances = hypergeom.cdf(errors, population, np.arange(population + 1), checked)
    assert (
        Sample(population, checked).most_wrong(errors, risk) == np.flatnonzero(chances > risk)[-1]
    )


@pytest.mark.parametrize(
    ("ranks", "accepted"),
    [([4000], 10_000), ([1000, 4000], 0), ([4000, 7000, 7500, 9000, 9500], 7500)],
)
def test_known_accepted_rows(ranks, accepted):
    assert Sample(10_000, 100).accepted(np.array(ranks), 0.1, 0.05) == accepted


@given(st.sets(st.integers(0, 399), max_size=25), st.sampled_from([0.1, 0.25]))
def test_accepting_equals_testing_one_size_after_another(ranks, tolerance):
    sample, ranks = Sample(400, 80), np.array(sorted(ranks))
    need = [np.ceil(sample.most_wrong(k, 0.05) / tolerance - 1e-9) for k in range(81)]
    size, passed = int(need[max(k for k in range(81) if need[k] <= 400) // 3]), 0
    while size <= 400 and need[np.sum(ranks < size)] <= size:
        size, passed = size + 1, size
    assert sample.accepted(ranks, tolerance, 0.05) == passed


def test_the_bound_for_all_sizes():
    sample = Sample(10_000, 100)
    level = sample.level_for_all(0.05)
    assert [sample.most_wrong(k, level) for k in range(4)] == [573, 782, 962, 1126]
    small = Sample(14, 5)
    failures = [
        any(small.most_wrong(int(np.sum(np.array(draw) < size)), 0.1) < size for size in range(15))
        for draw in combinations(range(14), 5)
    ]
    assert small._fails_anywhere(0.1) == pytest.approx(np.mean(failures))


@pytest.mark.parametrize("tied", [False, True])
def test_claims_fail_at_most_one_time_in_twenty_when_barely_false(tied):
    wrong = np.arange(2000) % 200 < 21 if tied else np.diff(np.ceil(np.arange(2001) * 0.101)) > 0
    confidences, failed = np.ones(2000) if tied else -np.arange(2000), []
    for seed in range(600):
        audit = Audit(np.zeros(2000), confidences, 100, random_state=seed)
        result = audit.certify(wrong[audit.rows] * 1.0)
        too_many = wrong[result.accepted].sum() > 0.1 * result.accepted_rows
        failed.append([wrong.mean() > result.error_bound, too_many])
    assert all(0 < rate < 0.07 for rate in np.mean(failed, axis=0))


def test_real_draws_differ_and_blanks_count_as_wrong():
    labels, confidences = ["a"] * 1000, np.ones(1000)
    audit = Audit(labels, confidences, 50)
    assert set(audit.rows) != set(Audit(labels, confidences, 50).rows)
    result = audit.certify(["a"] * 47 + ["b", None, np.nan])
    assert (result.errors, result.unanswered) == (3, 2)
    with pytest.raises(ValueError, match="49 answers for 50"):
        audit.certify(["a"] * 49)
    with pytest.raises(ValueError, match="mix numbers and text"):
        audit.certify([1] * 50)


def test_too_few_rows_are_refused_with_the_number_needed():
    with pytest.raises(ValueError, match="needs at least 59 rows"):
        Audit(np.zeros(10_000), np.ones(10_000), rows=58, max_error=0.05)
    rows = Plan.of(10_000, 300, 0.1).rows_needed(0.05)
    assert error_bound(int(np.ceil(0.05 * rows)), rows, 10_000) <= 0.1
