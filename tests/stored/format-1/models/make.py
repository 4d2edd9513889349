"""Made the models in this folder, with release 0.1.0 and scikit-learn 1.9. Do not run it again.

A model `INPUT-NAME.zip` was fitted on the first 48 rows of INPUT. `predictions.npz` holds what the
fitted model gave for the other rows.
"""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from torch import nn

import fewlabel as fl
from fewlabel.features import TableEncoder
from fewlabel.neural import Autoencoder, NeuralClassifier
from fewlabel.run.methods import make_estimator

HERE, ROWS, FITTED = Path(__file__).parent, 60, 48
rng = np.random.default_rng(0)
truth = np.arange(ROWS) % 3
y = np.array(["ash", "elm", "oak"], object)[truth[:FITTED]]
y[15:] = None

array = np.abs(rng.normal(4 + 3 * np.eye(3)[truth], 1.3))
gaps = np.where(rng.random(array.shape) < 0.1, np.nan, array)
terms = np.hstack(
    [rng.integers(8, size=(ROWS, 6)) + 8 * truth[:, None], rng.integers(520, size=(ROWS, 2))]
)
words = sparse.csr_array([np.bincount(row, minlength=520) for row in terms])
graph = np.triu(
    rng.random((FITTED, FITTED)) < 0.02 + 0.3 * (truth[:FITTED, None] == truth[:FITTED]), 1
)
times = [datetime(2020, 1, 1) + timedelta(hours=int(2000 * value)) for value in array[:, 0]]
vocabulary = [first + second for first in ("bar", "lea", "roo") for second in "bdfgklmn"]
frame = pl.DataFrame(
    {
        "id": np.arange(ROWS),
        "constant": 1,
        "number": pl.Series(gaps[:, 0], nan_to_null=True),
        "comma": [f"{value:.2f}".replace(".", ",") for value in array[:, 1]],
        "flag": array[:, 2] > 5,
        "day": [time.strftime("%d/%m/%Y") for time in times],
        "time": times,
        "category": np.array(["Red", "green", "blue"])[(truth + (rng.random(ROWS) < 0.3)) % 3],
        "embedding": array.round(2).tolist(),
        "text": [" ".join(vocabulary[term] for term in row[:6]) for row in terms],
        "place": [{"floor": float(round(value))} for value in array[:, 2]],
    }
)
inputs = {"array": array, "gaps": gaps, "words": words, "frame": frame}

seed, quick = {"random_state": 0}, {"hidden": (8,), "steps": 40, "random_state": 0}
forest, extra = RandomForestClassifier(4, max_depth=3), ExtraTreesClassifier(4)
models = {
    "frame-auto": fl.AutoClassifier(text_model=None, **seed),
    "gaps-auto": fl.AutoClassifier(**seed),
    "words-auto": fl.AutoClassifier(**seed),
    "array-auto-graph": fl.AutoClassifier(**seed),
    "frame-encoder": TableEncoder(text_model=None),
    "frame-entropy": make_estimator("entropy", 0, "none", ["number", "category", "text"]),
    "words-multinomial-em": make_estimator("multinomial-em", 0),
    "words-gaussian-em": fl.GaussianEMClassifier("diagonal", **seed),
    "array-gaussian-em": fl.GaussianEMClassifier("full", **seed),
    "array-tsvm": fl.TransductiveSVM(**seed),
    "array-tsvm-rbf": fl.TransductiveSVM("rbf", n_landmarks=10, **seed),
    "array-manifold": fl.ManifoldClassifier(n_landmarks=10, **seed),
    "array-harmonic": fl.GraphClassifier("harmonic"),
    "array-spreading": fl.GraphClassifier("spreading"),
    "array-poisson-graph": fl.GraphClassifier("poisson"),
    "array-stumps": fl.StumpBoostClassifier(5),
    "array-self-learning": fl.SelfLearningClassifier(**seed),
    "array-self-learning-logistic": fl.SelfLearningClassifier(LogisticRegression(C=3), **seed),
    "array-self-learning-forest": fl.SelfLearningClassifier(forest, **seed),
    "array-self-learning-best-first": fl.SelfLearningClassifier(
        ExtraTreesClassifier(4, max_leaf_nodes=6), **seed
    ),
    "array-cluster": fl.ClusterThenLabelClassifier(**seed),
    "array-cluster-logistic": fl.ClusterThenLabelClassifier(
        KMeans(4), LogisticRegression(), **seed
    ),
    "array-cluster-forest": fl.ClusterThenLabelClassifier(KMeans(4), extra, **seed),
    "array-neural": NeuralClassifier(**quick),
    "array-neural-module": NeuralClassifier(nn.Linear(3, 3), **quick),
    "array-neural-autoencoder": NeuralClassifier(autoencoder=Autoencoder(**quick), **quick),
    "array-autoencoder": Autoencoder(**quick),
}

predictions = {}
for name, model in models.items():
    X = inputs[name.partition("-")[0]]
    model.fit(X[:FITTED], y, **({"graph": graph} if name.endswith("graph") else {}))
    fl.save(model, HERE / f"{name}.zip")
    predict = getattr(model, "predict_proba", None) or model.transform
    predictions[name] = predict(X[FITTED:])
np.savez_compressed(HERE / "predictions.npz", **predictions)
np.savez_compressed(
    HERE / "inputs.npz", array=array[FITTED:], gaps=gaps[FITTED:], words=words[FITTED:].toarray()
)
frame[FITTED:].write_parquet(HERE / "frame.parquet")
