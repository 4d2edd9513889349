import numpy as np
import pytest
from scipy.optimize import linprog

from fewlabel.bounds import (
    best_threshold,
    conditional_risk_bound,
    gibbs_risk,
    joint_risk_bound,
    risk_bound,
)

seeds = pytest.mark.parametrize("seed", range(60))


def random_vote(seed):
    """Margins (with ties and zeros for odd seeds), where the vote is wrong, and its Gibbs risk."""
    rng = np.random.default_rng(seed)
    margins = rng.beta(*rng.uniform(0.4, 3, 2), size=rng.integers(1, 60))
    margins = margins.round(1) if seed % 2 else margins
    wrong = rng.random(len(margins)) < rng.uniform(0, 1.5) * (1 - margins)
    return margins, wrong, gibbs_risk(margins, wrong)


def solver_bound(margins, gibbs, threshold):
    budget = len(margins) * max(0, gibbs + (margins.mean() - 1) / 2)
    counted = (margins > threshold).astype(float)
    return -linprog(-counted, A_ub=[margins], b_ub=[budget], bounds=(0, 1)).fun / len(margins)


@seeds
def test_bounds_equal_the_linear_programme(seed):
    margins, _, gibbs = random_vote(seed)
    gibbs = min(1, gibbs + 0.05 * (seed % 3))
    assert risk_bound(margins, gibbs) == pytest.approx(solver_bound(margins, gibbs, -1), abs=1e-9)
    for threshold in (0, 0.3, margins[0], 1):
        joint, share = solver_bound(margins, gibbs, threshold), np.mean(margins > threshold)
        assert joint_risk_bound(margins, gibbs, threshold) == pytest.approx(joint, abs=1e-9)
        conditional = conditional_risk_bound(margins, gibbs, threshold)
        assert conditional == pytest.approx(joint / share if share else 0, abs=1e-9)


@seeds
def test_joint_bound_is_the_infimum_that_the_theorem_states(seed):
    margins, _, gibbs = random_vote(seed)
    budget, above = gibbs + (margins.mean() - 1) / 2, margins > 0.2
    terms = [above.mean()]
    for gamma in [*margins[above], 1]:
        between = above & (margins < gamma)
        terms.append(between.mean() + max(0, budget - np.mean(margins * between)) / gamma)
    assert joint_risk_bound(margins, gibbs, 0.2) == pytest.approx(min(terms), abs=1e-9)


@seeds
def test_the_true_gibbs_risk_never_gives_less_than_the_true_risk(seed):
    margins, wrong, gibbs = random_vote(seed)
    assert risk_bound(margins, gibbs) >= wrong.mean() - 1e-9
    assert joint_risk_bound(margins, gibbs, 0.4) >= np.mean(wrong & (margins > 0.4)) - 1e-9


def test_bound_is_exact_when_the_smallest_margins_are_the_wrong_ones():
    margins = np.linspace(0.01, 1, 100)
    assert risk_bound(margins, gibbs_risk(margins, margins < 0.175)) == pytest.approx(0.17)


@seeds
@pytest.mark.parametrize("paper", [True, False])
def test_best_threshold_equals_trying_them_all(seed, paper):
    margins, _, gibbs = random_vote(seed)
    gibbs = 0.5 if paper else gibbs
    tried = [cut for cut in np.unique([0, *margins]) if (margins > cut).any()] or [0]
    risks = np.array([conditional_risk_bound(margins, gibbs, cut) for cut in tried])
    most_rows = tried[np.argmax(risks < risks.min() + 1e-12)]
    found = best_threshold(margins, gibbs)
    assert ((margins > found) == (margins > most_rows)).all()
    assert ((margins >= found) == (margins > found)).all() or not margins.any()


def test_equal_bounds_go_to_the_most_rows():
    assert best_threshold([0.2, 0.6, 1.0], gibbs_risk=0.2) < 0.2


def test_zero_margins_count_as_wrong():
    assert risk_bound([0, 0], 0.5) == 1
    assert risk_bound([0, 1], 0.25) == 0.5


@pytest.mark.parametrize(
    ("margins", "gibbs", "message"),
    [
        ([0.2, 0.4], 0.1, "impossible"),
        ([0.2, -0.4], 0.5, "between 0 and 1"),
        ([0.2, np.nan], 0.5, "between 0 and 1"),
        ([], 0.5, "non-empty"),
        ([0.2], 1.5, "at most 1"),
    ],
)
def test_bad_input(margins, gibbs, message):
    with pytest.raises(ValueError, match=message):
        risk_bound(margins, gibbs)
