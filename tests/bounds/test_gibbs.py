import numpy as np
import pytest
from support import example

from fewlabel.bounds import gibbs_risk, gibbs_risk_bound


def test_gibbs_risk_is_the_mean_error_of_the_voters():
    rng = np.random.default_rng(0)
    voters, truth = rng.choice([-1, 1], (50, 7)), rng.choice([-1, 1], 50)
    weights = rng.dirichlet(np.ones(7))
    vote = voters @ weights
    expected = np.mean(voters != truth[:, None], axis=0) @ weights
    assert gibbs_risk(np.abs(vote), np.sign(vote) != truth) == pytest.approx(expected)


def test_reference_value():
    assert gibbs_risk_bound(0.1, 100, 1500, kl=0, delta=0.05) == pytest.approx(0.26348, abs=5e-6)


def test_bound_loosens_with_less_evidence_and_stops_at_one():
    base = gibbs_risk_bound(0.1, 100, 1500)
    assert 0 < gibbs_risk_bound(0, 100, 1500) < base < gibbs_risk_bound(0.1, 50, 1500)
    assert base < gibbs_risk_bound(0.1, 100, 1500, delta=0.01)
    assert (
        base < gibbs_risk_bound(0.1, 100, 1500, kl=5) < gibbs_risk_bound(0.1, 100, 1500, 1e4) == 1
    )
    assert gibbs_risk_bound(1, 100, 1500) == 1


@pytest.mark.parametrize("n_labeled", [19, 81])
def test_bound_refuses_sizes_that_the_corollary_does_not_cover(n_labeled):
    with pytest.raises(ValueError, match="at least 20 and at most 80"):
        gibbs_risk_bound(0.1, n_labeled, 100)


def test_the_example_gives_true_bounds_that_say_something():
    run = example("bound_from_labels")["bounds_and_truths"]
    for seed in range(20):
        for bound, truth in run(seed).values():
            assert truth <= bound < 0.5
