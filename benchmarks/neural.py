"""What each of the network's terms gains, and what its training loop costs."""

import time
from pathlib import Path

import numpy as np
import psutil
import torch
from joblib import Parallel, delayed

from benchmarks.common import FASHION, error, fashion_mnist, parser, publish, read_table
from fewlabel.model_selection import hide_labels
from fewlabel.neural import Autoencoder, NeuralClassifier
from fewlabel.neural.training import perceptron

SEEDS = range(2)
ALONE = {"pseudo_labels": 0, "smoothness": 0}
SETTINGS = {
    "The labels alone": ALONE,
    "Pseudo-labels": {"smoothness": 0},
    "Entropy, 0.3": ALONE | {"entropy": 0.3},
    "Smooth output": {"pseudo_labels": 0},
    "Smooth hidden layer": {"pseudo_labels": 0, "smooth": "hidden"},
    "Smooth embedding": {"pseudo_labels": 0, "smooth": "embedding"},
    "Started by an autoencoder": ALONE | {"autoencoder": Autoencoder()},
    "**Default**: pseudo-labels and smooth output": {},
}


def mean_error(X, truth, settings):
    splits = [hide_labels(truth, 100, random_state=seed) for seed in SEEDS]
    model = NeuralClassifier(random_state=0, **settings)
    return f"{np.mean([error(model.fit_predict(X, y), truth, y) for y in splits]):.1%}"


def bare_loop(X, truth, rows, steps):
    network = perceptron([X.shape[1], 128, 128, 10], torch.Generator())
    X, truth = torch.tensor(X).float(), torch.tensor(truth)
    optimizer = torch.optim.AdamW(network.parameters(), 3e-3)
    for _ in range(steps):
        batch = torch.randint(len(X), (rows,))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(X[batch]), truth[batch]).backward()
        optimizer.step()


def seconds_a_step(work):
    """The difference between a long and a short run leaves out what is done only once."""
    work(50)
    times = {200: [], 1200: []}
    for steps in [*times] * 2:
        start = time.perf_counter()
        work(steps)
        times[steps].append(time.perf_counter() - start)
    return (min(times[1200]) - min(times[200])) / 1000


def cost_row(name, X, truth, settings, rows):
    y = hide_labels(truth, 100, random_state=0)
    ours = seconds_a_step(lambda steps: NeuralClassifier(steps=steps, **settings).fit(X, y))
    bare = seconds_a_step(lambda steps: bare_loop(X, truth, rows, steps))
    before = psutil.Process().memory_info().rss
    NeuralClassifier(steps=3000, **settings).fit(X, y)
    grown = (psutil.Process().memory_info().rss - before) / 1e6
    return [
        name,
        f"{rows / ours:,.0f}",
        f"{rows / bare:,.0f}",
        f"{ours / bare:.2f}×",
        f"{grown:+.0f} MB",
    ]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tables", type=Path, required=True, help="has pendigits and optdigits")
    arguments = options.parse_args()
    tables = {
        name: read_table(arguments.tables / f"{name}.parquet")
        for name in ("pendigits", "optdigits")
    }
    sets = {
        name: (frame.to_numpy().astype(float), truth) for name, (frame, truth) in tables.items()
    }
    sets["Fashion-MNIST"] = fashion_mnist(FASHION)
    cells = Parallel(-1)(
        delayed(mean_error)(*data, s) for s in SETTINGS.values() for data in sets.values()
    )
    rows = [
        [name, *errors] for name, errors in zip(SETTINGS, np.reshape(cells, (-1, 3)), strict=True)
    ]
    publish("neural-terms", ["Terms", *sets], rows, arguments.write)
    rows = [
        cost_row("The labels alone, 64 rows a step", *sets["optdigits"], ALONE, 64),
        cost_row("Default, 576 rows a step", *sets["optdigits"], {}, 576),
    ]
    header = [
        "Training",
        "Rows a second",
        "A bare loop's",
        "Time beside it",
        "Memory after 3,000 more steps",
    ]
    publish("neural-cost", header, rows, arguments.write)
