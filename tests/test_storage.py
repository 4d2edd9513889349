import io
import json
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from support import blobs

from fewlabel import AutoClassifier, SelfLearningClassifier, TransductiveSVM, load, save
from fewlabel.errors import InputError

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


@pytest.mark.parametrize("inner", [LogisticRegression(C=3), RandomForestClassifier(5)])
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
