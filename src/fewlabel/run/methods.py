"""The methods that a job can name. Importing this loads none of them."""

from inspect import signature
from operator import attrgetter
from typing import Any

import fewlabel
from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import check_choice

METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "auto": ("AutoClassifier", {}),
    "self-learning": ("SelfLearningClassifier", {}),
    "gaussian-em": ("GaussianEMClassifier", {}),
    "multinomial-em": ("MultinomialEMClassifier", {}),
    "entropy": ("EntropyRegularizedClassifier", {}),
    "tsvm": ("TransductiveSVM", {}),
    "cluster": ("ClusterThenLabelClassifier", {}),
    "manifold": ("ManifoldClassifier", {}),
    "harmonic": ("GraphClassifier", {"method": "harmonic"}),
    "spreading": ("GraphClassifier", {"method": "spreading"}),
    "poisson": ("GraphClassifier", {"method": "poisson"}),
    "neural": ("neural.NeuralClassifier", {}),
}


def make_estimator(
    method: str,
    seed: int,
    text_model: str = TEXT_MODEL,
    image_model: str = IMAGE_MODEL,
    features: Any = None,
) -> Any:
    """The named method, with only missing values as the mark of an unlabeled row."""
    check_choice("--method", method, METHODS)
    name, parameters = METHODS[method]
    estimator = attrgetter(name)(fewlabel)(unlabeled=None, **parameters)
    models = {"text_model": text_model, "image_model": image_model}
    settings = {"random_state": seed, "features": features, **models}
    return estimator.set_params(
        **{k: v for k, v in settings.items() if k in estimator.get_params()}
    )


def takes_links(estimator: Any) -> bool:
    return "graph" in signature(estimator.fit).parameters
