"""Label a whole table from a few labeled rows.

Public names load on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewlabel.auto.classifier import AutoClassifier as AutoClassifier
    from fewlabel.methods.cluster import ClusterThenLabelClassifier as ClusterThenLabelClassifier
    from fewlabel.methods.entropy import (
        EntropyRegularizedClassifier as EntropyRegularizedClassifier,
    )
    from fewlabel.methods.gaussian_em import GaussianEMClassifier as GaussianEMClassifier
    from fewlabel.methods.manifold import ManifoldClassifier as ManifoldClassifier
    from fewlabel.methods.multinomial_em import MultinomialEMClassifier as MultinomialEMClassifier
    from fewlabel.methods.propagation import GraphClassifier as GraphClassifier
    from fewlabel.methods.self_learning import SelfLearningClassifier as SelfLearningClassifier
    from fewlabel.methods.stumps import StumpBoostClassifier as StumpBoostClassifier
    from fewlabel.methods.tsvm import TransductiveSVM as TransductiveSVM
    from fewlabel.run.job import Run as Run
    from fewlabel.storage import load as load
    from fewlabel.storage import save as save
    from fewlabel.suggestion.choosing import suggest as suggest

_HOMES = {
    "AutoClassifier": "auto.classifier",
    "ClusterThenLabelClassifier": "methods.cluster",
    "EntropyRegularizedClassifier": "methods.entropy",
    "GaussianEMClassifier": "methods.gaussian_em",
    "GraphClassifier": "methods.propagation",
    "ManifoldClassifier": "methods.manifold",
    "MultinomialEMClassifier": "methods.multinomial_em",
    "Run": "run.job",
    "TransductiveSVM": "methods.tsvm",
    "SelfLearningClassifier": "methods.self_learning",
    "StumpBoostClassifier": "methods.stumps",
    "load": "storage",
    "save": "storage",
    "suggest": "suggestion.choosing",
}
_MODULES = ("audit", "auto", "bounds", "features", "graph", "model_selection", "neural")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"fewlabel.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"fewlabel.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("fewlabel")
    raise AttributeError(f"module 'fewlabel' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *(name for name in _MODULES if name != "neural")]  # It may not load.
