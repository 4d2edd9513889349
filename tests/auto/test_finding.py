import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from support import blobs

from fewlabel import AutoClassifier, suggest
from fewlabel.errors import InputError
from fewlabel.representation import core
from fewlabel.suggestion import finding
from fewlabel.suggestion.choosing import choose
from fewlabel.suggestion.hunting import hunt
from fewlabel.suggestion.remaining import Bands, Remaining, remaining
from fewlabel.targets.labels import Labels


def warm():
    return AutoClassifier(warm_start=True, text_model=None, random_state=0)


def one_example(sought):
    return ["it" if row == np.argmax(sought) else None for row in range(len(sought))]


def rows_read(X, sought, graph=None):
    """How many rows a hunt from one example reads, five at a time, until it has all."""
    y, model = np.array(one_example(sought)), warm()
    while np.any(sought & (y != "it")):
        rows = choose(model, X, y, 5, graph, (), find="it").rows
        y[rows] = np.where(sought[rows], "it", "other")
    return sum(label is not None for label in y)


def texts(sought, rng, length=12):
    """Common words, among which the sought rows have a few of their own."""
    words = [a + b + c for a in "bdfgk" for b in "aeiou" for c in ("lt", "mp", "nd", "rk")]
    own = ["refund", "charged", "invoice", "overpaid"]
    return [
        " ".join([*rng.choice(words, length), *rng.choice(own if hit else words, 3, False)])
        for hit in sought
    ]


def as_numbers(sought, rng):
    X = rng.normal(size=(len(sought), 5)) + 4 * sought[:, None]
    return np.where(rng.random(X.shape) < 0.02, np.nan, X * [1, 10, 1e3, 1e-2, 1])


def as_counts(sought, rng):
    counts = rng.poisson(0.01, (len(sought), 800))
    counts[sought, :10] += rng.poisson(1.5, (sought.sum(), 10))
    return sparse.csr_array(counts)


def as_text_among_noise(sought, rng):
    noise = {"age": rng.normal(size=len(sought)), "town": rng.choice(["Ur", "Ys"], len(sought))}
    return pl.DataFrame({"body": texts(sought, rng), **noise})


def as_number_among_text(sought, rng):
    amounts = rng.normal(size=len(sought)) + 8 * sought
    return pl.DataFrame({"body": texts(np.zeros_like(sought), rng), "amount": amounts})


@pytest.mark.parametrize("make", [as_numbers, as_counts, as_text_among_noise, as_number_among_text])
def test_one_example_leads_to_the_rest(make):
    rng = np.random.default_rng(0)
    sought = rng.permutation(400) < 20
    assert rows_read(make(sought, rng), sought) <= 50


@pytest.mark.parametrize("has_columns", [False, True])
def test_links_lead_to_the_rest(has_columns):
    rng = np.random.default_rng(0)
    group = rng.permutation(400) // 20
    links = rng.random((400, 400)) < np.where(group == group[:, None], 0.3, 0.001)
    X = rng.normal(size=(400, 20)) if has_columns else None
    assert rows_read(X, group == 0, sparse.csr_array(links | links.T, dtype=float)) <= 50


def test_a_word_counts_in_whichever_text_column_it_stands():
    rng = np.random.default_rng(0)
    rows = np.arange(300)
    frame = pl.DataFrame({"title": texts(rows < 10, rng), "body": texts(rows >= 290, rng)})
    found = suggest(frame, np.where(rows < 10, 1, -1), 30, find=1, text_model=None, random_state=0)
    assert np.sum(found >= 290) >= 7


@pytest.mark.parametrize("code", [0, 1, 2])
def test_any_of_several_classes_is_found(code):
    X, truth, y = blobs()
    assert np.all(truth[suggest(X, y, 20, find=code, random_state=0)] == code)


def test_the_likeliest_come_first_and_none_that_is_taken():
    X, y = np.arange(12.0)[:, None], ["near", *[None] * 10, "far"]
    rows = suggest(X, y, 50, find="near", exclude=[2], random_state=0)
    assert sorted(rows) == [1, *range(3, 11)]
    assert rows[0] == 1
    assert min(rows[-3:]) > 5


def test_rows_outside_the_core_are_searched(monkeypatch):
    monkeypatch.setattr(core, "LEAST_ROWS", 200)
    monkeypatch.setattr(core, "MOST_ROWS", 200)
    X, truth, y = blobs((4980, 20), labels=(0, 1))
    assert np.all(truth[suggest(X, y, 19, find=1, random_state=0)] == 1)


def test_more_labels_than_are_learned_from(monkeypatch):
    monkeypatch.setattr(finding, "_MOST_OF_A_SIDE", 10)
    X, truth, y = blobs((300, 60), labels=(200, 30))
    assert np.all(truth[suggest(X, y, 30, find=1, random_state=0)] == 1)


def test_a_warm_model_notices_other_text():
    rng, sought, model = np.random.default_rng(0), np.arange(200) < 10, warm()
    for each in (sought, sought[::-1]):
        frame, y = pl.DataFrame({"body": texts(each, rng)}), one_example(each)
        cold = choose(warm(), frame, y, 9, None, (), find="it")
        again = choose(model, frame, y, 9, None, (), find="it")
        assert (again.rows.tolist(), again.left) == (cold.rows.tolist(), cold.left)


def test_an_unknown_class_gets_the_nearest_name():
    X = np.arange(3.0)[:, None]
    with pytest.raises(InputError, match="nearest name is 'fraud'"):
        suggest(X, ["fraud", "fine", None], find="Froud")
    with pytest.raises(InputError, match="no row has a label"):
        suggest(X, find="fraud")


def test_a_rows_own_label_does_not_lift_its_score():
    """With labels at random, scores that had seen them would tell them apart."""
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(600, 30)), np.r_[rng.integers(2, size=400), [-1] * 200]
    scores = hunt(warm(), X, Labels(np.arange(2), codes), None, rng).scores
    assert abs(np.corrcoef(scores[:400], codes[:400])[0, 1]) < 0.15


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([None, "a", "b"])), max_size=8))
def test_any_small_table_gets_sound_figures(cells):
    values, y = zip((0, "a"), *cells, strict=True)
    free = [row for row, label in enumerate(y) if label is None]
    choice = choose(warm(), np.array(values, float)[:, None], y, 10, None, free[:1], find="a")
    assert sorted(choice.rows) == free[1:]
    assert not choice.random.any()
    assert 0 <= choice.left.low <= choice.left.estimate <= choice.left.high <= len(free)


def test_only_a_hunt_counts_what_is_left():
    X, truth, _ = blobs()
    assert choose(warm(), X, None, 5, None, ()).left is None
    assert choose(warm(), X, truth, 5, None, (), find=1).left == Remaining(0, 0, 0)


def test_the_interval_holds_all_through_a_hunt_and_closes_in():
    held = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        sought = rng.permutation(1000) < 60
        X, y, model = rng.normal(size=(1000, 6)) + sought[:, None], np.full(1000, np.nan), warm()
        y[np.argmax(sought)] = 1
        for _ in range(12):
            choice = choose(model, X, y, 30, None, (), find=1)
            held.append(choice.left.low <= sought[np.isnan(y)].sum() <= choice.left.high)
            y[choice.rows] = sought[choice.rows]
        assert choice.left.estimate < 20
    assert np.mean(held) >= 0.85


def left_after(scores, sought, seen, sampled=None):
    codes = np.full(len(sought), -1)
    codes[seen] = sought[seen]
    return remaining(Bands.of(scores, Labels(np.arange(2), codes), sampled))


def test_hits_that_are_drawn_at_random_count_for_the_unread_rows():
    """The scores are useless here, and one row in ten is sought."""
    rng = np.random.default_rng(0)
    scores, sought, seen = rng.normal(0, 0.01, 5000), np.arange(5000) % 10 == 0, np.arange(500)
    assert left_after(scores, sought, seen, list(seen)).estimate == pytest.approx(450, rel=0.15)


def test_examples_picked_by_hand_do_not_make_the_class_common():
    rng = np.random.default_rng(0)
    scores = rng.normal(-0.6, 0.3, 5000)
    sought = rng.random(5000) < expit(6 * scores - 1)
    left = left_after(scores, sought, np.flatnonzero(sought)[:20])
    assert left.low < sought.sum() - 20 < left.high


def test_a_short_dry_spell_does_not_rule_out_more():
    scores, sought = np.r_[np.ones(20), np.linspace(-0.5, -1, 5000)], np.arange(5020) < 20
    early, late = (left_after(scores, sought, np.arange(count)) for count in (30, 4000))
    assert early.high > 20
    assert late.high < 5
