"""The classes' intervals, against exact intervals and against simulated audits."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import beta, chisquare

from fewlabel.audit.aiming import Aim, Checks
from fewlabel.audit.chances import Chances
from fewlabel.audit.counting import count_classes


def population(kind, size=3000, seed=0):
    """A class of 3% and two common ones, with a model that is good, useless or sure and wrong."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, size, p=[0.6, 0.37, 0.03])
    seen = {"good": truth, "useless": rng.permutation(truth), "blind": truth % 2}[kind]
    signs = (8 if kind == "blind" else 3) * np.eye(3)[seen] + rng.normal(size=(size, 3))
    return softmax(3 * signs + np.log([0.6, 0.37, 0.03]), axis=1), truth


def even(size, rows, rng):
    return Checks.even(rng.choice(size, rows, replace=False), size)


@pytest.mark.parametrize("aimed", [False, True])
@pytest.mark.parametrize("kind", ["good", "useless", "blind"])
def test_every_interval_holds_whatever_the_model(kind, aimed):
    probabilities, truth = population(kind)
    chances, rng, held = Chances.of(probabilities), np.random.default_rng(1), []
    predicted, aim = probabilities.argmax(axis=1), Aim.of(chances, 2, 200, 29)
    totals, hits = np.bincount(truth), np.bincount(truth[truth == predicted], minlength=3)
    precisions = hits / np.maximum(np.bincount(predicted, minlength=3), 1)
    for _ in range(150):
        checks = aim.draw(rng) if aimed else even(len(truth), 200, rng)
        found = count_classes(chances, checks, truth[checks.rows], np.zeros(3), 0.95)
        pairs = (found.total, totals), (found.precision, precisions), (found.recall, hits / totals)
        final = np.where(np.isin(np.arange(len(truth)), checks.rows), truth, predicted)
        labeled_so = np.bincount(truth[final == truth], minlength=3) / totals
        held.append([*((f.low <= v) & (v <= f.high) for f, v in pairs), found.found <= labeled_so])
    assert np.mean(held, axis=0).min() >= 0.92
    assert np.mean(held) >= 0.95


@pytest.mark.parametrize("seen", [0, 1, 9, 60])
def test_with_no_model_the_interval_is_that_of_clopper_and_pearson(seen):
    size, rows = 300_000, 300
    chances = Chances.of(np.tile([1.0, 0.0], (size, 1)))
    answers = (np.arange(rows) < seen).astype(int)
    total = count_classes(chances, Checks.even(np.arange(rows), size), answers, 0, 0.95).total
    low = beta.ppf(0.025, seen, rows - seen + 1) if seen else 0
    assert total.low[1] / size == pytest.approx(low, rel=0.05, abs=5e-5)
    assert total.high[1] / size == pytest.approx(beta.ppf(0.975, seen + 1, rows - seen), rel=0.05)


def test_a_good_model_narrows_the_totals_and_an_aim_narrows_its_own():
    (probabilities, truth), rng = population("good", 20_000), np.random.default_rng(0)

    def widths(chances, draw):
        draws = [draw() for _ in range(10)]
        totals = [count_classes(chances, c, truth[c.rows], 0, 0.95).total for c in draws]
        return np.mean([each.high - each.low for each in totals], axis=0)

    good, useless = Chances.of(probabilities), Chances.of(rng.permutation(probabilities))
    plain, narrow = (widths(each, lambda: even(20_000, 600, rng)) for each in (useless, good))
    assert np.all(narrow < 0.7 * plain)
    assert widths(good, lambda: Aim.of(good, 2, 600, 29).draw(rng))[2] < 0.9 * narrow[2]


def test_checking_every_row_gives_the_true_figures_with_the_given_labels():
    probabilities, truth = population("good", 200)
    checks, given = Checks.even(np.arange(200), 200), np.array([5, 6, 7])
    found = count_classes(Chances.of(probabilities), checks, truth, given, 0.95)
    assert found.total.low.tolist() == found.total.high.tolist()
    assert found.total.low.tolist() == (np.bincount(truth) + given).tolist()
    assert found.found.tolist() == [1, 1, 1]


def test_a_row_with_no_answer_may_be_of_any_class():
    probabilities, truth = population("blind", 200)
    answers = np.where(truth == 2, -1, truth)
    found = count_classes(
        Chances.of(probabilities), Checks.even(np.arange(200), 200), answers, 0, 0.95
    )
    assert (found.total.low[2], found.total.high[2]) == (0, np.sum(truth == 2))


def test_an_aimed_draw_has_a_uniform_part_and_weights_that_are_fair():
    chances, rng = Chances.of(population("good", 600)[0]), np.random.default_rng(0)
    aim, uniform, weighted = Aim.of(chances, 2, 120, 29), np.zeros(600), np.zeros(600)
    for _ in range(400):
        checks = aim.draw(rng)
        assert (len(set(checks.rows)), checks.uniform.sum()) == (120, aim.uniform)
        assert checks.weights.sum() == pytest.approx(600)
        uniform[checks.rows[checks.uniform]] += 1
        weighted[checks.rows] += checks.weights / 400
    assert 29 <= aim.uniform < 120
    assert chisquare(uniform).pvalue > 0.01
    assert np.abs(weighted - 1).max() < 0.5


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_the_kept_chances_add_up_as_the_full_ones_do(n_classes):
    probabilities = np.random.default_rng(0).dirichlet(np.ones(n_classes) / 3, 500)
    chances = Chances.of(probabilities)
    kept = chances.dense()
    assert np.allclose(np.sort(kept)[:, -2:], np.sort(probabilities)[:, -2:], atol=1e-6)
    assert np.allclose(kept.sum(axis=1), 1, atol=1e-5)
    assert np.allclose(chances.totals(), kept.sum(axis=0), atol=1e-3)
    assert np.allclose(chances.of_class(1), kept[:, 1])
    assert 1 - chances.with_error(0.05).values[:, 0].mean() == pytest.approx(0.05, abs=1e-4)
