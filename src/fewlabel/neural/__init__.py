"""The network methods. They need PyTorch: pip install 'fewlabel[neural]'."""

from fewlabel.errors import MissingExtra

try:
    import torch  # noqa: F401
except ImportError as error:
    raise MissingExtra("The neural methods need PyTorch", "neural") from error

from fewlabel.neural.autoencoder import Autoencoder
from fewlabel.neural.classifier import NeuralClassifier

__all__ = ["Autoencoder", "NeuralClassifier"]
