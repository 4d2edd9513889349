"""The estimators under test, and small tables to run them on."""

import runpy
import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from fewlabel.run.methods import make_estimator

ROOT = Path(__file__).parent.parent
BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
TWINS = ROOT / "tests/features/twins"


def estimator(method, **parameters):
    """A method with its defaults, as the library gives it. The network is small, to be quick."""
    quick = {"steps": 150, "hidden": (32,), "batch_size": 64} if method == "neural" else {}
    return make_estimator(method, 0).set_params(**{"unlabeled": "auto", **quick, **parameters})


def blobs(sizes=(60, 60, 60), labels=4, seed=0):
    """Clear classes in positive columns: X, the truth, and y with `labels` of each class kept."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centers = np.array([[12, 12, 4, 4], [4, 4, 12, 12], [12, 4, 12, 4]])
    X = np.abs(centers[truth] + rng.normal(size=(len(truth), 4)))
    y = np.full(len(truth), np.nan)
    for code, count in enumerate(np.broadcast_to(labels, len(sizes))):
        y[np.flatnonzero(truth == code)[:count]] = code
    return X, truth, y


def error(model, truth, y):
    return np.mean((model.transduction_ != truth)[np.isnan(y)])


def example(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


def colored(color, seed):
    """A small, noisy PNG of one color."""
    noise = np.random.default_rng(seed).integers(0, 60, (20, 30, 3))
    pixels = (np.array(ImageColor.getrgb(color)) * 0.7 + noise).astype(np.uint8)
    Image.fromarray(pixels).save(data := BytesIO(), "PNG")
    return data.getvalue()
