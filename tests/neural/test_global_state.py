from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial

import pytest
import torch
from numpy.testing import assert_array_equal
from support import blobs
from torch import nn

from fewlabel.neural import Autoencoder, NeuralClassifier, training

X, _, Y = blobs()
DROPOUT = nn.Sequential(nn.Linear(4, 9), nn.Dropout(), nn.Linear(9, 3))


@pytest.mark.parametrize(
    "options",
    [{"module": DROPOUT}, {"autoencoder": Autoencoder((8,), steps=20), "smooth": "embedding"}],
)
def test_one_seed_gives_one_result_in_any_thread(options):
    def fit(_):
        return NeuralClassifier(steps=40, random_state=0, **options).fit(X, Y).label_distributions_

    before = torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        for result in list(pool.map(fit, range(3))):
            assert_array_equal(result, fit(None))
    assert torch.equal(torch.get_rng_state(), before)


def test_the_callers_cudnn_settings_hold(monkeypatch, request):
    cudnn = torch.backends.cudnn
    request.addfinalizer(partial(setattr, cudnn.conv, "fp32_precision", cudnn.conv.fp32_precision))
    cudnn.conv.fp32_precision = "ieee"
    monkeypatch.setattr(cudnn, "benchmark", True)
    NeuralClassifier(DROPOUT, steps=2).fit(X, Y)
    assert (cudnn.conv.fp32_precision, cudnn.benchmark) == ("ieee", True)
    assert not cudnn.deterministic


def test_the_named_gpu_is_the_one_seeded(monkeypatch):
    """torch.cuda.manual_seed seeds the current device, which this stands in for."""
    current, seeds = [0], {}

    @contextmanager
    def device(chosen):
        current.append(chosen.index)
        yield
        current.pop()

    monkeypatch.setattr(torch.cuda, "device", device)
    monkeypatch.setattr(torch.cuda, "manual_seed", lambda seed: seeds.update({current[-1]: seed}))
    monkeypatch.setattr(torch.random, "fork_rng", nullcontext)
    with training.seeded(7, torch.device("cuda:1")):
        assert (seeds, current) == ({1: 7}, [0])
