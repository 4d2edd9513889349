import io
import json
import os
from dataclasses import dataclass, fields, is_dataclass
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from support import blobs
from torch import nn

from fewlabel import (
    AutoClassifier,
    ClusterThenLabelClassifier,
    SelfLearningClassifier,
    TransductiveSVM,
    load,
    save,
)
from fewlabel.errors import InputError
from fewlabel.neural import NeuralClassifier
from fewlabel.numerics.linear import Linear
from fewlabel.storage import schema

X, _, Y = blobs()


@pytest.fixture
def path(tmp_path):
    save(TransductiveSVM("rbf", n_landmarks=10).fit(X, Y), tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, name, content):
    with ZipFile(path) as archive:
        parts = {each: archive.read(each) for each in archive.namelist()} | {name: content}
    with ZipFile(path, "w") as archive:
        for each, data in parts.items():
            archive.writestr(each, data)


def test_a_damaged_file_is_refused_or_predicts_the_same(path):
    whole, expected, refused = path.read_bytes(), load(path).predict_proba(X), 0
    for place in np.random.default_rng(0).integers(len(whole), size=150):
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :],
        ):
            path.write_bytes(damaged)
            try:
                assert_array_equal(load(path).predict_proba(X), expected)
            except InputError:
                refused += 1
    assert refused > 250


@pytest.mark.parametrize(
    "stored", [["system", {"command": "true"}], ["array", "../x"], ["eval", ["1"]]]
)
def test_a_file_cannot_name_other_types(path, stored):
    rewrite(path, "model.json", json.dumps({"format_version": 1, "model": stored}))
    with pytest.raises(InputError, match="damaged"):
        load(path)


def test_a_pickle_inside_is_not_opened(path):
    np.save(pickled := io.BytesIO(), np.array([print], object))
    rewrite(path, "0.npy", pickled.getvalue())
    with pytest.raises(InputError, match="allow_pickle"):
        load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    rewrite(path, "model.json", '{"format_version": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        load(path)


def test_the_default_stores_nothing_of_scikit_learn(path):
    model = AutoClassifier(random_state=0).fit(X, np.where(Y >= 0, Y.astype(str), None))
    save(model, path)
    assert load(path).summary_.weights == model.summary_.weights
    assert b"Tree" not in ZipFile(path).read("model.json")


@pytest.mark.parametrize("inner", [LogisticRegression(alpha=0.3), RandomForestClassifier(5)])
@pytest.mark.parametrize("classes", [2, 3])
def test_wrapped_classifiers_become_plain_arrays(path, inner, classes):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = SelfLearningClassifier(inner).fit(frame, np.minimum(Y, classes - 1))
    save(model, path)
    assert_allclose(
        load(path).predict_proba(frame[list("dcba")]), model.predict_proba(frame), atol=1e-12
    )
    assert load(path).estimator.get_params() == inner.get_params()


def test_what_cannot_be_stored_leaves_the_earlier_file(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="with a SVC in it"):
        save(SelfLearningClassifier(SVC()).fit(X, Y), path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def choices(**options):
    return st.fixed_dictionaries({name: st.sampled_from(v) for name, v in options.items()})


FORESTS = st.builds(
    lambda kind, options: kind(3, **options),
    st.sampled_from([RandomForestClassifier, ExtraTreesClassifier]),
    choices(
        max_leaf_nodes=[None, 2, 9],
        max_depth=[None, 3],
        min_samples_leaf=[1, 4],
        criterion=["gini", "entropy"],
        bootstrap=[True, False],
        ccp_alpha=[0, 0.02],
        class_weight=[None, "balanced", "balanced_subsample", {0: 5, 1: 0.1}],
        monotonic_cst=[None, None, [1, -1, 0, 1], np.array([0, 0, -1, 1])],
    ),
)
LOGISTICS = choices(
    solver=["lbfgs", "saga", "newton-cholesky"],
    alpha=[100, 0.1],
    fit_intercept=[True, False],
    class_weight=[None, "balanced"],
).map(lambda options: LogisticRegression(**options))


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=120)
@given(
    inner=FORESTS | LOGISTICS,
    case=choices(
        classes=[2, 3],
        form=["array", "gaps", "new gaps", "sparse", "frame"],
        clusters=[False, False, True],
        state=[int, np.random.RandomState],
    ),
    seed=st.integers(0, 99),
)
def test_whatever_is_saved_predicts_the_same(tmp_path_factory, inner, case, seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(120) % case["classes"]
    rows = rng.normal(truth[:, None] * [1, -1, 0, 0.5])
    if "gaps" in case["form"]:
        first = 0 if case["form"] == "gaps" else 80
        rows[first:][rng.random(rows[first:].shape) < 0.2] = np.nan
    forms = {"sparse": sparse.csr_array, "frame": lambda X: pd.DataFrame(X, columns=list("abcd"))}
    fitted, new = map(forms.get(case["form"], np.asarray), (rows[:80], rows[80:]))
    y, inner = np.where(np.arange(80) < 50, truth[:80], -1), clone(inner)
    inner.set_params(random_state=case["state"](seed))
    model = SelfLearningClassifier(inner, max_rounds=1, random_state=0)
    if case["clusters"]:
        model = ClusterThenLabelClassifier(KMeans(9), inner, random_state=0)
    try:
        expected = model.fit(fitted, y).predict_proba(new)
    except ValueError:  # scikit-learn does not take every mix of settings and input.
        assume(False)
    save(model, path := tmp_path_factory.getbasetemp() / "any model")
    assert_allclose(load(path).predict_proba(new), expected, atol=1e-9)
    assert_allclose(load(path).fit(fitted, y).predict_proba(new), expected, atol=1e-9)


def test_a_fitted_classifier_given_as_a_setting_stays_a_setting(path):
    model = SelfLearningClassifier(LogisticRegression().fit(X, X[:, 0] > 8)).fit(X, Y)
    save(model, path)
    assert_allclose(load(path).fit(X, Y).predict_proba(X), model.predict_proba(X))


def test_a_network_inside_another_estimator_gets_its_module(path):
    network = NeuralClassifier(nn.Linear(4, 3), steps=5)
    model = ClusterThenLabelClassifier(KMeans(3), network, random_state=0).fit(X, Y)
    save(model, path)
    assert_array_equal(load(path, module=nn.Linear(4, 3)).predict_proba(X), model.predict_proba(X))
    with pytest.raises(InputError, match="module="):
        load(path)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400])
def test_saving_over_a_file_does_not_widen_its_permissions(path, mode):
    path.chmod(mode)
    save(load(path), path)
    assert path.stat().st_mode & 0o777 & ~mode == 0


@pytest.mark.parametrize("name", schema.TYPES)
def test_the_schema_has_the_fields_of_each_class(name):
    kind, listed = schema.TYPES[name].load(), set(schema.TYPES[name].attributes.values())
    assert schema.stored_name(kind) == name
    if is_dataclass(kind):
        assert listed == {field.name for field in fields(kind)}
    else:  # What a fit adds is checked by every save.
        assert {each for each in listed if each == each.strip("_")} == set(kind().get_params(False))


def test_a_result_that_the_schema_lacks_is_not_dropped_in_silence(path):
    model = load(path)
    model.correction_ = 2
    with pytest.raises(InputError, match="schema of TransductiveSVM lacks 'correction_'"):
        save(model, path)


@dataclass(frozen=True)
class Moved:
    slopes: np.ndarray
    intercepts: np.ndarray
    iterations: int
    converged: bool
    added: str = "default"


def test_one_line_of_the_schema_follows_a_moved_and_changed_class(path, monkeypatch):
    before = load(path).linear_
    listed = "coefficients=slopes intercepts iterations converged added"
    monkeypatch.setattr("fewlabel.methods.common.plain.Moved", Moved, raising=False)
    monkeypatch.setitem(schema.TYPES, "Linear", schema.Stored("methods.common.plain:Moved", listed))
    after = load(path).linear_
    assert (type(before), type(after), after.added) == (Linear, Moved, "default")
    assert_array_equal(after.slopes, before.coefficients)
