import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.datasets import load_digits, make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import blobs, error
from torch import nn

import fewlabel
from fewlabel.model_selection import hide_labels
from fewlabel.neural import Autoencoder, NeuralClassifier, terms

ALONE = {"pseudo_labels": 0, "smoothness": 0}


@pytest.fixture(scope="module")
def digits():
    X, truth = load_digits(return_X_y=True)
    return X, truth, hide_labels(truth, 50, random_state=0)


def test_terms_equal_their_formulas():
    a, b = np.random.default_rng(0).normal(size=(2, 50, 3)) * 3
    p, q, A = softmax(a, axis=1), softmax(b, axis=1), torch.tensor(a)
    P, Q = torch.tensor(p.T), torch.tensor(q.T)
    best, shares = p.max(axis=1), np.array([0.5, 0.3, 0.2])
    assert_allclose(terms.entropy(P.log(), P), entropy(p, axis=1).mean())
    assert_allclose(terms.pseudo_labels(P.log(), P), -np.mean(np.log(best) * (best > 0.9)))
    assert_allclose(terms.output_smoothness(P, Q), np.sum((p - q) ** 2) / 50)
    assert_allclose(
        terms.shares_gap(P, torch.tensor(shares)), entropy(shares, p.mean(0)), atol=1e-5
    )
    assert terms.vector_smoothness(A, A) < terms.vector_smoothness(A * 0 + 1, A * 0 + 1)


@pytest.mark.parametrize(
    "term",
    [
        {"pseudo_labels": 1},
        {"entropy": 0.5},
        *({"smoothness": 3, "smooth": s} for s in ("output", "hidden", "embedding")),
    ],
)
def test_each_term_beats_the_labels_alone(digits, term):
    X, truth, y = digits
    alone, helped = (NeuralClassifier(random_state=0, **s).fit(X, y) for s in (ALONE, ALONE | term))
    assert error(helped, truth, y) < 0.85 * error(alone, truth, y)


def test_the_users_links_are_followed():
    X, truth = make_moons(400, noise=0.05, random_state=0)
    y, W = hide_labels(truth, 2, random_state=0), sparse.csr_array(truth[:, None] == truth)
    assert error(NeuralClassifier(noise=0, random_state=0).fit(X, y, graph=W), truth, y) < 0.02


def convolutions():
    return nn.Sequential(
        nn.Conv2d(1, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(288, 10)
    )


def test_an_own_module_takes_images_is_left_untouched_and_is_saved(digits, tmp_path):
    X, truth, y = digits
    images, module = X.reshape(-1, 1, 8, 8), convolutions()
    before, state = module[0].weight.clone(), torch.get_rng_state()
    model = NeuralClassifier(module, smooth="hidden", steps=150, random_state=0).fit(images, y)
    assert error(model, truth, y) < 0.2
    assert torch.equal(module[0].weight, before)
    assert torch.equal(torch.get_rng_state(), state)
    fewlabel.save(model, tmp_path / "model")
    copy = fewlabel.load(tmp_path / "model", module=convolutions())
    assert_array_equal(copy.predict_proba(images), model.predict_proba(images))
    with pytest.raises(ValueError, match="module="):
        fewlabel.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learning_rate": 1e6}, "diverged"),
        ({"module": nn.Linear(4, 7)}, "each of the 3 classes"),
        ({"module": nn.Linear(9, 3)}, "cannot take the rows"),
        ({"device": "abacus"}, "not available"),
    ],
)
def test_mistakes(settings, message):
    with pytest.raises(ValueError, match=message):
        NeuralClassifier(steps=50, **settings).fit(*blobs()[::2])


@parametrize_with_checks([Autoencoder((8,), steps=10, batch_size=8)])
def test_the_autoencoder_is_a_transformer(estimator, check):
    check(estimator)


def test_an_autoencoder_denoises_and_starts_a_classifier(digits, tmp_path):
    X, truth, y = digits
    encoder = Autoencoder(random_state=0).fit(X)
    assert encoder.loss_curve_[-1] < 0.4  # Guessing each column's mean gives 1.
    still = NeuralClassifier(autoencoder=encoder, steps=1, learning_rate=1e-12).fit(X, y)
    assert_allclose(still.weights_["2.weight"], encoder.weights_["2.weight"], atol=1e-6)
    model = NeuralClassifier(autoencoder=Autoencoder(), random_state=0).fit(X, y)
    assert error(model, truth, y) < 0.12
    fewlabel.save(model, tmp_path / "model")
    assert_array_equal(fewlabel.load(tmp_path / "model").predict(X), model.predict(X))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_repeats_under_a_seed(digits):
    X, truth, y = digits
    first, second = (NeuralClassifier(device="cuda", random_state=0).fit(X, y) for _ in range(2))
    assert error(first, truth, y) < 0.12
    assert_array_equal(first.label_distributions_, second.label_distributions_)


def test_without_torch_the_rest_works_and_the_install_command_is_given(tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError")
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,\n8,\n9,b\n")
    command = [sys.executable, "-m", "fewlabel", "label", "t.csv", "--target", "y", "--method"]
    auto, neural = (
        subprocess.run([*command, m], cwd=tmp_path, capture_output=True) for m in ("auto", "neural")
    )
    assert (auto.returncode, neural.returncode) == (0, 1)
    assert neural.stderr.strip().endswith(b"pip install 'fewlabel[neural]'")
