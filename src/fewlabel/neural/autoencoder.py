"""A representation learned from all rows, by undoing noise."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import InputError, check_number
from fewlabel.methods.common.tabular import ScaledInput
from fewlabel.neural import training
from fewlabel.process import settings_kept
from fewlabel.targets.labels import Labels


class Autoencoder(ScaledInput, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A denoising autoencoder (Vincent et al. 2008). `transform` gives its narrowest layer.

    It learns to restore each row after some of its cells were swapped for those of another row.

    Parameters
    ----------
    hidden : sequence of int
        The encoder's widths. The decoder mirrors them.
    noise : float
        The share of cells that are swapped.
    steps, batch_size, learning_rate, device, scale, text_model, image_model, features, random_state
        As for `NeuralClassifier`.

    Attributes
    ----------
    weights_ : dict of arrays
        The encoder's.
    loss_curve_ : list of float
    """

    def __init__(
        self,
        hidden: Sequence[int] = (128, 64),
        *,
        noise: float = 0.2,
        steps: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 3e-3,
        device: str = "auto",
        scale: bool | str = "auto",
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.noise = noise
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.scale = scale
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.random_state = random_state

    def _components(self, X: Any) -> int | None:
        return training.components(X)

    @settings_kept()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from all rows. y is ignored."""
        check_number("noise", self.noise, 0, 1)
        if not len(self.hidden):
            raise InputError("hidden is empty. Give the width of at least one layer.")
        X = self._read(X, Labels(np.empty(0), np.empty(0)))
        device, widths = training.choose_device(self.device), [X.shape[1], *self.hidden]
        steps = training.count_steps(self.steps, len(X), self.batch_size)
        rows = torch.tensor(X, dtype=torch.float32)
        seed = check_random_state(self.random_state).randint(2**31)
        generator = torch.Generator(device).manual_seed(seed)
        encoder = training.perceptron(widths, generator)
        network = torch.nn.Sequential(encoder, training.perceptron(widths[::-1], generator))

        def loss(done: float) -> torch.Tensor:
            batch = torch.randint(len(rows), (self.batch_size,), generator=generator, device=device)
            clean = rows[batch.cpu()].to(device)
            swapped = torch.empty_like(clean).uniform_(generator=generator) < self.noise
            noisy = torch.where(swapped, clean.roll(1, 0), clean)
            return torch.nn.functional.mse_loss(network(noisy), clean)

        self.loss_curve_ = training.train(network.parameters(), loss, steps, self.learning_rate)
        self.weights_ = training.plain_weights(encoder)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "weights_")
        return training.run_perceptron(self.weights_, self._read(X))

    @property
    def _n_features_out(self) -> int:
        return len(list(self.weights_.values())[-1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
