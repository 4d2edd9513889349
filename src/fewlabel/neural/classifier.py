"""A network that learns from labeled rows, and from terms on the unlabeled ones."""

from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax
from sklearn.utils import check_random_state
from torch import nn

from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import InputError, check_choice, check_number
from fewlabel.features.inputs import reading_as
from fewlabel.graph.rows import row_graph
from fewlabel.methods.common.learners import seeded
from fewlabel.methods.common.shares import class_shares
from fewlabel.methods.common.tabular import ScaledClassifier
from fewlabel.neural import training
from fewlabel.neural.autoencoder import Autoencoder
from fewlabel.neural.objective import Objective, Terms
from fewlabel.numerics.matrix import Matrix, dense
from fewlabel.numerics.threads import batches
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import LOOSE


class NeuralClassifier(ScaledClassifier):
    """Cross-entropy on the labeled rows, plus weighted terms on the others.

    The terms grow in over the first part of the training. With all three at 0, this is the same
    network on the labels alone.

    Parameters
    ----------
    module : torch.nn.Module or None
        From a batch of rows to a logit for each class. A copy is trained, from the weights that it
        has. X may then have more axes, as images do. None is a perceptron of widths `hidden`.
    hidden : sequence of int
    pseudo_labels : float
        The weight of the cross-entropy against the network's own confident, hard labels.
    entropy : float
        The weight of the predictions' entropy.
    smoothness : float
        The weight of the difference between neighbors, or between rows that `graph` links.
    smooth : {"output", "hidden", "embedding"}
        Where that difference is taken: on the probabilities, on the input of the last linear
        layer, or on an auxiliary layer that branches off there.
    n_neighbors : int
    noise : float
        Gaussian noise added to the scaled rows in training, as a share of their spread.
    autoencoder : Autoencoder or None
        Its encoder becomes the hidden layers. It is fitted on X first, unless it is fitted already;
        it then reads a frame as it did in its own fit.
    steps : int or None
        The number of mini-batches. None is 50 passes over the rows, but from 300 to 3,000 steps.
    batch_size, learning_rate
        For AdamW. A step takes `batch_size` unlabeled rows, and a quarter as many labeled ones.
    class_shares, scale
        As for `GraphClassifier`.
    device : str
        "auto" is a CUDA GPU if there is one, and otherwise the CPU.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None

    Attributes
    ----------
    weights_ : dict of arrays
        The trained network's state.
    loss_curve_ : list of float
        The mean loss in each tenth of the training. The logger "fewlabel" reports it too.
    """

    def __init__(
        self,
        module: nn.Module | None = None,
        *,
        hidden: Sequence[int] = (128, 128),
        pseudo_labels: float = 0.3,
        entropy: float = 0.0,
        smoothness: float = 1.5,
        smooth: str = "output",
        n_neighbors: int = 10,
        noise: float = 0.2,
        autoencoder: Autoencoder | None = None,
        steps: int | None = None,
        batch_size: int = 256,
        learning_rate: float = 3e-3,
        class_shares: Any = "auto",
        scale: bool | str = "auto",
        device: str = "auto",
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.module = module
        self.hidden = hidden
        self.pseudo_labels = pseudo_labels
        self.entropy = entropy
        self.smoothness = smoothness
        self.smooth = smooth
        self.n_neighbors = n_neighbors
        self.noise = noise
        self.autoencoder = autoencoder
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.class_shares = class_shares
        self.scale = scale
        self.device = device
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def fit(self, X: Any, y: Any, graph: Any = None) -> Self:
        """Learn from all rows. `graph` holds the user's own weights between them."""
        return self._fit_and_label(X, y, graph=graph)

    def _components(self, X: Matrix) -> int | None:
        return training.components(X) if self.module is None else None

    def _read(self, X: Any, labels: Labels | None = None) -> Matrix:
        if self.module is not None and self.autoencoder is not None:
            raise InputError(
                "An autoencoder starts the default network. Pass it or module, not both."
            )
        if labels is not None:
            has_axes = self.module is not None and np.ndim(X) > 2
            self.row_shape_ = np.shape(X)[1:] if has_axes else (-1,)
            self.autoencoder_ = self.autoencoder
            if self.autoencoder is not None and not hasattr(self.autoencoder, "weights_"):
                autoencoder = seeded(reading_as(self, self.autoencoder), self.random_state)
                self.autoencoder_ = autoencoder.fit(X)
        if self.autoencoder_ is not None:
            self.encoder_ = self.autoencoder_.encoder_
            return self.autoencoder_._read(X)
        return super()._read(X if self.row_shape_ == (-1,) else np.reshape(X, (len(X), -1)), labels)

    def _fit(self, X: Matrix, labels: Labels, graph: Any = None) -> np.ndarray:
        for name in ("pseudo_labels", "entropy", "smoothness", "noise"):
            check_number(name, getattr(self, name))
        check_choice("smooth", self.smooth, ("output", "hidden", "embedding"))
        shares = class_shares(X, labels, self.class_shares, LOOSE)
        device = training.choose_device(self.device)
        steps = training.count_steps(self.steps, X.shape[0], self.batch_size)
        links = row_graph(X, X.shape[0], graph, self.n_neighbors, None) if self.smoothness else None
        terms = Terms(self.pseudo_labels, self.entropy, self.smoothness, self.smooth, self.noise)
        seed = check_random_state(self.random_state).randint(2**31)
        generator = torch.Generator(device).manual_seed(seed)
        with nullcontext() if self.module is None else training.seeded(seed + 1, device):
            network = self._network(X.shape[1], len(labels.classes), generator).to(device).train()
            objective = Objective(
                network,
                X,
                self.row_shape_,
                labels,
                links,
                terms,
                shares,
                self.batch_size,
                generator,
            )
            self.loss_curve_ = training.train(
                objective.parameters, objective, steps, self.learning_rate
            )
        self.weights_ = training.plain_weights(network)
        self.offsets_ = np.zeros(len(labels.classes))
        logits = self._logits(X)
        if shares.firmness == np.inf:
            self.offsets_ = shares.offsets(logits[labels.unlabeled])
        return softmax(logits + self.offsets_, axis=1)

    def _network(self, n_columns: int, n_classes: int, generator: torch.Generator) -> nn.Module:
        if self.module is not None:
            return deepcopy(self.module)
        if self.autoencoder_ is None:
            return training.perceptron([n_columns, *self.hidden, n_classes], generator)
        network = training.perceptron([n_columns, *self.autoencoder_.hidden, n_classes], generator)
        training.with_weights(network[:-2], self.autoencoder_.weights_)
        return network

    def _logits(self, X: Matrix) -> np.ndarray:
        if self.module is None:
            return training.run_perceptron(self.weights_, X)
        device = training.choose_device(self.device)
        network = training.with_weights(deepcopy(self.module), self.weights_).to(device).eval()
        rows = (
            torch.tensor(dense(X[part]), dtype=torch.float32) for part in batches(X.shape[0], 512)
        )
        with torch.no_grad():
            logits = [network(each.unflatten(1, self.row_shape_).to(device)).cpu() for each in rows]
        return torch.cat(logits).double().numpy()

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return softmax(self._logits(X) + self.offsets_, axis=1)
